"""Mistakes in a `@workflow` function and in the helpers that it calls.

The function runs again at each turn, so it must not use the clock, chance or asyncio. And a cancel is raised at
a wait, so no wait may let one be swallowed, or let one interrupt a clean-up without saying so.
"""

import ast
import dataclasses
import inspect
import sys
from collections.abc import Iterator
from functools import partial
from types import BuiltinMethodType, FunctionType
from typing import Any

from inturn.core.checks.sets import check_sets, takes_a_step
from inturn.core.checks.source import (
    Body,
    Member,
    NotImported,
    Reader,
    function_of,
    is_a,
    is_inturns,
    shown,
    starts_a_run,
    walk,
)
from inturn.core.handlers import Handler

_STEPS = ("ask", "gather", "sleep", "first")
_WAITS = ("sleep", "first", "wait")
_TRIES = (ast.Try, ast.TryStar)
_LOOPS = (ast.For, ast.AsyncFor, ast.While)

_CANCELS = ("Cancelled", "CancelledError")
# The bases of what a cancel raises, apart from `Cancelled`.
_AT_A_WAIT = ("BaseException", "Exception", "InturnError")
_FROM_A_CHILD = (*_AT_A_WAIT, "Refused")

_DIFFERS = "gives another value each time the function is replayed. Write "
_NOW, _UUID = f"{_DIFFERS}`self.now`", f"{_DIFFERS}`self.uuid()`"
_RANDOM = f"{_DIFFERS}`self.random`, which is a random.Random"
_SECRET = (
    f"{_DIFFERS}`self.uuid()` for an id. Make a secret in an actor's handler, and `await self.ask(...)` that"
)
_ASYNCIO = "cannot be used in a workflow, which has no event loop. "
_IN_A_HANDLER = f"{_ASYNCIO}Do that work in an actor's handler, and `await self.ask(...)` it"


def _each(module: str, names: str, advice: str) -> dict[str, str]:
    return {f"{module}.{name}": advice for name in names.split()}


_REFUSED = {
    **_each("uuid", "uuid1 uuid4 uuid6 uuid7", _UUID),
    **_each("time", "time time_ns monotonic monotonic_ns perf_counter perf_counter_ns", _NOW),
    **_each("datetime", "datetime.now datetime.utcnow datetime.today date.today", _NOW),
    **_each("django.utils.timezone", "now", _NOW),
    **_each("builtins", "hash", "gives another value for text in each process. Write `zlib.crc32(...)`"),
    **_each("os", "urandom", _SECRET),
    **_each("secrets", "token_bytes token_hex token_urlsafe choice randbelow randbits SystemRandom", _SECRET),
    **_each(
        "random",
        "random randint randrange randbytes getrandbits choice choices sample shuffle uniform triangular gauss "
        "normalvariate lognormvariate expovariate betavariate SystemRandom",
        _RANDOM,
    ),
    **_each(
        "time", "sleep", "would block other keys, and again in each replay. Write `await self.sleep(...)`"
    ),
    **_each("asyncio", "sleep", f"{_ASYNCIO}Write `await self.sleep(...)`"),
    **_each(
        "asyncio",
        "gather TaskGroup create_task ensure_future as_completed",
        f"{_ASYNCIO}Write `await self.gather(*messages, return_exceptions=...)`",
    ),
    **_each(
        "asyncio",
        "wait wait_for timeout timeout_at Event",
        f"{_ASYNCIO}Write `await self.first(*signals, timeout=...)`",
    ),
    **_each("asyncio", "shield", f"{_ASYNCIO}Give the wait `cancellable=False`"),
    **_each("asyncio", "run to_thread get_running_loop get_event_loop Lock Semaphore Queue", _IN_A_HANDLER),
}
# These are the same in every replay if they are given a time or a seed.
_REFUSED_WITHOUT_ARGUMENTS = {
    "random.Random": _RANDOM,
    **_each("django.utils.timezone", "localtime localdate", _NOW),
    **_each("time", "localtime gmtime ctime asctime", _NOW),
}


