"""An actor's fields, to and from what is stored, across versions of its class."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, get_origin

import msgspec
from msgspec.structs import asdict

from inturn.core import limits
from inturn.core.added import is_added
from inturn.core.codec import Codec
from inturn.core.errors import DefinitionError, InvalidValue, NotUnderstood
from inturn.core.fields import Fields
from inturn.core.records import ActorRecord, Json
from inturn.core.values.forms import (
    Misfit,
    as_json_values,
    json_key,
    keep_exact,
    key_step,
    members,
    split,
    store,
)
from inturn.core.values.shapes import judge_changes

Migrate = Callable[[dict[str, Any], int], dict[str, Any]]
Unknown = dict[str, msgspec.Raw]

_LARGEST = limits.STATE.most
_UNKNOWN_FIELD = re.compile(r"Object contains unknown field `(.*)` - at `(.*)`")


@dataclass(frozen=True)
class FromHistory:
    """Marks a new field of an actor whose default is right only for a new key.

    Write it as `Annotated[T, FromHistory("method")]`, with a default. A stored state that lacks the field gets
    the default, and then the method is called with the actor's receipts, oldest first. It may set any field, and
    has no `ctx`. That happens at each read of such a state, until the key's next turn stores the result.

    It does not depend on `version`, so a base class can use it whatever versions its subclasses have.

    Attributes:
        method: The name of that method.
        in_reads: If false, a read gives the default and reads no history. Only the key's next turn calls the method.

    Example:
        >>> class Door(Actor):
        ...     openings: Annotated[int, FromHistory("_count")] = 0
        ...
        ...     def _count(self, history: Iterator[Receipt]) -> None:
        ...         self.openings = sum(each.handler == "open" and each.status == "done" for each in history)
    """

    method: str
    in_reads: bool = True


class NeedsHistory(NotUnderstood):
    """A stored state lacks a `FromHistory` field. See `history.completed`."""


class StateSpec:
    """The fields of an actor type. `caches` are the other attributes that an instance may get in a turn."""

    def __init__(
        self,
        name: str,
        fields: dict[str, Any],
        defaults: dict[str, Any],
        version: int,
        migrate: Migrate | None,
        caches: frozenset[str] = frozenset(),
    ) -> None:
        self.name = name
        self.fields = fields
        self.version = version
        self._migrate = migrate
        self._caches = caches
        # Formats 1 and 2 left an `Added` field out while it had its default.
        added = {field: defaults[field] for field in fields if is_added(fields[field])}
        try:
            self._fields = Fields(name, f"the state of {name}", fields, added)
        except DefinitionError:
            for field, annotation in fields.items():
                Codec(annotation, f"{name}.{field}")  # its error names the field
            raise
        self._load, self._to_store = self._fields.load, self._fields.to_store
        self._added = frozenset(added)
        self._validated = [
            field
            for field, codec in self._fields.codecs.items()
            if any(part.judge for part in codec.shape.parts)
        ]
        marks = {
            field: extra
            for field, annotation in fields.items()
            if get_origin(annotation) is Annotated
            for extra in annotation.__metadata__
            if isinstance(extra, FromHistory)
        }
        #: For each `FromHistory` field, the name of its method.
        self.from_history = {field: mark.method for field, mark in marks.items()}
        #: Those of the methods that a read calls too.
        self.methods_of_reads = {mark.method for mark in marks.values() if mark.in_reads}
        if both := self._added.intersection(self.from_history):
            raise DefinitionError(f"{_list(both)} of {name} cannot be both Added and FromHistory")
        initial = {field: self._fields.encode_default(field, defaults[field]) for field in fields}
        if unset := [field for field, data in initial.items() if data is None]:
            raise DefinitionError(f"the default of {name}.{unset[0]} cannot be UNSET; use None")
        self._defaults = {field: msgspec.Raw(data or b"") for field, data in initial.items()}
        self._initial = store(self._defaults)
        self._always_kept = len(fields) - len(added)
        if len(self._initial) > _LARGEST:
            raise DefinitionError(
                f"the defaults of {name} are too large: {limits.STATE.exceeded(len(self._initial))}"
            )

    def initial(self) -> dict[str, Any]:
        return asdict(self._load(self._initial))

    def load(self, record: ActorRecord) -> tuple[dict[str, Any], Unknown | None]:
        """The fields that this class knows, and the stored ones that it does not know and must keep."""
        if not record.state:
            return self.initial(), None
        if record.version == self.version:
            try:
                return asdict(self._load(record.state)), None
            except msgspec.ValidationError:
                pass
        fields, unknown, methods = self.adapt(record)
        # Rule: a state that lacks a `FromHistory` field is never used with that field's default.
        # Test: test_an_old_state_is_completed_once_before_its_first_turn[file]
        if methods:
            raise NeedsHistory(f"the stored state of this {self.name} must be completed from its history")
        return fields, unknown

    def dump(
        self, fields: dict[str, Any], unknown: Unknown | None, before: Json = ""
    ) -> tuple[Json, tuple[str, ...]]:
        """The state to store, and the `Added` fields that are in use. Code that lacks one must take no turn.

        `before` is the state that was loaded.
        """
        if len(fields) != len(self.fields):
            self._check_names(fields)
        try:
            kept = self._to_store(fields)
            needs = () if len(kept) == self._always_kept else tuple(sorted(self._added.intersection(kept)))
            # Rule: an `Added` field is stored even at its default, so a new default changes no key.
            # Test: test_a_new_default_of_an_added_field_changes_no_stored_state
            if self._added:
                kept = self._defaults | kept
            data = store(kept)
        except Exception as error:
            self._check_names(fields)
            raise self._fields.explain(fields, error) from None
        # Rule: a field's new value must pass the validators in its annotation.
        # Test: test_a_changed_field_must_pass_its_validator
        if self._validated:
            self._validate_changes(split(self._initial) | split(before or "{}"), split(data))
        if unknown:
            data = store(split(data) | unknown)
        if len(data) > _LARGEST:
            raise limits.STATE.exceeded(len(data))
        return data.decode(), needs

    def _validate_changes(self, before: Unknown, after: Unknown) -> None:
        for field in self._validated:
            if field in after and before.get(field) != after[field]:
                codec = self._fields.codecs[field]
                try:
                    judge_changes(codec.shape, before.get(field), after[field])
                except Misfit as error:
                    raise codec.invalid(error) from None

    def _check_names(self, fields: dict[str, Any]) -> None:
        if odd := (fields.keys() - self._caches) ^ self.fields.keys():
            raise InvalidValue(
                f"the state of {self.name} is exactly its annotated fields; "
                f"annotate or leave alone: {', '.join(sorted(odd))}"
            ) from None

    def adapt(self, record: ActorRecord) -> tuple[dict[str, Any], Unknown | None, list[str]]:
        """Load a state that another version of the class wrote. Also gives the methods that must complete it."""
        stored = split(migrated := self._migrated(record))
        unknown = {field: value for field, value in stored.items() if field not in self.fields}
        # Rule: code that lacks an `Added` field that is in use takes no turn.
        # Test: test_older_code_takes_no_turn_while_an_added_field_is_in_use
        if needed := unknown.keys() & record.needs:
            raise NotUnderstood(
                f"the state of this {self.name} uses {_list(needed)}, which this code does not have. "
                "Run the newer code"
            )
        missing = self.fields.keys() - stored.keys() - self._added - self.from_history.keys()
        methods = dict.fromkeys(method for field, method in self.from_history.items() if field not in stored)
        if unknown and missing:
            raise self._needs_migration(
                f"it has {_list(unknown)} and lacks {_list(missing)}, as after a rename"
            )
        known = store(split(self._initial) | {field: stored[field] for field in stored.keys() - unknown})
        try:
            fields = asdict(self._load(known))
        except msgspec.ValidationError as error:
            lost = _UNKNOWN_FIELD.fullmatch(str(error))
            why = f"writing it would drop `{lost[2]}.{lost[1]}`" if lost else str(error)
            raise self._needs_migration(why) from None
        if migrated is not record.state:
            self._check_nothing_is_reset(record, migrated, fields)
        return fields, unknown, list(methods)

    def _migrated(self, record: ActorRecord) -> str | bytes:
        if record.version > self.version:
            raise NotUnderstood(
                f"the state of this {self.name} has version {record.version}, and this code has version "
                f"{self.version}. Run the newer code"
            )
        if record.version == self.version or self._migrate is None:
            return record.state
        try:
            state = {**self._migrate(msgspec.json.decode(record.state), record.version)}
            return store(as_json_values(state, keep_exact, json_key))
        except Exception as error:
            raise NotUnderstood(
                f"migrating {self.name} from version {record.version} failed: {error!r}"
            ) from error

    def _check_nothing_is_reset(self, record: ActorRecord, migrated: str | bytes, fields: Any) -> None:
        stored, given = msgspec.json.decode(record.state), msgspec.json.decode(migrated)
        # Rule: a field that `migrate` leaves out is neither reset nor kept, since either could be wrong.
        # Test: test_a_migration_that_leaves_out_a_field_changes_nothing
        if lost := [path.removeprefix(".") for path in _reset(stored, given, fields, "")]:
            raise NotUnderstood(
                f"migrating {self.name} from version {record.version} left out {_list(lost[:5])}, which would "
                "lose what is stored. Return every field, also of the records inside the state"
            )

    def _needs_migration(self, why: str) -> NotUnderstood:
        return NotUnderstood(
            f"the stored state does not fit {self.name}: {why}. Run the code that wrote it, "
            f"make the annotation fit what is stored, or give the class version={self.version + 1} and migrate="
        )


def _reset(stored: Any, given: Any, loaded: Any, path: str) -> Iterator[str]:
    """The paths, at any depth, at which `migrate` has given nothing and a default has replaced a stored value."""
    if type(stored) is type(given) is list and isinstance(loaded, list | tuple):
        for at, same in enumerate(zip(stored, given, loaded, strict=False)):
            yield from _reset(*same, f"{path}[{at}]")
    elif type(stored) is type(given) is dict:
        for key, value in (members(loaded) or {}).items():
            if (name := key if type(key) is str else json_key(key)) not in stored:
                continue
            if name in given:
                yield from _reset(stored[name], given[name], value, path + key_step(name))
            elif stored[name] != msgspec.json.decode(store(value)):
                yield path + key_step(name)


def _list(fields: Any) -> str:
    return ", ".join(f"`{field}`" for field in sorted(fields))
