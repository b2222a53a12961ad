"""The only generated code. It lets single values, such as text and numbers, skip their trial.

Every message and every turn checks its values. A call for each field would cost more than encoding them all.
One function with a line such as `type(x) is str` for each field costs far less. It is built from text, as
`dataclasses` builds `__init__`. It refuses nothing: a value that it is not sure of gets the trial.
"""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime, time
from decimal import Decimal
from types import NoneType
from typing import Any, NamedTuple

from msgspec import NODEFAULT, UNSET

from inturn.core.values.constraints import Constrained
from inturn.core.values.containers import Entries, Items
from inturn.core.values.forms import store
from inturn.core.values.shapes import Anything, Choice, Scalar, Shape, Wrapper
from inturn.core.values.unions import Union

# What a value of the right class must also pass.
_ALSO = {
    int: "-0x3FFFFFFF < x < 0x3FFFFFFF or x.bit_length() < 4096",  # JSON's integers have a limit
    float: "x - x == 0.0",
    Decimal: "x.is_finite()",
    datetime: "x.tzinfo is UTC or x.tzinfo is None",
    time: "x.tzinfo is None",
    memoryview: "False",
}


class Field(NamedTuple):
    name: str
    shape: Shape
    check: Callable[[Any], Any]  # the trial. It gives JSON, or UNSET for a value that is not stored
    unchecked: Any  # the very object that stands for the default, or NODEFAULT
    left_out: Any  # the value that is not stored, or NODEFAULT


def dumper(shape: Shape, trial: Callable[[Any], bytes]) -> Callable[[Any], bytes]:
    """A function that encodes one value."""
    code = _Code()
    quickly = ["x = v", "try:", f"    if {code.is_sure(shape)}: return store(x)", "except UnicodeError: pass"]
    return code.function([*quickly, f"return {code.name(trial)}(x)"])


def state_checker(fields: list[Field]) -> Callable[[Any], Any]:
    """A function that takes a dict of all fields, and gives a dict of those to encode."""
    code, lines = _Code(), ["kept = {}"]
    for field in fields:
        keep = f"if x is not UNSET: kept[{field.name!r}] = x"
        lines += [f"x = v[{field.name!r}]", *code.check(field, "x", keep)]
    return code.function([*lines, "return kept"])


def arguments_dumper(
    fields: list[Field], explain: Callable[[Any, Exception], Exception]
) -> Callable[[Any], bytes]:
    """A function that encodes a Struct of all fields, and changes it on the way."""
    code, lines = _Code(), []
    for field in fields:
        lines += [f"x = v.{field.name}", *code.check(field, f"v.{field.name}")]
    failed = f"except Exception as error: raise {code.name(explain)}(v, error) from None"
    return code.function(["try:", *_indented([*lines, "return store(v)"]), failed])


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


class _Code:
    """The source of one function of `v`. Objects get into it only by `name`, never as text."""

    def __init__(self) -> None:
        self._objects: dict[str, Any] = {"UTC": UTC, "UNSET": UNSET, "store": store}

    def name(self, value: object) -> str:
        """The name by which the source can use `value`."""
        name = f"c{id(value):x}"
        self._objects[name] = value
        return name

    def function(self, lines: Iterable[str]) -> Callable[[Any], Any]:
        exec(compile("\n    ".join(["def quick(v):", *lines]), "<inturn values>", "exec"), self._objects)
        function: Callable[[Any], Any] = self._objects["quick"]
        return function

    def check(self, field: Field, target: str, *then: str) -> list[str]:
        """Lines that check `x`. If something else is to be encoded in its place, they assign that to `target`."""
        lines = [f"if not ({self.is_sure(field.shape)}): {target} = {self.name(field.check)}(x)"]
        if field.left_out is not NODEFAULT:
            cls, default = self.name(type(field.left_out)), self.name(field.left_out)
            lines.append(f"elif type(x) is {cls} and x == {default}: {target} = UNSET")
        if field.unchecked is NODEFAULT:
            return [*lines, *then]
        return [f"if x is not {self.name(field.unchecked)}:", *_indented([*lines, *then])]

    def is_sure(self, shape: Shape) -> str:
        """An expression that is true only if `x` is a single value or is empty, and will come back as it is.

        It does not look inside text, so the encoder may still raise for text that is not Unicode.
        """
        if isinstance(shape, Scalar):
            return self._is_a(shape.cls)
        if isinstance(shape, Items | Entries):
            return f"type(x) is {self.name(shape.cls)} and not x"
        if isinstance(shape, Choice):
            texts = {option for option in shape.options.values() if type(option) is str}
            return f"type(x) is str and x in {self.name(texts)}"
        if type(shape) is Anything:
            return " or ".join(map(self._is_a, (NoneType, str, bool, int, float)))
        if isinstance(shape, Union) and (shape.decode or len(shape.others) == 1):
            return " or ".join(map(self.is_sure, sorted(shape.options, key=shape.others.__contains__)))
        if isinstance(shape, Constrained) and shape.constraints:
            return f"({self.is_sure(shape.inner)}) and {self.name(shape.passes)}(x)"
        return self.is_sure(shape.inner) if isinstance(shape, Wrapper) and not shape.has_rules else "False"

    def _is_a(self, cls: type) -> str:
        if cls is NoneType:
            return "x is None"
        return f"type(x) is {self.name(cls)}" + (f" and ({_ALSO[cls]})" if cls in _ALSO else "")