def check_workflow(reader: Reader) -> None:
    for member in reader.members.values():
        if starts_a_run(member) and (run := reader.method(member)):
            for body in _reached(run, run.nodes, {run}):
                check_sets(body)
                for call in body.calls:
                    _check_call(body, call)
                for node in body.nodes:
                    _check_result(body, node)
                    _check_clean_up(body, node)
                    _check_swallowing(body, node, _AT_A_WAIT, is_helper=body is not run)
                    # Rule: a cancel that has ended a child is a refusal too, so `except Refused` could swallow it.
                    # Test: test_an_except_refused_does_not_swallow_the_cancel_that_ended_a_child
                    _check_swallowing(body, node, _FROM_A_CHILD, is_helper=body is not run)


def _reached(body: Body, nodes: list[ast.AST], seen: set[Body], *, is_whole: bool = False) -> Iterator[Body]:
    """`body`, and the helpers that these nodes of it lead to. Only with `is_whole`, also those that only report."""
    yield body
    for node in nodes:
        helper = body.helper(node) if isinstance(node, ast.Call | ast.Attribute) else None
        if helper and helper not in seen and (is_whole or not _only_reports(helper)):
            seen.add(helper)
            yield from _reached(helper, helper.nodes, seen, is_whole=is_whole)


def _only_reports(helper: Body) -> bool:
    """Whether it tells the run nothing, as one for a log line or a metric. It may then read the clock."""
    if not isinstance(helper.node, ast.FunctionDef) or helper.selves:
        return False
    gives = (ast.Yield, ast.YieldFrom, ast.Return)
    if any(isinstance(one, gives) and one.value for one in helper.nodes):
        return False
    nodes = (one for body in _reached(helper, helper.nodes, {helper}, is_whole=True) for one in body.nodes)
    return not any(isinstance(one, ast.Raise | ast.Assert) for one in nodes)


def step_of(body: Body, call: ast.Call) -> str:
    """The name of the workflow's method that this calls and must await, or "wait" for a signal's, or ""."""
    if not isinstance(call.func, ast.Attribute):
        return ""
    is_wait = call.func.attr == "wait"
    called = body.meaning(call.func.value if is_wait else call.func)
    if not (is_a(called, Member) and called.is_on_self):
        return ""
    if is_wait:
        return "wait" if is_a(called.value, Handler) and type(called.value) is not Handler else ""
    function = function_of(called)
    return called.name if called.name in _STEPS and function and is_inturns(function) else ""


# What differs between replays


def _check_call(body: Body, call: ast.Call) -> None:
    called = body.meaning(call.func)
    advice = _advice(called, _REFUSED)
    if not (advice or call.args or call.keywords):
        advice = _advice(called, _REFUSED_WITHOUT_ARGUMENTS)
    if isinstance(call.func, ast.Attribute) and _is_a_generator(body.meaning(call.func.value)):
        advice = advice or _RANDOM
    if advice:
        raise body.mistake(call, f"{shown(call)} {advice}")
    for name, factory in _factories_used(called, call):
        inner = body.reader.body(factory) if is_a(factory, FunctionType) else None
        used = [factory, *(inner.meaning(one.func) for one in inner.calls)] if inner else [factory]
        if advice := next(filter(None, (_advice(one, _REFUSED) for one in used)), ""):
            raise body.mistake(
                call, f"the default of `{name}` in {shown(call)} {advice}, and pass it as `{name}=`"
            )
    if step_of(body, call) == "gather" and not _says(call, "return_exceptions"):
        raise body.mistake(
            call,
            f"{shown(call)} must say what a refusal does. Add `return_exceptions=False` to have it raised, or "
            "`return_exceptions=True` to find it in the list",
        )


def _advice(called: Any, refused: dict[str, str]) -> str:
    """Names are compared by what they stand for, so `from uuid import uuid4 as new_id` is found too."""
    if is_a(called, NotImported):
        return refused.get(called.name, "")
    called = called.value if is_a(called, Member) else called
    called = called.func if is_a(called, partial) else called
    if is_a(called, BuiltinMethodType) and is_a(called.__self__, type):  # as after `now = datetime.now`
        called = inspect.getattr_static(called.__self__, called.__name__)
    return next((advice for name, advice in refused.items() if _imported(name) is called), "")


def _imported(name: str) -> object:
    module, _, last = name.rpartition(".")
    owner = sys.modules.get(module) or (_imported(module) if "." in module else None)
    return getattr(owner, "__dict__", {}).get(last, _imported)


def _is_a_generator(value: Any) -> bool:
    """A `random.Random` that is made outside the function goes on from where the last replay left it."""
    value = value.value if is_a(value, Member) else value
    return "random" in sys.modules and is_a(value, sys.modules["random"].Random)


