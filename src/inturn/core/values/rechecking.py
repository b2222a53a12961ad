"""Lets a Pydantic model's "after" validators judge an instance that may have been changed since it was made.

They run on a copy, and only their verdict counts. Two kinds of validator would reject a good value: one that
depends on the time, and one that checks its input and then converts it. So of an instance that was loaded, only
what has changed is judged. Any other instance is judged only by validators that convert nothing.
"""

import copy
import dis
import inspect
from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any, NamedTuple

import pydantic

from inturn.core.values.forms import Misfit, store, within
from inturn.core.values.validation import config_of

#: The JSON of each field, as it was loaded.
Snapshot = dict[str, bytes]


class LoadedFields(set[str]):
    """A loaded model's `model_fields_set`. The snapshot is kept here because every copy of a model copies this."""

    def __init__(self, names: Iterable[str], loaded: Snapshot | None = None) -> None:
        super().__init__(names)
        self.loaded = loaded

    def __repr__(self) -> str:
        return repr(set(self))


class _Check(NamedTuple):
    function: Callable[..., Any]
    takes_info: bool
    converts: bool


class Recheck:
    """The "after" validators of a model or a Pydantic dataclass."""

    def __init__(self, cls: Any) -> None:
        self._cls, declared = cls, cls.__pydantic_decorators__
        self._whole = [
            _check(one.func) for one in declared.model_validators.values() if one.info.mode == "after"
        ]
        self._of_field = {
            name: [_check(one.func) for one in info.metadata if isinstance(one, pydantic.AfterValidator)]
            + [
                _check(one.func)
                for one in declared.field_validators.values()
                if one.info.mode == "after" and {name, "*"} & {*one.info.fields}
            ]
            for name, info in cls.__pydantic_fields__.items()
        }
        self.has_validators = bool(self._whole) or any(self._of_field.values())

    def snapshot(self, model: Any) -> Snapshot:
        return {name: store(getattr(model, name, None)) for name in self._of_field}

    def __call__(self, model: Any, loaded: Snapshot | None) -> None:
        """Raise `Misfit` if a validator rejects `model`."""
        if loaded is None:
            if any(check.converts for check in self._whole):
                return
            changed = {
                name for name, checks in self._of_field.items() if not any(one.converts for one in checks)
            }
        elif not (changed := {name for name, now in self.snapshot(model).items() if now != loaded.get(name)}):
            return
        model = copy.deepcopy(model)
        earlier: dict[str, Any] = {}
        for name, checks in self._of_field.items():
            value = getattr(model, name, None)
            # One that takes `info` may compare its field with an earlier one.
            compares = changed & earlier.keys() and any(one.takes_info and not one.converts for one in checks)
            is_default = (
                value == self._cls.__pydantic_fields__[name].default
            )  # Pydantic does not validate that
            if (name in changed or (compares and loaded)) and not is_default:
                within(f".{name}", _run, checks, value, name, earlier, self._cls)
            earlier[name] = value
        _run(self._whole, model, None, None, self._cls)


def checker_of(extras: Iterable[Any]) -> Callable[[Any], None] | None:
    """What raises `Misfit` if the `AfterValidator`s of an actor's field reject a value. None if one converts."""
    checks = [_check(one.func) for one in extras if isinstance(one, pydantic.AfterValidator)]
    if not checks or any(check.converts for check in checks):
        return None
    return lambda value: _run(checks, copy.deepcopy(value), None, None, None)


def _run(checks: list[_Check], value: Any, field: str | None, data: Any, cls: Any) -> None:
    info = SimpleNamespace(data=data, field_name=field, context=None, config=config_of(cls), mode="python")
    for check in checks:
        try:
            result = check.function(value, info) if check.takes_info else check.function(value)
        except (ValueError, AssertionError) as error:
            raise Misfit(f"a validator rejects this value: {error}") from None
        except (TypeError, AttributeError):  # it cannot judge this, as when it needs a validation context
            return
        value = result if field else value


def _check(function: Callable[..., Any]) -> _Check:
    code = getattr(function, "__code__", None)
    if code is None or not code.co_argcount:
        return _Check(function, False, True)
    required = [
        one.name for one in inspect.signature(function).parameters.values() if one.default is one.empty
    ]
    return _Check(function, len(required) > 1, _may_convert(code, required[0] if required else ""))


def _may_convert(code: Any, argument: str) -> bool:
    """Whether a function does anything but return its argument as it came."""
    on_top = None
    for step in dis.get_instructions(code):
        # Newer Pythons join two instructions in one, such as STORE_FAST_LOAD_FAST.
        names = step.argval if isinstance(step.argval, tuple) and "_FAST" in step.opname else (step.argval,)
        stored = names[: step.opname.count("STORE_")]
        if step.opname == "STORE_ATTR" or argument in stored:
            return True
        if step.opname.startswith("RETURN_") and (on_top != argument or step.is_jump_target):
            return True
        on_top = names[-1] if "LOAD_FAST" in step.opname or step.opname == "LOAD_DEREF" else None
    return False
