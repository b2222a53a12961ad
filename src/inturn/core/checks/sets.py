"""Steps that follow the order of a set. Each process has its own order for text, so no other could replay the run."""

import ast
import re

from inturn.core.checks.source import Body, Member, function_of, is_a, walk
from inturn.core.values.annotations import written_annotations

_A_SET = re.compile(r"""['"]?(\w+\.)*(set|frozenset|Set|FrozenSet|AbstractSet)\[""")
# These have the same order in every process.
_OF_NUMBERS = re.compile(r"""\w+\[(\w+\.)?(int|Decimal|UUID)(, \.\.\.)?\]['"]?$""")
_KEEP_THE_ORDER = (list, tuple, iter, next, enumerate, zip, map, filter)


def check_sets(body: Body) -> None:
    for node in body.nodes:
        ordered: list[ast.expr] = []
        match node:
            case ast.For(_, items, block) if any(_is_for_a_step(body, one) for one in walk(block)):
                ordered = [items]
            case ast.comprehension(_, items) if any(map(takes_a_step, walk(body.parents[node]))):
                ordered = [items]
            case ast.Call(ast.Attribute(_, "gather"), arguments):
                ordered = arguments
            case ast.Call(_, arguments, keywords) if body.builds_a_message(node):
                given = (*arguments, *(one.value for one in keywords))
                ordered = [  # a set or a dict is the same value in any order
                    one
                    for one in given
                    if not (_is_a_set(body, one) or isinstance(body.value_of(one), ast.DictComp))
                ]
        for items in ordered:
            if _follows_a_set(body, items):
                raise body.mistake(
                    items,
                    f"`{ast.unparse(items):.60}` follows the order of a set, which is another in each process, so "
                    "the run could not be replayed. Put `sorted(...)` around the set",
                )


def takes_a_step(node: ast.AST) -> bool:
    return isinstance(node, ast.Await) or getattr(node, "attr", "") == "send"


def _is_for_a_step(body: Body, node: ast.AST) -> bool:
    return takes_a_step(node) or (isinstance(node, ast.Call) and body.builds_a_message(node))


def _follows_a_set(body: Body, node: ast.AST, depth: int = 0) -> bool:
    parts: list[ast.expr] = []
    match node:
        case ast.Name(name) if not any(_sorts(one, name) for one in body.calls):
            parts = [value] if (value := body.value_of(node)) is not node else []
        case ast.Starred(value) | ast.Call(ast.Attribute(value, "pop" | "keys" | "values" | "items"), []):
            parts = [value]
        case ast.Subscript(value) if not isinstance(body.value_of(value), ast.DictComp):
            parts = [value]
        case ast.ListComp(_, loops) | ast.GeneratorExp(_, loops) | ast.DictComp(_, _, loops):
            parts = [loop.iter for loop in loops]
        case ast.List(items):
            parts = [one for one in items if isinstance(one, ast.Starred)]
        case ast.Call(ast.Attribute(_, "join" | "choice" | "sample"), arguments):
            parts = arguments
        case ast.Call(function, arguments) if any(body.meaning(function) is one for one in _KEEP_THE_ORDER):
            parts = arguments
    return _is_a_set(body, node) or (
        depth < 10 and any(_follows_a_set(body, one, depth + 1) for one in parts)
    )


def _sorts(call: ast.Call, name: str) -> bool:
    return ast.unparse(call.func) == f"{name}.sort"


def _is_a_set(body: Body, node: ast.AST, depth: int = 0) -> bool:
    """A set that is not known to hold only numbers."""
    if annotation := _annotation(body, node):
        return bool(_A_SET.match(annotation) and not _OF_NUMBERS.search(annotation))
    match node := body.value_of(node):
        case ast.Set(items):
            return not all(isinstance(one, ast.Constant) and type(one.value) is int for one in items)
        case ast.SetComp():
            return True
        case ast.Call(function, arguments) if any(body.meaning(function) is one for one in (set, frozenset)):
            return not any(_OF_NUMBERS.search(_annotation(body, one)) for one in arguments)
        case ast.BinOp(ast.Call(ast.Attribute(_, "keys")), ast.Sub() | ast.BitAnd() | ast.BitOr()):
            return True
        case ast.BinOp(left) | ast.Call(
            ast.Attribute(left, "union" | "difference" | "intersection" | "copy")
        ):
            return depth < 10 and _is_a_set(body, left, depth + 1)
    value = found.value if is_a(found := body.meaning(node), Member) else found
    return is_a(value, (set, frozenset)) and any(type(one) is not int for one in value)


def _annotation(body: Body, node: ast.AST) -> str:
    """As it is written for a variable, a field, or the reply of an ask. Empty if there is none."""
    if isinstance(node, ast.Name) and (written := body.annotation_of(node.id)):
        return ast.unparse(written)
    found = None
    match body.value_of(node):
        case ast.Attribute(owner, name) if cls := body.class_of(owner):
            fields = (written_annotations(base) for base in cls.__mro__)
            found = next((each[name] for each in fields if name in each), None)
        case ast.Await(ast.Call(ast.Attribute(_, "ask"), [ast.Call(handler)])):
            function = function_of(body.meaning(handler))
            found = written_annotations(function).get("return") if function else None
    return "" if found is None else str(found)
