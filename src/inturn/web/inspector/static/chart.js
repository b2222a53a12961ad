// Bar and step charts in SVG. The pointer or the arrow keys pick a point, which the caption reads out.

import { fill, h, svg } from "./dom.js";

const HEIGHT = 160;
const TOP = 8;
const BOTTOM = HEIGHT - 22;
const LEFT = 46;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const scientific = new Intl.NumberFormat("en", { notation: "scientific", maximumSignificantDigits: 2 });

/** Round values that take in zero and all of `values`. */
function ticks(values, smallestStep) {
  const [least, most] = [Math.min(0, ...values), Math.max(0, ...values)];
  const rough = Math.max((most - least) / 4 || 1, smallestStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const lowest = Math.floor(least / step);
  return Array.from({ length: Math.max(Math.ceil(most / step) - lowest, 1) + 1 }, (_, index) => (lowest + index) * step);
}

/** Points are `{x, y, label, says}`, where x rises and each point lasts until the next. `marks` are `{x, label}` for the axis. */
export function chart(kind, name, points, summary, { marks = points, end = points.at(-1).x + 1 } = {}) {
  const picture = svg("svg", { role: "img", tabindex: 0, "aria-label": `${name}. Arrow keys read its points.` });
  const caption = h("p", { "aria-live": "polite" }, summary);
  const cursor = svg("line", { class: "cursor", y1: TOP, y2: BOTTOM, visibility: "hidden" });
  const levels = ticks(points.map(({ y }) => y), kind === "bars" ? 1 : 0);
  const first = points[0].x;
  const span = end - first;
  let width = 0;
  let picked = null;
  const x = (value) => LEFT + ((value - first) / span) * (width - LEFT);
  const y = (value) => BOTTOM - ((value - levels[0]) / (levels.at(-1) - levels[0])) * (BOTTOM - TOP);

  function bars() {
    const slot = x(first + 1) - LEFT;
    return points.filter((point) => point.y).map((point) => {
      const height = Math.max(BOTTOM - y(point.y), 2);
      return svg("rect", { class: "bar", x: x(point.x) + slot * 0.15, y: BOTTOM - height, width: slot * 0.7, height, rx: 1.5 });
    });
  }

  function steps() {
    const path = `M${LEFT},${y(points[0].y)}${points.map((point) => `H${x(point.x)}V${y(point.y)}`).join("")}H${width}`;
    return [svg("path", { class: "area", d: `${path}V${y(0)}H${LEFT}Z` }), svg("path", { class: "line", d: path })];
  }

  function labels() {
    let [free, last] = [0, null];
    return marks.map(({ x: at, label }) => {
      if (label === last || x(at) < free || x(at) > width - 70) return null;
      [free, last] = [x(at) + 130, label];
      return svg("text", { x: x(at), y: HEIGHT - 4 }, label);
    });
  }

  function draw() {
    const format = levels.at(-1) - levels[0] >= 1e15 || levels[1] - levels[0] < 0.001 ? scientific : compact;
    const grid = levels.map((level) => [
      svg("line", { class: "grid", x1: LEFT, x2: width, y1: y(level), y2: y(level) }),
      svg("text", { x: LEFT - 8, y: y(level) + 4, "text-anchor": "end" }, format.format(level)),
    ]);
    fill(picture, grid, labels(), kind === "bars" ? bars() : steps(), cursor);
  }

  function pick(index) {
    picked = index === null ? null : Math.min(Math.max(index, 0), points.length - 1);
    cursor.setAttribute("visibility", picked === null ? "hidden" : "visible");
    if (picked !== null) for (const tip of ["x1", "x2"]) cursor.setAttribute(tip, x(points[picked].x + (kind === "bars" ? 0.5 : 0)));
    fill(caption, picked === null ? summary : points[picked].says);
  }

  for (const name of ["pointermove", "pointerdown"]) {
    picture.addEventListener(name, (event) => {
      const at = event.clientX - picture.getBoundingClientRect().left;
      pick(points.findLastIndex((point) => x(point.x) <= at));
    });
  }
  picture.addEventListener("keydown", (event) => {
    const from = picked ?? points.length;
    const to = { ArrowLeft: from - 1, ArrowRight: from + 1, Home: 0, End: points.length }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    pick(to);
  });
  // A finger leaves as soon as it has tapped, so its point stays.
  picture.addEventListener("pointerleave", (event) => event.pointerType === "touch" || pick(null));
  picture.addEventListener("blur", () => pick(null));
  const whole = h("div.chart", picture, caption);
  new ResizeObserver(([entry]) => {
    width = entry.contentRect.width;
    if (width) draw();
  }).observe(whole);
  return whole;
}
