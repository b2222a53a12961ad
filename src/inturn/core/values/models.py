"""The shapes of Pydantic's models, types and validators. This is imported only when an annotation has one.

Pydantic validates input: a dict or JSON that is given for a model, or an argument with a validator. What it
makes is then stored field by field, like a dataclass, and is loaded without Pydantic's validation. So a
validator that changes a value runs once, and one that depends on the time cannot fail on an old value.
An instance may be changed after that, so `rechecking.py` lets its validators judge it before it is stored.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any

import msgspec
import pydantic
from pydantic.fields import FieldInfo

from inturn.core.values.forms import (
    SECRET,
    UNSET_FIELDS,
    Misfit,
    is_model,
    key_step,
    members,
    split,
    within,
)
from inturn.core.values.rechecking import LoadedFields, Recheck, checker_of
from inturn.core.values.records import Dataclass, Record, run_users_code
from inturn.core.values.shapes import Data, Shape, Source, Wrapper, is_old
from inturn.core.values.validation import Validator, checks_in, role_of

_LOADED = "_inturn_loaded"
_AFTER_A_VALIDATOR = (
    " (a constraint must also hold after the validators; to limit only the input, check it in a validator)"
)


class Model(Record):
    is_foreign = True
    #: The shape of the extra fields, if the model allows them.
    extra: Shape | None = None

    def __init__(self, annotation: Any, cls: Any) -> None:
        super().__init__(annotation, cls)
        self.validator = Validator(annotation)
        self._model = cls
        self.has_post_init = bool(cls.__pydantic_post_init__)
        self._recheck = Recheck(cls)
        self.has_rules = self._recheck.has_validators

    def declared(self) -> list[tuple[str, str, bool]]:
        return [(name, name, info.is_required()) for name, info in self._model.__pydantic_fields__.items()]

    def children(self) -> Sequence[Shape]:
        return [*super().children(), *([self.extra] if self.extra else [])]

    def fit(self, value: Any, is_input: bool) -> Any:
        is_instance = is_model(type(value))
        # Rule: an instance was validated when it was made, so its validators do not convert it again.
        # Test: test_an_instance_is_not_validated_again
        if not is_instance:
            value = self.validator.python(value)
        found = dict(members(value) or {})
        extras = {name: found.pop(name) for name in value.model_extra or () if self.extra}
        self.check_class(value, found)
        # As in Pydantic, a default need not pass its field's constraints.
        defaults = {
            name: within(f".{name}", self.fields[name].shape.bare.fit, found.pop(name), False)
            for name in found.keys() - value.model_fields_set
            if _is_default(self._model.__pydantic_fields__[name], found[name])
        }
        values = self.convert(found, "fit", False) | defaults
        made = self._assemble(values, self._extras(extras, "fit", False), set(value.model_fields_set))
        for name, private in (value.__pydantic_private__ or {}).items():
            if (made.__pydantic_private__ or {}).get(name, msgspec.UNSET) != private:
                raise Misfit(f"the private attribute `{name}` would be lost; make it a field or a property")
        # Rule: a model that was changed so that its own validator rejects it is not stored.
        # Test: test_a_changed_model_must_pass_its_validators
        if is_instance and self.has_rules:
            self._recheck(made, getattr(value.model_fields_set, "loaded", None))
        return made

    def read(self, data: Data, source: Source) -> Any:
        # Rule: validators run on input only, so one that changes a value does not change it at each load.
        # Test: test_a_validator_changes_a_value_once
        if source is Source.INPUT:
            return self.validator.json(data)
        found: dict[str, Any] = {"root": data} if self._model.__pydantic_root_model__ else split(data)
        unset = _load_names(found.pop(UNSET_FIELDS)) if UNSET_FIELDS in found else ()
        given = found.keys() - unset
        extras = {name: found.pop(name) for name in list(found) if self.extra and name not in self.fields}
        values = self.convert(found, "load", source)
        made = self._assemble(values, self._extras(extras, "load", source), given & {*values, *extras})
        if self.has_rules and source is not Source.OUTBOX:
            remembering = LoadedFields(made.model_fields_set, self._recheck.snapshot(made))
            object.__setattr__(made, "__pydantic_fields_set__", remembering)
        return made

    def _extras(self, extras: dict[str, Any], method: str, how: Any) -> dict[str, Any] | None:
        if self.extra is None:
            return None
        if taken := extras.keys() & {UNSET_FIELDS, *self.fields}:
            raise Misfit(f"an extra field cannot be named `{min(taken)}`")
        convert = getattr(self.extra, method)
        return {name: within(key_step(name), convert, item, how) for name, item in extras.items()}

    def _assemble(self, values: dict[str, Any], extras: dict[str, Any] | None, given: set[str]) -> Any:
        """Make an instance the way that unpickling does, which runs no validator."""
        fields: dict[str, Any] = {}
        for name, info in self._model.__pydantic_fields__.items():
            fields[name] = values[name] if name in values else _default(info, fields)
        made: Any = object.__new__(self.cls)
        state = {"__pydantic_extra__": extras, "__pydantic_private__": None}
        made.__setstate__(state | {"__dict__": fields, "__pydantic_fields_set__": set(given)})
        if self.has_post_init:
            run_users_code(made.model_post_init, None)  # it sets the private attributes
            vars(made).update(values)
            made.model_fields_set.intersection_update(given)
        return made


_load_names = msgspec.json.Decoder(list[str]).decode


def _is_default(info: FieldInfo, value: Any) -> bool:
    """Whether a field that nobody set still has its default. What a factory made cannot be compared."""
    return not isinstance(value, list | set | dict) and bool(info.default_factory or info.default == value)


def _default(info: FieldInfo, earlier: dict[str, Any]) -> Any:
    return run_users_code(lambda: info.get_default(call_default_factory=True, validated_data=earlier))


class ValidatedDataclass(Dataclass):
    """A dataclass from `pydantic.dataclasses`."""

    is_foreign = True

    def __init__(self, annotation: Any, cls: Any) -> None:
        super().__init__(annotation, cls)
        self.validator = Validator(annotation)
        self._infos = cls.__pydantic_fields__
        self._recheck = Recheck(cls)
        # With slots it cannot remember what was loaded, and a validator could fail on an old value.
        self.has_rules = self._recheck.has_validators and bool(cls.__dictoffset__)

    def declared(self) -> list[tuple[str, str, bool]]:
        return [(name, name, self._infos[name].is_required()) for name, _, _ in super().declared()]

    def default(self, field: Any) -> Any:
        return _default(self._infos[field.name], {})

    def fit(self, value: Any, is_input: bool) -> Any:
        if isinstance(value, Mapping):
            return super().fit(self.validator.python(value), False)
        made = super().fit(value, False)
        if self.has_rules:
            self._recheck(made, getattr(value, _LOADED, None))
        return made

    def read(self, data: Data, source: Source) -> Any:
        if source is Source.INPUT:
            return self.validator.json(data)
        made = super().read(data, source)
        if self.has_rules and source is not Source.OUTBOX:
            self.set(made, _LOADED, self._recheck.snapshot(made))
        return made


class Validated(Wrapper):
    """A shape with Pydantic's validators, or with checks that only Pydantic has, such as `max_digits`."""

    has_rules = True

    def __init__(self, annotation: Any, inner: Shape, extras: list[Any] | None, *, in_model: bool) -> None:
        """`extras` is None for one of `STANDS_FOR`."""
        self.annotation, self.inner, self.is_foreign = annotation, inner, extras is None
        self.validator, self._in_model = Validator(annotation), in_model
        self._roles = {"after"} if extras is None else set(map(role_of, extras)) - {""}
        self._checks = [check for extra in extras or [] for check in checks_in(extra)]
        self.judge = None if in_model else checker_of(extras or ())
        self._checkers: dict[type, Validator] = {}
        self.advice = _AFTER_A_VALIDATOR if self._roles & {"after", "before"} else ""

    def check_definition(self) -> None:
        if not self._in_model:
            try:
                self.validator.adapter  # noqa: B018
            except (pydantic.PydanticUserError, ImportError, RuntimeError) as error:
                raise TypeError(str(error).partition("\n")[0]) from None

    @cached_property
    def _is_simple(self) -> bool:
        """Whether Pydantic has nothing to do inside. If so, inturn's own rule for conversions goes first."""
        return not any(part.is_foreign or isinstance(part, Validated) for part in self.inner.parts)

    def _check(self, value: Any) -> None:
        """Run the checks on the value's own class, so that no validator inside runs again."""
        if self._checks and value is not None:
            if (cls := type(value)) not in self._checkers:
                self._checkers[cls] = Validator(Annotated[(cls, *self._checks)])
            given = (
                str(value) if isinstance(value, pydantic.AnyUrl) else value
            )  # Pydantic trusts a parsed URL
            try:
                self._checkers[cls].python(given, check_used=False)
            except Misfit as error:
                raise Misfit(f"{error}{self.advice}") from None

    def fit(self, value: Any, is_input: bool) -> Any:
        is_chosen = self._roles == {"choose"} and is_model(type(value))
        if is_input and not is_chosen:
            if self._is_simple and not self._roles & {"before", "choose"}:
                value = self.inner.fit(value, False)
            value = self.validator.python(value, check_used="before" not in self._roles)
        value = self.inner.fit(value, False)
        self._check(value)
        return value

    def read(self, data: Data, source: Source) -> Any:
        if source is not Source.INPUT:
            value = self.inner.load(data, source)
            if source is Source.OUTBOX and self.judge and not is_old(self, value):
                self.judge(value)
            return value
        if self._is_simple and not self._roles & {"before", "choose"}:
            return self.validator.python(self.inner.fit(self.inner.load(data, source), False))
        return self.validator.json(data, check_used="before" not in self._roles)


