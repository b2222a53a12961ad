"""For each `# Rule:` comment in the source: an edit that removes the rule, and the test that then fails.

    # Rule: a replaced timer does not fire.
    # Test: test_a_replaced_timer_does_not_fire
    if is_replaced(timer):
        ...

The edit is derived: the statement after the comment is dropped, and an `if` counts as false. Where that does not
remove the rule, a TOML file of this folder has the edit. Write there the code of someone who did not know the
rule, and add no new bug:

    [[removal]]
    rule = "the first words of the comment"
    old = "text that is in the rule's file exactly once"
    new = "what replaces it"
    test = "test_name"  # only if the comment names several

`scripts/mutate.py` makes the edits and runs the tests.
"""

import ast
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
SOURCE = ROOT / "src/inturn"

_COMMENT = re.compile(r"# Rule: (.*(?:\n *# (?!Rule:|Test:).*)*)((?:\n *# Test: .*)*)")


@dataclass(frozen=True)
class Rule:
    file: str  # under src/inturn
    line: int
    text: str
    tests: list[str]


@dataclass(frozen=True)
class Removal:
    rule: Rule
    source: str  # the text of the rule's file, without the rule
    tests: list[str]  # pytest ids


def rules_in(file: str, source: str) -> Iterator[Rule]:
    for found in _COMMENT.finditer(source):
        line = source.count("\n", 0, found.start()) + 1
        yield Rule(file, line, re.sub(r"\n *# ", " ", found[1]), re.findall(r"# Test: (.*)", found[2]))


def without_next_statement(source: str, line: int) -> str:
    """The source without the statement that follows this line. Of an `if`, the `else` stays."""
    tree = ast.parse(source)
    statements = [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]
    following = min((node for node in statements if node.lineno > line), key=lambda n: n.lineno, default=None)
    lines = source.splitlines(keepends=True)
    if following is None or any(
        not text.lstrip().startswith("#") for text in lines[line : following.lineno - 1]
    ):
        raise ValueError("no statement follows the comment")
    if isinstance(following, ast.If):
        following.test = ast.Constant(False)
        return ast.unparse(tree)
    lines[following.lineno - 1 : following.end_lineno] = [" " * following.col_offset + "pass\n"]
    return "".join(lines)


def _replaced(source: str, old: str, new: str) -> str:
    if (count := source.count(old)) != 1:
        raise ValueError(f"its edit in scripts/removals/ looks for {old!r}, which the file has {count} times")
    edited = source.replace(old, new)
    ast.parse(edited)
    return edited


def _files_by_test() -> dict[str, list[Path]]:
    files = defaultdict(list)
    for path in sorted(ROOT.glob("tests/**/test_*.py")):
        for name in re.findall(r"^(?:async )?def (test_\w+)", path.read_text(encoding="utf-8"), re.MULTILINE):
            files[name].append(path.relative_to(ROOT))
    return files


def collect() -> tuple[list[Removal], list[str]]:
    """Every removal, and what is wrong with those that cannot be made."""
    files_by_test = _files_by_test()
    written = [
        edit
        for path in sorted(Path(__file__).parent.glob("*.toml"))
        for edit in tomllib.loads(path.read_text(encoding="utf-8")).get("removal", [])
    ]
    removals, problems, unused = [], [], list(written)
    for path in sorted(SOURCE.rglob("*.py")):
        source = path.read_text(encoding="utf-8")
        for rule in rules_in(path.relative_to(SOURCE).as_posix(), source):
            where = f"{rule.file}:{rule.line} ({rule.text[:60]})"
            own = [edit for edit in written if rule.text.startswith(edit["rule"])]
            unused = [edit for edit in unused if edit not in own]
            if not rule.tests:
                problems.append(f"{where}: no `# Test:` line follows")
            for test in rule.tests:
                ids = [f"{file}::{test}" for file in files_by_test[test.partition("[")[0]]]
                edits = [edit for edit in own if edit.get("test", test) == test]
                try:
                    if not ids:
                        raise ValueError(f"there is no {test}")
                    edited = [_replaced(source, edit["old"], edit["new"]) for edit in edits]
                    edited = edited or [without_next_statement(source, rule.line)]
                    removals += [Removal(rule, text, ids) for text in edited]
                except (ValueError, SyntaxError) as error:
                    problems.append(f"{where}: {error}")
    problems += [f"scripts/removals/ has an edit for no rule: {edit['rule']!r}" for edit in unused]
    return removals, problems
