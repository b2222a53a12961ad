"""Fails a turn that builds a message and drops it at once.

`checks/` finds that in the source, before any turn. This is for what the source does not show: a class that is
chosen as the turn runs, or code that has no file. It looks at the caller's next instruction, so a message that
is kept in any way passes.
"""

import contextvars
import sys
from opcode import opmap
from types import FrameType

from inturn.core.errors import DefinitionError

in_turn = contextvars.ContextVar("inturn_in_turn", default=False)

NOT_SENT = (
    "only builds a message, and nothing sends it. Give it to `self.send(...)` or, in a workflow, to "
    "`await self.ask(...)`. To only check its arguments, write `_ = ` before it"
)

_DROP, _RETURN = opmap["POP_TOP"], opmap["RETURN_VALUE"]
# With these, a function written in C may have asked for the message, and it is that one's result that is dropped.
_CALL_FOR_OTHERS = frozenset({"map", "starmap", "extend", "update", "sort"})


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