class Secret(Shape):
    """`SecretStr`, `SecretBytes` or `Secret[T]`. Its value is stored, and is masked wherever it is shown."""

    is_foreign = has_rules = True

    def __init__(self, annotation: Any, cls: type, inner: Shape) -> None:
        self.annotation, self.cls, self.inner = annotation, cls, inner
        self.validator = Validator(annotation)

    def children(self) -> Sequence[Shape]:
        return (self.inner,)

    def fit(self, value: Any, is_input: bool) -> Any:
        given = value.get_secret_value() if hasattr(value, "get_secret_value") else value
        return self.cls(self.inner.fit(given, is_input))

    def read(self, data: Data, source: Source) -> Any:
        if source is Source.INPUT:
            return self.validator.json(data)
        # What has no wrapper was stored before the field became a secret.
        if bytes(data).startswith(b'{"%s":' % SECRET.encode()):
            data = msgspec.json.decode(split(data)[SECRET]).encode()
        return self.cls(self.inner.load(data, source))


class Other(Shape):
    """A type that only Pydantic knows, such as a URL. Pydantic reads it at each load."""

    is_foreign = has_rules = True

    def __init__(self, annotation: Any, cls: type) -> None:
        self.annotation, self.cls = annotation, cls
        self.validator = Validator(annotation)
        try:
            self.validator.adapter = pydantic.TypeAdapter(annotation)
        except pydantic.PydanticUserError:
            raise TypeError(f"{getattr(cls, '__qualname__', cls)} has no JSON form") from None

    def fit(self, value: Any, is_input: bool) -> Any:
        return value if isinstance(value, self.cls) and not is_input else self.validator.python(value)

    def read(self, data: Data, source: Source) -> Any:
        return self.validator.json(data)