def _factories_used(called: Any, call: ast.Call) -> Iterator[tuple[str, Any]]:
    """For a call that makes a dataclass or a model: the `default_factory` of each field that it leaves out."""
    if not is_a(called, type) or any(isinstance(one, ast.Starred) for one in call.args):
        return
    fields = getattr(called, "__pydantic_fields__", None) or getattr(called, "__dataclass_fields__", {})
    for name, field in list(fields.items())[len(call.args) :]:
        factory = field.default_factory
        if factory not in (None, dataclasses.MISSING) and not _says(
            call, name, getattr(field, "alias", None)
        ):
            yield name, factory


def _says(call: ast.Call, *keywords: str | None) -> bool:
    return any(one.arg is None or one.arg in keywords for one in call.keywords)


# Results that are misread


def _check_result(body: Body, node: ast.AST) -> None:
    match node:
        case ast.Compare(value, _, [ast.Constant(str())]) | ast.If(value) | ast.UnaryOp(ast.Not(), value):
            if _awaited(body, value, "first"):
                raise body.mistake(
                    node, "self.first gives a name and a value. Write `name, value = await self.first(...)`"
                )
        case ast.Call(ast.Name("all" | "any"), [value]) if call := _awaited(body, value, "gather"):
            if _constant(call, "return_exceptions"):
                raise body.mistake(
                    node, "a refusal in this list counts as true. Look for `isinstance(each, Refused)`"
                )


def _awaited(body: Body, node: ast.AST, step: str) -> ast.Call | None:
    """The call of that step, if this is its result."""
    match body.value_of(node):
        case ast.Await(ast.Call() as call) if step_of(body, call) == step:
            return call
    return None


def _constant(call: ast.Call, keyword: str) -> object:
    """None unless the source shows its value."""
    said = next((one.value for one in call.keywords if one.arg == keyword), None)
    return said.value if isinstance(said, ast.Constant) else None


# Cancelling


def _calls_in(body: Body, block: list[ast.stmt]) -> Iterator[tuple[Body, ast.Call]]:
    """The calls of a block, and of the helpers that it leads to."""
    nodes = list(walk(block))
    for node in nodes:  # it grows
        if (inner := body.inner_function(node)) and inner not in nodes:
            nodes += walk(inner)
    for reached in _reached(body, nodes, {body}):
        for node in nodes if reached is body else reached.nodes:
            if isinstance(node, ast.Call):
                yield reached, node


def _asks_a_child(body: Body, call: ast.Call) -> bool:
    if step_of(body, call) not in ("ask", "gather"):
        return False
    sources: list[ast.AST] = [one.value if isinstance(one, ast.Starred) else one for one in call.args]
    for node in sources:  # it grows, by what the messages may come from
        more: list[ast.AST] = []
        match node:
            case ast.Call(function) if body.builds_a_message(node):
                if starts_a_run(body.meaning(function)):
                    return True
            case ast.Call() if helper := body.helper(node):
                made = (one for one in helper.calls if helper.builds_a_message(one))
                if any(starts_a_run(helper.meaning(one.func)) for one in made):
                    return True
            case ast.Name(name):
                added = (one for one in body.calls if ast.unparse(one.func) == f"{name}.append")
                more = [body.value_of(node), *(item for one in added for item in one.args)]
            case ast.ListComp(item) | ast.GeneratorExp(item):
                more = [item]
            case ast.expr() if not isinstance(node, ast.Await):
                more = [*ast.iter_child_nodes(node)]
        sources += [one for one in more if one not in sources]
    return False


def _check_clean_up(body: Body, node: ast.AST) -> None:
    if not isinstance(node, _TRIES):
        return
    for word, block in [
        *(("an `except`", one.body) for one in node.handlers),
        ("a `finally`", node.finalbody),
    ]:
        for place, call in _calls_in(body, block):
            # From an `except` block, a cancel is never passed to a child.
            is_open = step_of(place, call) in _WAITS or (
                block is node.finalbody and _asks_a_child(place, call)
            )
            if is_open and not _says(call, "cancellable"):
                raise place.mistake(
                    call,
                    f"{shown(call)} waits in {word} block (line {block[0].lineno}), where a cancel would skip the "
                    "rest of the clean-up. Add `cancellable=False` to let it finish, or `cancellable=True`",
                )


