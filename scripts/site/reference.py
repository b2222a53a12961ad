"""Writes the API reference and the command reference as Markdown.

The site has them in full. The two pages in docs/ have a line for each name: `python -m scripts.site.reference`.
"""

import importlib
import inspect
import re
import textwrap
from pathlib import Path

from typer.main import get_command

from inturn.__main__ import cli
from scripts.site.names import ITEM, MODULES, SECTION, public_names

DOCS = Path(__file__).resolve().parents[2] / "docs"
MARK = "<!-- generated -->"
_COMMON_FLAGS = ("--store", "--app", "--stage", "--json")
_MANY_FLAGS = 10  # so many are listed only for the first command that has them


def api():
    parts = []
    for module in MODULES:
        summary = inspect.getdoc(importlib.import_module(module)).split("\n\n")[0]
        parts += [f"## {module}", summary]
        for name in public_names(module):
            title = name.path.removeprefix(f"{module}.")
            parts.append(f"{'####' if name.is_member else '###'} `{title}` {{#{name.path}}}")
            parts.append(f"```python\n{_declaration(name, title)}\n```")
            if name.same_as:
                parts.append(f"As [`{name.same_as}`](#{module}.{name.same_as}), for asyncio.")
            else:
                parts.append(SECTION.sub(_section, name.doc + "\n"))
    return "\n\n".join(parts)


def _declaration(name, title):
    if name.signature is None:
        return f"{title}  # {name.kind}"
    shown = [name.signature.parameters[each] for each in name.parameters]
    parts = []
    for each in shown:
        if each.kind is each.VAR_POSITIONAL:
            parts.append(f"*{each.name}{_annotation(': ', each.annotation)}")
            continue
        if each.kind is each.KEYWORD_ONLY and not any(part.startswith("*") for part in parts):
            parts.append("*")
        default = "" if each.default is each.empty else f" = {re.sub('<.*>', '...', repr(each.default))}"
        stars = "**" if each.kind is each.VAR_KEYWORD else ""
        parts.append(f"{stars}{each.name}{_annotation(': ', each.annotation)}{default}")
    inside = ", ".join(parts)
    if len(inside) > 60:
        inside = "".join(f"\n    {part}," for part in parts) + "\n"
    result = "" if name.kind == "class" else _annotation(" -> ", name.signature.return_annotation)
    return f"{title}({inside}){result}  # {name.kind}"


def _annotation(before, annotation):
    if annotation is inspect.Signature.empty:
        return ""
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    return before + re.sub(r"\b(?:[a-z_]+\.)+|~", "", text)


def _section(found):
    title, body = found.groups()
    if title.startswith("Example"):
        code = textwrap.dedent(body).strip().removeprefix("```python\n").removesuffix("\n```")
        return f"**{title}**\n\n```python\n{code}\n```\n\n"
    if title in ("Returns", "Yields"):
        return f"**{title}:** {' '.join(body.split())}\n\n"
    items = "".join(f"- `{name}`: {' '.join(text.split())}\n" for name, text in ITEM.findall(body))
    return f"**{'Arguments' if title == 'Args' else title}**\n\n{items}\n"


def commands():
    root = get_command(cli)
    return "\n\n".join(_command(root, _context(root, "inturn", None)))


def _context(command, name, parent):
    return command.context_class(command, parent, name, terminal_width=100, **command.context_settings)


def _command(command, context):
    """The command's `--help`, then that of each command inside it."""
    level = "###" if context.command_path.count(" ") > 1 else "##"
    yield f"{level} {context.command_path}\n\n```text\n{command.get_help(context)}\n```"
    for name, inner in getattr(command, "commands", {}).items():
        if not inner.hidden:
            yield from _command(inner, _context(inner, name, context))


def _first_sentence(text):
    return re.split(r"(?<=\.) (?=[A-Z`])", " ".join(text.split("\n\n")[0].split()))[0].replace("|", r"\|")


def short_api():
    lines = ["`help(inturn.System)` and `make docs` give every argument and error."]
    for module in MODULES:
        rows = []
        for name in public_names(module):
            title = f"`{name.path.rpartition('.')[2]}`"
            if rows and not name.is_member and title == f"{rows[-1][0][:-1]}_async`":
                rows[-1] = (f"{rows[-1][0]}, {title}", *rows[-1][1:])
            elif not name.is_member:
                rows.append((title, _first_sentence(name.doc), []))
            elif not name.same_as:
                rows[-1][2].append(title)
        lines += ["", f"## {module}", ""]
        if module == "inturn.toolkit":
            lines.append(", ".join(title for title, _, _ in rows))
            continue
        lines += ["| Name | What it is, and its members |", "|---|---|"]
        lines += (
            f"| {title} | {' '.join([text, ', '.join(members)]).strip()} |" for title, text, members in rows
        )
    return "\n".join(lines)


def short_commands():
    lines = [
        "`inturn COMMAND --help` and `make docs` explain every flag. Most commands also take "
        + ", ".join(f"`{flag}`" for flag in _COMMON_FLAGS)
        + ".",
        "",
        "| Command | What it does, and its flags |",
        "|---|---|",
    ]
    long_lists = {}
    for path, command in _leaves(get_command(cli), ()):
        shown = [each for each in command.params if not getattr(each, "hidden", False)]
        flags = [flag for each in shown for flag in each.opts + each.secondary_opts if flag.startswith("--")]
        flags = [flag for flag in flags if flag not in _COMMON_FLAGS]
        words = [_argument(each) for each in shown if not each.opts[0].startswith("-")]
        text = _first_sentence(command.help)
        if like := next((name for name, theirs in long_lists.items() if theirs <= set(flags)), None):
            flags = [flag for flag in flags if flag not in long_lists[like]]
            text += f" The flags of `{like}`" + (", and" if flags else ".")
        elif len(flags) >= _MANY_FLAGS:
            long_lists[" ".join(path)] = set(flags)
        text += f" `{' '.join(flags)}`" if flags else ""
        lines.append(f"| `{' '.join([*path, *words])}` | {text} |")
    return "\n".join(lines)


def _argument(parameter):
    word = (parameter.metavar or parameter.name).upper()
    word += "..." if parameter.nargs == -1 and not word.endswith("...") else ""
    return word if parameter.required or word.startswith("[") else f"[{word}]"


def _leaves(command, path):
    if not hasattr(command, "commands"):
        yield path, command
    for name, inner in getattr(command, "commands", {}).items():
        if not inner.hidden:
            yield from _leaves(inner, (*path, name))


def short_pages():
    """The text that each of the two pages must have."""
    for name, write in [("api.md", short_api), ("commands.md", short_commands)]:
        head = (DOCS / name).read_text(encoding="utf-8").partition(MARK)[0]
        yield DOCS / name, f"{head}{MARK}\n{write()}\n"


if __name__ == "__main__":
    for page, text in short_pages():
        page.write_text(text, encoding="utf-8")
