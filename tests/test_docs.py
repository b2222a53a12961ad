"""The docs stay true: their Python and terminal runs are real, their commands exist, and their links work."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from inturn.__main__ import cli

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(?:<!-- from (\S+) -->\n+)?^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
RUN = re.compile(r"^\$ inturn (?!serve)(.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)
TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")


def name(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def flush_left(text):
    return "\n".join(line.strip() for line in text.splitlines())


def runs(page):
    return RUN.findall(page.read_text(encoding="utf-8"))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Where a reader is: beside the examples, with the tutorial's actor saved."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copy(ROOT / "examples" / "office.py", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield tmp_path
    sys.modules.pop("office", None)


def test_no_python_sample_escapes_these_tests():
    for page in PAGES:
        fences = re.findall(r"(?i)(?:```|~~~) *py", page.read_text(encoding="utf-8"))
        assert len(fences) == len(blocks(page)), page.name


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=name)
def test_the_python_of_a_page_runs(page, folder):
    """An excerpt runs as part of its file, and the other samples as one script."""
    for source, code in blocks(page):
        if source:
            assert flush_left(code) in flush_left((ROOT / source).read_text(encoding="utf-8"))
    script = folder / "page.py"
    script.write_text(
        "\n".join(textwrap.dedent(code) for source, code in blocks(page) if not source), "utf-8"
    )
    # The Django shop needs a server, and has tests of its own.
    sources = [source for source, _ in blocks(page) if source and "django_shop" not in source]
    for file in [script, *(shutil.copy(ROOT / source, folder) for source in sources)]:
        program = ["-m", "pytest"] if Path(file).name.startswith("test_") else []
        done = subprocess.run([sys.executable, *program, file], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", [page for page in PAGES if runs(page)], ids=name)
def test_the_terminal_runs_of_a_page_are_real(page, folder):
    for line, shown in runs(page):
        printed = CliRunner().invoke(cli, shlex.split(line), catch_exceptions=False).output
        printed = re.sub(r"\AMade a new store: .*\n", "", printed)  # a page does not know the reader's folder
        shown, printed = (TIME.sub("TIME", text) for text in (shown, printed))
        assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), f"{line}\n{printed}"


def test_every_command_and_flag_that_is_named_exists():
    root, unknown = get_command(cli), []
    for page in PAGES:
        text = page.read_text(encoding="utf-8").replace("\\\n", "")
        for line in re.findall(r"(?:`|^\$ )inturn ([a-z][^`#\n]*)", text, re.MULTILINE) + [
            line
            for block in re.findall(r"^```sh\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
            for line in re.findall(r"^inturn ([^#|\n]*)", block, re.MULTILINE)
        ]:
            command, words = root, line.split()
            while words and hasattr(command, "commands"):
                command = command.commands.get(words.pop(0))
            flags = {
                flag for each in getattr(command, "params", ()) for flag in each.opts + each.secondary_opts
            }
            if command is None or not set(re.findall(r"--[a-z-]+", line)) <= flags:
                unknown.append(f"{name(page)}: inturn {line}")
    assert unknown == []


def test_the_command_reference_shows_optional_arguments_and_second_spellings():
    page = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    for shown in (
        "`ledger capture ACCOUNT NAME [AMOUNT]`",
        "`erase TYPE KEY...`",
        "--decimal-point",
        "--from",
    ):
        assert shown in page


def anchors(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in [*PAGES, *(ROOT / f"{each}.md" for each in ("CHANGELOG", "CONTRIBUTING", "SECURITY"))]:
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8")):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{name(page)}: {link}")
    assert broken == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [name(page) for page in PAGES[1:] if name(page) not in readme] == []