def _check_swallowing(body: Body, node: ast.AST, bases: tuple[str, ...], *, is_helper: bool) -> None:
    if isinstance(node, _TRIES):
        clause = next((one for one in node.handlers if _catches_a_cancel(body, one.type, bases)), None)
        if clause is None or any(_is_a_cancel(body, one) for one in walk(clause)):
            return
        place: ast.AST = clause
        words = f"`except{' ' + ast.unparse(clause.type) if clause.type else ''}`"
        goes_on = _goes_on(body, node, clause.body, is_helper)
    elif isinstance(node, ast.With):
        calls = [one.context_expr for one in node.items if isinstance(one.context_expr, ast.Call)]
        caught = [
            one
            for call in calls
            if body.meaning(call.func) is _imported("contextlib.suppress")
            for one in call.args
        ]
        if not any(_catches_a_cancel(body, one, bases) for one in caught) or any(
            _is_a_cancel(body, one) for one in caught
        ):
            return
        place, words, goes_on = node, "this `suppress`", _goes_on(body, node, [], is_helper)
    else:
        return
    is_of_a_child = bases is _FROM_A_CHILD
    if goes_on and any(_may_be_cancelled(*each, is_of_a_child) for each in _calls_in(body, node.body)):
        advice = (
            "A child that the cancel ends is refused. Give the ask `cancellable=False`"
            if is_of_a_child
            else "Catch only what you expect, such as `Refused` or `TimeoutError`"
        )
        raise body.mistake(
            place,
            f"{words} would swallow a cancel, and the run would go on. {advice}, or put "
            "`except Cancelled: raise` before it",
        )


def _is_a_cancel(body: Body, node: ast.AST) -> bool:
    return _catches_a_cancel(body, node, ()) if isinstance(node, ast.expr) else False


def _catches_a_cancel(body: Body, node: ast.expr | None, bases: tuple[str, ...]) -> bool:
    if isinstance(node, ast.Tuple):
        return any(_catches_a_cancel(body, one, bases) for one in node.elts)
    caught = BaseException if node is None else body.meaning(node)
    names = {cls.__name__ for cls in (caught if type(caught) is tuple else [caught]) if is_a(cls, type)}
    return not names.isdisjoint((*bases, *_CANCELS))


def _may_be_cancelled(body: Body, call: ast.Call, only_a_child: bool) -> bool:
    if _constant(call, "cancellable") is False:
        return False
    if not only_a_child:
        return step_of(body, call) in _WAITS or _asks_a_child(body, call)
    return _asks_a_child(body, call) and not _constant(call, "return_exceptions")


def _goes_on(body: Body, statement: ast.stmt, block: list[ast.stmt], is_helper: bool) -> bool:
    """Whether the run may take another step after `block`, which has caught something that `statement` raised."""
    ends = _ends(block)
    if ends == {ast.Raise}:
        return False
    if is_helper or not body.is_outermost(statement):
        return True
    later = list(walk(block))
    if ends - {ast.Raise, ast.Return}:
        loops = [parent for parent, _ in body.around(statement) if isinstance(parent, _LOOPS)]
        if loops and not ends & {ast.Pass, ast.Continue}:
            statement = loops.pop(0)
        if loops:
            return True
        after = [one for one in body.nodes if getattr(one, "lineno", 0) > (statement.end_lineno or 0)]
        if any(map(takes_a_step, after)):
            return True
        later += after
    return any(getattr(one, "attr", "") == "restart" for one in later)


def _ends(block: list[ast.stmt]) -> set[type]:
    """The kinds of statement by which a block may be left. `ast.Pass` stands for reaching its end."""
    ends: set[type] = set()
    for statement in block:
        match statement:
            case ast.Raise() | ast.Return() | ast.Break() | ast.Continue():
                own: set[type] = {type(statement)}
            case ast.If(_, yes, no):
                own = _ends(yes) | _ends(no)
            case ast.Try(tried, clauses, orelse, last):
                own = _ends(tried + orelse + last).union(*(_ends(one.body + last) for one in clauses))
            case ast.With(_, inner) | ast.AsyncWith(_, inner):
                own = _ends(inner)
            case _:
                continue
        ends |= own - {ast.Pass}
        if ast.Pass not in own:
            return ends
    return ends | {ast.Pass}
