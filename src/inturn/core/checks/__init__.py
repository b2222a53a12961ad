"""The one check of definitions, which `App(...)` makes: mistakes that Python would let pass in silence.

Source is read only to refuse. What a handler or a workflow does never depends on it, and code without source is
not checked. Where the source leaves a doubt, the code passes.

`source.py` reads a function and says what its names stand for. `calls.py` finds calls that do nothing,
`shared.py` values that all keys would share, and `workflows.py` with `sets.py` what would go wrong in a replay
or at a cancel.
"""

from weakref import WeakSet

from inturn.core.checks.calls import check_calls
from inturn.core.checks.shared import check_fields, check_shared
from inturn.core.checks.source import Reader
from inturn.core.checks.workflows import check_workflow

_passed: WeakSet[type] = WeakSet()


def check_class(cls: type) -> None:
    """Raise DefinitionError for the first mistake in an actor class, with its line and what to write."""
    if cls not in _passed:
        reader = Reader(cls)
        check_shared(reader)
        check_fields(reader)
        check_calls(reader)
        check_workflow(reader)
        _passed.add(cls)
