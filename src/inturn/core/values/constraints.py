"""The constraints of annotated-types and of `msgspec.Meta`. Pydantic's `Field` is mostly made of the former."""

import decimal
import math
import operator
import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any, NamedTuple

import msgspec

from inturn.core.values.forms import Misfit
from inturn.core.values.records import run_users_code
from inturn.core.values.shapes import Shape, Wrapper
from inturn.core.values.unions import Union

_NUMBERS = (int, float, Decimal)
_BOUNDS = {
    "gt": (operator.gt, ">"),
    "ge": (operator.ge, ">="),
    "lt": (operator.lt, "<"),
    "le": (operator.le, "<="),
}
# The attributes of `Meta`. Those of annotated-types have the same names, and `func` is that of a Predicate.
_KINDS = (*_BOUNDS, "multiple_of", "min_length", "max_length", "pattern", "tz")
_WIDE = decimal.Context(prec=1000, traps=[])


class Constraint(NamedTuple):
    kind: str
    limit: Any

    def holds(self, value: Any) -> bool:
        kind, limit = self
        if value is None and kind != "func":
            return True
        if isinstance(value, Decimal) and isinstance(limit, float):
            limit = Decimal(str(limit))  # `ge=0.1` means 0.1, not the float that is nearest to it
        if kind in _BOUNDS:
            return bool(_BOUNDS[kind][0](value, limit))
        if kind == "multiple_of":
            if isinstance(value, float) or isinstance(limit, float):
                return abs(math.remainder(value, limit)) <= 1e-9
            is_decimal = isinstance(value, Decimal) or isinstance(limit, Decimal)
            return not (_WIDE.remainder(value, limit) if is_decimal else value % limit)
        if kind in ("min_length", "max_length"):
            return bool(len(value) >= limit if kind == "min_length" else len(value) <= limit)
        if kind == "pattern":
            return re.search(limit, value) is not None
        if kind == "tz":
            return _is_in_zone(value, limit)
        return bool(limit(value))

    def __str__(self) -> str:
        kind, limit = self
        if kind in _BOUNDS:
            return f"{_BOUNDS[kind][1]} {limit}"
        if kind == "tz":
            return (
                "with no timezone" if limit is False else f"with timezone {'set' if limit is True else limit}"
            )
        return {
            "multiple_of": f"that is a multiple of {limit}",
            "min_length": f"of length >= {limit}",
            "max_length": f"of length <= {limit}",
            "pattern": f"matching regex {limit!r}",
            "func": f"that passes {getattr(limit, '__qualname__', limit)}",
        }[kind]

    def applies_to(self, cls: type) -> bool:
        """Whether it can be checked on values of this class."""
        if cls is object or self.kind == "func" or issubclass(cls, Enum):
            return True
        if self.kind in ("min_length", "max_length"):
            return hasattr(cls, "__len__")
        if self.kind in ("pattern", "tz"):
            return issubclass(cls, str if self.kind == "pattern" else (datetime, time))
        if issubclass(cls, _NUMBERS):
            return isinstance(self.limit, _NUMBERS)
        if issubclass(cls, (str, date, time, timedelta)):
            return isinstance(self.limit, cls)
        return cls not in (list, set, frozenset, dict, bytes)


def _is_in_zone(value: datetime | time, zone: Any) -> bool:
    if isinstance(zone, bool) or value.tzinfo is None:
        return (value.tzinfo is not None) is zone
    # Only the offset is stored, so a value is in a zone if it has that zone's offset.
    if isinstance(zone, str):
        from zoneinfo import ZoneInfo

        zone = ZoneInfo(zone)
    there = value.astimezone(zone) if isinstance(value, datetime) else value.replace(tzinfo=zone)
    return there.utcoffset() == value.utcoffset()


def flatten(extras: Iterable[Any]) -> Iterator[Any]:
    """What `Annotated` holds, with the members of each group, such as a `Field` or an `Interval`."""
    for extra in extras:
        if isinstance(extra, type):
            yield extra
        elif getattr(extra, "__is_annotated_types_grouped_metadata__", False):
            yield from flatten(extra)
        else:
            yield extra
            if any(base.__name__ == "FieldInfo" for base in type(extra).__mro__):
                yield from flatten(extra.metadata)


def constraints_in(extra: Any) -> list[Constraint]:
    """The constraints in one thing that `Annotated` holds."""
    if isinstance(extra, Constraint):
        return [extra]
    if isinstance(extra, msgspec.Meta):
        return [Constraint(kind, limit) for kind in _KINDS if (limit := getattr(extra, kind)) is not None]
    classes = {base.__name__ for base in type(extra).__mro__ if base.__module__ == "annotated_types"}
    if "Timezone" in classes:
        return [Constraint("tz", {None: False, ...: True}.get(extra.tz, extra.tz))]
    if "Not" in classes:
        return [Constraint("func", extra)]
    if classes & {"Gt", "Ge", "Lt", "Le", "MultipleOf", "MinLen", "MaxLen", "Predicate"}:
        return [Constraint(kind, getattr(extra, kind)) for kind in (*_KINDS, "func") if hasattr(extra, kind)]
    return []


class Constrained(Wrapper):
    """A shape whose values must also pass constraints. `extras` is all that its `Annotated` holds.

    They hold for the value that is stored, also if a validator has run after them. Nothing shows whether a
    value came from that validator, or was assigned later. `advice` is added to an error.
    """

    def __init__(
        self,
        annotation: Any,
        inner: Shape,
        constraints: list[Constraint],
        extras: list[Any],
        advice: str = "",
    ) -> None:
        self._advice, self.has_rules = advice, bool(constraints)
        self.annotation, self.inner, self.constraints, self.extras = annotation, inner, constraints, extras

    @property
    def value_class(self) -> type:
        """The class of the values other than None, or `object` if there are several."""
        bare = self.bare
        return bare.others[0].bare.cls if isinstance(bare, Union) and len(bare.others) == 1 else bare.cls

    def check_definition(self) -> None:
        for constraint in self.constraints:
            if not constraint.applies_to(self.value_class):
                raise TypeError(
                    f"{constraint.kind}={constraint.limit!r} cannot be checked on a {self.value_class.__name__}"
                )

    def fit(self, value: Any, is_input: bool) -> Any:
        value = self.inner.fit(value, is_input)
        for constraint in self.constraints:
            # Rule: a constraint in `Annotated` is enforced before a value is stored.
            # Test: test_a_constraint_is_enforced
            if not run_users_code(constraint.holds, value):
                raise Misfit(f"Expected `{type(value).__name__}` {constraint}{self._advice}")
        return value

    def passes(self, value: Any) -> bool:
        try:
            return all(constraint.holds(value) for constraint in self.constraints)
        except Exception:
            return False  # `fit` reports it
