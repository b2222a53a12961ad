"""Fails a turn that builds a message, or calls an async function, and drops the result at once.

`checks/` finds that in the source, before any turn. This is for what the source does not show: a class that is
chosen as the turn runs, a client in `ctx.resources`, or code that has no file. It looks at the instruction after
the call, so a result that is kept in any way passes.
"""

import contextvars
import sys
import warnings
from opcode import opmap, opname
from types import FrameType
from typing import Any

from inturn.core.errors import DefinitionError

in_turn = contextvars.ContextVar("inturn_in_turn", default=False)
#: The error of a turn that has dropped a coroutine. Python lets nothing be raised at that moment.
not_awaited = contextvars.ContextVar("inturn_not_awaited", default="")

NOT_SENT = (
    "only builds a message, and nothing sends it. Give it to `self.send(...)` or, in a workflow, to "
    "`await self.ask(...)`. To only check its arguments, write `_ = ` before it"
)
NOT_AWAITED = "is not awaited, so it would not run. Write `await` before it"

_DROP, _RETURN = opmap["POP_TOP"], opmap["RETURN_VALUE"]
# With these, a function written in C may have asked for the message, and it is that one's result that is dropped.
_CALL_FOR_OTHERS = frozenset({"map", "starmap", "extend", "update", "sort"})
# The instructions that drop a value or only test it, by the starts of their names.
_ONLY_LOOKS = ("POP_", "TO_BOOL", "UNARY_NOT", "JUMP_IF_")


def refuse_if_dropped(title: str) -> None:
    """Call this from the function that returns the message."""
    frame: FrameType | None = sys._getframe(2)
    while frame:
        code, at = frame.f_code.co_code, frame.f_lasti + 2
        while not code[at]:  # room that the interpreter keeps for its caches
            at += 2
        if code[at] == _DROP and _CALL_FOR_OTHERS.isdisjoint(frame.f_code.co_names):
            where = f"{frame.f_code.co_qualname}, line {frame.f_lineno}"
            raise DefinitionError(f"{where}: {title}(...) {NOT_SENT}")
        if code[at] != _RETURN:
            return
        frame = frame.f_back


def _never_awaited(coroutine: Any) -> None:
    """Python calls this to warn of a coroutine that is freed before its start. It goes on doing that."""
    if in_turn.get() and (frame := sys._getframe().f_back):
        code, at = frame.f_code.co_code, frame.f_lasti - 2
        while at > 0 and not code[at]:
            at -= 2
        # Rule: a turn that forgets an `await` fails, so a payment that never left is not stored as made.
        # Test: test_a_missing_await_that_the_source_does_not_show_fails_its_turn
        if opname[code[at]].startswith("CALL") and opname[code[frame.f_lasti]].startswith(_ONLY_LOOKS):
            where = f"{frame.f_code.co_qualname}, line {frame.f_lineno}"
            not_awaited.set(f"{where}: {coroutine.__qualname__}(...) {NOT_AWAITED}, in an `async def`")
    if coroutine.cr_origin:
        _pythons_own(coroutine)
    else:  # Python's own would name this line, and not the one that dropped it
        text = f"coroutine '{coroutine.__qualname__}' was never awaited"
        warnings.warn(text, RuntimeWarning, stacklevel=2, source=coroutine)


_pythons_own: Any = vars(warnings).get("_warn_unawaited_coroutine")
vars(warnings)["_warn_unawaited_coroutine"] = _never_awaited
