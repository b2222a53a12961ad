"""Writes the API reference and the command reference as Markdown."""

import importlib
import inspect
import re
import textwrap

from typer.main import get_command

from inturn.__main__ import cli
from scripts.site.names import ITEM, MODULES, SECTION, public_names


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
