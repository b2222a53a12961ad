"""Calls that do nothing: a message that is not sent, a coroutine that is not awaited, an error that is not raised.

Python at most warns of these, and the turn would commit as if the step had been taken.
"""

import ast
import inspect
import sys
from typing import cast

from inturn.core.checks.source import Body, Member, Reader, function_of, is_a, is_inturns, shown, starts_a_run
from inturn.core.checks.workflows import step_of
from inturn.core.dropped import NOT_AWAITED, NOT_SENT
from inturn.core.errors import InturnError
from inturn.core.handlers import Handler


def check_calls(reader: Reader) -> None:
    functions = {name: function for name, one in reader.members.items() if (function := function_of(one))}
    made_async = {name for name, one in functions.items() if not is_inturns(one) and _needs_await(one)}
    seen: set[tuple[Body, bool]] = set()
    for name, function in functions.items():
        # inturn's own methods are right, unless a subclass has made one that they call async.
        if is_inturns(function) and made_async.isdisjoint(function.__code__.co_names):
            continue
        if body := reader.method(member := reader.members[name]):
            # What a handler returns is its reply, which is neither sent nor awaited.
            _check(body, is_a(member, Handler) and _returns_as_written(body, member), seen)


def _check(body: Body, result_is_lost: bool, seen: set[tuple[Body, bool]]) -> None:
    if (body, result_is_lost) in seen:
        return
    seen.add((body, result_is_lost))
    for call in body.calls:
        called = body.meaning(call.func)
        is_awaited = isinstance(body.parents[call], ast.Await)
        if body.builds_a_message(call):
            if is_awaited or _is_lost(body, call, result_is_lost):
                raise body.mistake(call, f"{shown(call)} {NOT_SENT}")
        elif (_needs_await(called) or step_of(body, call)) and _is_lost(body, call, result_is_lost):
            where = "" if isinstance(body.node, ast.AsyncFunctionDef) else ", in an `async def`"
            raise body.mistake(call, f"{shown(call)} {NOT_AWAITED}{where}")
        elif (
            is_a(called, type)
            and issubclass(called, InturnError)
            and isinstance(body.parents[call], ast.Expr)
        ):
            raise body.mistake(call, f"{shown(call)} does nothing. Write `raise` before it")
        elif _leaves_a_send_behind(body, call):
            raise body.mistake(
                call, f"{shown(call)} would send after the turn has ended. Write `await` before it"
            )
        elif _is_send(called):
            _check_send(body, call)
        elif called is map and call.args and _is_send(body.meaning(call.args[0])):
            _check_lazy(body, call)
        elif helper := body.helper(call):
            result = body.parents[call] if is_awaited and _needs_await(called) else call
            _check(
                helper, _returns_as_written(helper, called) and _is_lost(body, result, result_is_lost), seen
            )


def _is_send(called: object) -> bool:
    return is_a(called, Member) and called.is_on_self and called.name == "send"


def _leaves_a_send_behind(body: Body, call: ast.Call) -> bool:
    """A task that nobody waits for, whose function sends."""
    match body.parents[call], call:
        case ast.Expr(), ast.Call(
            ast.Attribute(owner, "create_task" | "ensure_future"), [ast.Call() as work]
        ):
            helper = body.helper(work) if body.meaning(owner) is sys.modules.get("asyncio") else None
            return bool(helper and any(_is_send(helper.meaning(one.func)) for one in helper.calls))
    return False


def _check_send(body: Body, call: ast.Call) -> None:
    if isinstance(parent := body.parents[call], ast.Await):
        raise body.mistake(
            call,
            f"{shown(call)} gives nothing to await. Only a workflow can wait for a reply, with `self.ask`",
        )
    if isinstance(parent, ast.GeneratorExp):
        _check_lazy(body, parent)
    for then in (body.value_of(one.value) for one in call.keywords if one.arg == "then"):
        called = body.meaning(then.func) if isinstance(then, ast.Call) else None
        if is_a(called, Member) and called.is_on_self and is_a(called.value, Handler):
            raise body.mistake(
                then,
                f"{shown(then)} runs at once, and is no message. Write "
                f"`then={body.reader.cls.__name__}.{called.name}(self.key, ...)`",
            )


def _check_lazy(body: Body, node: ast.expr) -> None:
    if isinstance(body.parents[node], ast.Expr):
        raise body.mistake(node, "nothing asks this for its items, so it sends nothing. Write a `for` loop")


def _needs_await(called: object) -> bool:
    return starts_a_run(called) or inspect.iscoroutinefunction(function_of(called))


def _returns_as_written(body: Body, called: object) -> bool:
    """False if a decorator gets the result, or if the annotation says that a message is the reply."""
    function = function_of(called)
    function = getattr(function, "__wrapped__", None) if starts_a_run(function) else function
    annotation = getattr(body.node, "returns", None)
    is_reply = is_a(called, Handler) and annotation and "Message" in ast.unparse(annotation)
    return function is body.function and not is_reply


def _is_lost(
    body: Body, node: ast.AST, result_is_lost: bool, variables: frozenset[str] = frozenset()
) -> bool:
    """Whether the value of this expression is dropped, or is only tested, compared or made into text."""
    parent = body.parents[node]
    match parent, body.parents.get(parent):
        case ast.Tuple(values), ast.Assign([ast.Tuple(names)]) if len(names) == len(values):
            name = getattr(names[values.index(cast(ast.expr, node))], "id", "_")
            return not name.startswith("_") and _is_never_used(body, name, result_is_lost, variables)
    match parent:
        case ast.Expr() | ast.UnaryOp() | ast.Compare(_, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()]):
            return True
        case ast.FormattedValue() | ast.Call(ast.Name("print" | "str")):
            return True
        case ast.Call(ast.Attribute(_, "debug" | "info" | "warning"), [ast.Constant(), *_]):  # a log line
            return True
        case ast.Compare(_, _, [ast.Constant()]):
            return True
        case ast.If(test) | ast.While(test) | ast.Assert(test) | ast.IfExp(test) if node is test:
            return True
        case ast.BoolOp() | ast.IfExp() | ast.List() | ast.Tuple() | ast.ListComp() | ast.GeneratorExp():
            return _is_lost(body, parent, result_is_lost, variables)
        case ast.Dict() | ast.DictComp() | ast.Set() | ast.SetComp():
            return _is_lost(body, parent, result_is_lost, variables)
        case ast.Return():
            return result_is_lost and body.is_outermost(parent)
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)) if not name.startswith("_"):
            return _is_never_used(body, name, result_is_lost, variables)
        case ast.Call(ast.Attribute(ast.Name(name), "append"), [item]) if item is node:
            return body.is_a_new_list(name) and _is_never_used(body, name, result_is_lost, variables)
        case ast.Attribute(_, "append"):  # the list is only added to
            return True
    return False


def _is_never_used(body: Body, name: str, result_is_lost: bool, variables: frozenset[str]) -> bool:
    uses = (one for one in body.nodes if isinstance(one, ast.Name) and one.id == name)
    return (name not in variables and body.is_local(name)) and all(
        _is_lost(body, use, result_is_lost, variables | {name})
        for use in uses
        if isinstance(use.ctx, ast.Load)
    )
