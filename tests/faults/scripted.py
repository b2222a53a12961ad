"""Actors that do what a script tells them, and the model that their stored histories must fit."""

import random
from collections import Counter
from dataclasses import dataclass, field

import inturn
from inturn import Actor, Refused, handler

TYPES, KEYS, TIMER_NAMES = ("Going", "Stopping"), "abc", "xy"


@dataclass
class Plan:
    """What one message does. Messages carry only the tag of their plan."""

    tag: int
    type: str
    key: str
    blocks: bool
    flushes: bool
    refuses: bool
    failures: int  # how many more of its runs raise
    after: float | None = None
    timer: str = ""
    cancels: str = ""
    then: "Plan | None" = None
    sends: list["Plan"] = field(default_factory=list)

    def message(self, sender="", number=0):
        cls = Going if self.type == "Going" else Stopping
        return (cls.slow if self.blocks else cls.quick)(self.key, self.tag, sender, number)


class Script:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.plans = []
        self.idempotency_keys = {}
        # Each seed leaves some features out, since a rare one is hidden by the others' slow paths.
        features = ("blocks", "flushes", "refuses", "fails", "delay", "timer", "then")
        self._odds = {name: self.random.choice([0, 0.05, 0.3]) for name in features}
        self.app = inturn.App(Going, Stopping, resources=lambda: self)

    def _has(self, feature):
        return self.random.random() < self._odds[feature]

    def plan(self, depth=2, address=None):
        choice = self.random.choice
        type, key = address or (choice(TYPES), choice(KEYS))
        failures = choice([1, 2, 3]) if self._has("fails") else 0
        plan = Plan(len(self.plans), type, key, *map(self._has, ("blocks", "flushes", "refuses")), failures)
        self.plans.append(plan)
        plan.cancels = choice(TIMER_NAMES) if self._has("timer") else ""
        for _ in range(choice([0, 0, 1, 3]) if depth else 0):
            is_timer = self._has("timer")
            sent = self.plan(depth - 1, (type, key) if is_timer else None)
            if is_timer or self._has("delay"):
                sent.after = choice([0.001, 0.3, 5])
            if is_timer:
                sent.timer = choice(TIMER_NAMES)
            elif self._has("then"):
                sent.then = self.plan(depth - 1)
            plan.sends.append(sent)
        return plan


class Going(Actor, max_attempts=2, on_failure="continue"):
    seen: list[int] = []
    sent: int = 0

    @handler
    def quick(self, tag: int, sender: str, number: int) -> int:
        script = self.ctx.resources
        plan = script.plans[tag]
        self.seen.append(tag)
        if plan.flushes:
            key = self.ctx.idempotency_key
            script.idempotency_keys.setdefault(tag, set()).add(key)
        if plan.cancels:
            self.ctx.cancel_timer(plan.cancels)
        for sent in plan.sends:
            self.sent += 1
            message = sent.message(f"{plan.type} {self.key}", self.sent)
            if sent.timer:
                self.ctx.set_timer(sent.timer, message, sent.after)
            else:
                self.send(message, sent.after, sent.then and sent.then.message())
        if plan.failures:
            plan.failures -= 1
            raise RuntimeError("as planned")
        if plan.refuses:
            raise Refused("as_planned")
        return len(self.seen)

    @handler(blocking=True)
    def slow(self, tag: int, sender: str, number: int) -> int:
        return self.quick(tag, sender, number)


class Stopping(Going, on_failure="halt"):
    pass


def check_histories(script, system, accepted, perhaps, revived):
    """Replay every history of an idle store, one turn at a time, and compare.

    `accepted` are the tags that callers were promised; `perhaps` are those whose commit had no clear end.
    """
    expected, ended = Counter(accepted), Counter()
    for cls in (Going, Stopping):
        for key in KEYS:
            seen, timers, numbers = [], {}, {}
            history = list(system.history(cls, key))
            assert [receipt.turn for receipt in history] == sorted({receipt.turn for receipt in history})
            for receipt in history:
                tag, sender, number = receipt.args.values()
                plan = script.plans[tag]
                ended[tag] += 1
                if plan.then:
                    expected[plan.then.tag] += 1
                if plan.after is not None and tag not in revived:
                    assert receipt.at >= receipt.due, f"{tag} ran early"
                if plan.timer:
                    # A timer that died was current then; its retry stands later in the history.
                    assert tag in revived or timers.get(plan.timer) == tag, f"{tag} was stale"
                    timers = {name: other for name, other in timers.items() if other != tag}
                    expected[tag] += 1
                passed_over = tag in revived and cls is Going
                if sender and plan.after is None and not passed_over:
                    assert number > numbers.get(sender, -1), f"{tag} was overtaken"
                    numbers[sender] = number
                if receipt.status == "skipped":
                    assert tag in revived
                    continue
                assert receipt.status == ("refused" if plan.refuses else "done")
                if not plan.refuses:
                    seen.append(tag)
                    assert receipt.reply == len(seen)
                    timers.pop(plan.cancels, None)
                    timers |= {sent.timer: sent.tag for sent in plan.sends if sent.timer}
                    expected.update(sent.tag for sent in plan.sends if not sent.timer)
            assert system.state(cls, key).seen == seen
            assert not timers, f"timers {timers} never fired"
            assert system.describe(cls, key).why_waiting is None
    expected.update(tag for tag in perhaps - accepted if tag in ended)
    assert ended == expected
    assert set(ended.values()) <= {1}
    assert all(len(keys) == 1 for keys in script.idempotency_keys.values())
