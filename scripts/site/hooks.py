"""What MkDocs calls while it builds the site. `mkdocs.yml` names this file."""

import os
import re
import sys
from pathlib import Path

from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, InclusionLevel

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))

from scripts.site import reference  # noqa: E402

DOCS = ROOT / "docs"
GENERATED = {"api.md": reference.api, "commands.md": reference.commands}
LINK = re.compile(r"(?<=\]\()(?![a-z]+:|#)[^)#\s]+")
# The theme loads these when a page needs them. It names no exact version, so the build adds one.
PINNED = {
    "https://unpkg.com/mermaid@11/": "https://unpkg.com/mermaid@11.4.1/",
    "https://unpkg.com/resize-observer-polyfill": "https://unpkg.com/resize-observer-polyfill@1.5.1",
}


def on_files(files, config):
    """Add a page for each file outside docs/ that a page links to, such as an example or the changelog."""
    waiting, seen = sorted(DOCS.rglob("*.md")), set()
    while waiting:
        page = waiting.pop()
        for link in LINK.findall(page.read_text(encoding="utf-8")):
            target = (page.parent / link).resolve()
            if target.is_relative_to(DOCS) or target in seen or not target.exists():
                continue
            seen.add(target)
            waiting += [target] if target.suffix == ".md" else []
            content, hidden = _as_page(target), InclusionLevel.NOT_IN_NAV
            files.append(File.generated(config, _address(target), content=content, inclusion=hidden))


def on_page_markdown(markdown, page, config, files):
    source = page.file.src_uri
    if source in GENERATED:
        return markdown.partition(reference.MARK)[0] + GENERATED[source]()
    return markdown if page.file.generated_by else _with_site_links(markdown, DOCS / source)


def on_post_build(config):
    for script in Path(config.site_dir).glob("assets/javascripts/bundle*.js"):
        text = script.read_text(encoding="utf-8")
        for loose, pinned in PINNED.items():
            text = text.replace(loose, pinned)
        if loose := re.findall(r"https://unpkg\.com/(?![\w-]+@\d+\.\d+\.\d+)[\w@./-]*", text):
            raise PluginError(f"the theme loads {loose}: add an exact version to PINNED in {__file__}")
        script.write_text(text, encoding="utf-8")


def _address(path):
    """Where a file of the repository is in the site."""
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    name = path.relative_to(ROOT).as_posix().removesuffix(".md")
    return f"repository/{re.sub(r'[./]', '-', name).strip('-').lower()}-file.md"


def _with_site_links(markdown, path):
    folder = Path(_address(path)).parent
    return LINK.sub(
        lambda link: Path(os.path.relpath(_address((path.parent / link[0]).resolve()), folder)).as_posix(),
        markdown,
    )


def _as_page(path):
    title = path.relative_to(ROOT).as_posix()
    if path.is_dir():
        names = sorted(each.name for each in path.iterdir() if each.name != "__pycache__")
        return f"# {title}/\n\n" + "".join(f"- `{name}`\n" for name in names)
    text = path.read_text(encoding="utf-8", errors="replace")  # a sample bank file is in another encoding
    if path.suffix == ".md":
        return _with_site_links(text, path)
    return f"# {title}\n\n````{path.suffix.lstrip('.')}\n{text}````\n"
