"""A store's record of the Apps that run it, and which App may take which turns.

Some mistakes would change a turn with no error. Without a link, its events are never published. Without a subclass,
its rules are not applied. A renamed class reads every key as new, so that old ids run again. And another default
of an `Added` argument changes the messages that wait. A subclass inherits its base's new fields, but not the
`migrate` that fills them.

An App that adds to the record is recorded as it starts. Only `adopt` takes something out.
"""

from collections import Counter
from collections.abc import Callable, Iterable

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from inturn.core import fingerprints
from inturn.core.actor import Actor
from inturn.core.catalog import Catalog
from inturn.core.codec import encode
from inturn.core.errors import InvalidValue
from inturn.core.events import PUBLISHERS
from inturn.core.ids import digest
from inturn.core.throttles import is_built_in

_LACKS_A_TYPE = "this App lacks the stored"


class Subclass(Struct, frozen=True, array_like=True):
    """A class that has the stored name of one of its bases. With the same `code`, another name is only a rename."""

    name: str
    code: str


class Setup(Struct, frozen=True, omit_defaults=True):
    """How one type is run."""

    links: tuple[str, ...] = ()  # the names of the links that get its events
    subclasses: tuple[Subclass, ...] = ()
    #: A digest of the default of each `Added` argument, by "handler.argument".
    defaults: dict[str, str] = {}
    #: The stored types that its App lacked when this type was adopted. It is not one of them under a new name.
    apart_from: tuple[str, ...] = ()
    #: Only in format 2, in place of `subclasses`: the class and all its bases but inturn's own, with their modules.
    classes: tuple[str, ...] = ()
    #: Its own version, and the highest of those of the user's base classes, or 0. Empty stands for (1, 0), or unknown.
    versions: tuple[int, ...] = ()


#: Every type that has been run, apart from the built-in ones.
Record = dict[str, Setup]
#: Whether the store has actors or messages of a type.
HasData = Callable[[str], bool]


def dump(record: Record) -> str:
    return encode(dict(sorted(record.items()))).decode()


def load(text: str) -> Record:
    return msgspec.json.decode(text, type=Record)


def from_data(types: Iterable[str], publishes: Callable[[str, str], bool]) -> Record:
    """What the data of a store with no record shows.

    Args:
        types: Those that have actors, and the types of publishers.
        publishes: Given the type of a link's publishers and another type, whether that has sent it events.
    """
    types = set(types)
    publishers = sorted(name for name in types if name.startswith(PUBLISHERS))
    return {
        type: Setup(_links(name for name in publishers if publishes(name, type)))
        for type in types
        if not is_built_in(type)
    }


def barred(record: Record, catalog: Catalog, has_data: HasData) -> dict[str, str]:
    """The App's types of which it must take no turn, each with the reason."""
    reasons = {}
    for type, ours in _setups(catalog).items():
        recorded = record.get(type, ours)
        lacking = [f"the link {link!r}" for link in recorded.links if link not in ours.links]
        lacking += (f"the subclass {name}" for name in _lacking(recorded, ours, catalog.types[type].cls))
        # Rule: an App takes no turn of a type that is run with a link or a subclass that it lacks.
        # Test: test_an_app_with_less_is_barred
        if lacking:
            reasons[type] = f"{type} is run with {' and '.join(lacking)}, which this App lacks"
        changed = [
            name for name, value in ours.defaults.items() if recorded.defaults.get(name, value) != value
        ]
        # Rule: nor does an App in which an `Added` argument has another default, which waiting messages do not hold.
        # Test: test_another_default_of_an_added_argument_is_barred
        if changed and not lacking:
            reasons[type] = (
                f"{type} is run with another default of the Added argument {' and '.join(changed)}"
            )
        # Rule: nor one in which a base class has a new version, and its subclass would read old states unmigrated.
        # Test: test_a_subclass_that_misses_its_bases_migration_is_barred
        if _misses_a_migration(recorded, ours) and has_data(type):
            reasons.setdefault(
                type,
                f"a base class of {type} has a new version, and {type} does not inherit its migration (give it "
                f"version={ours.versions[0] + 1} and migrate= too)",
            )
    new = _new_types(record, catalog)
    # Rule: an App that lacks a stored type takes no turn of a new one, which may be that type renamed.
    # Test: test_a_new_type_is_barred_only_while_a_stored_one_is_missing
    if new and (missing := _missing(record, catalog, has_data)):
        why = f"{_LACKS_A_TYPE} {_types(missing)}, and brings the new {_types(new)}"
        reasons |= dict.fromkeys(new, why)
    return reasons


def reasons_in(barred: dict[str, str]) -> list[str]:
    return list(dict.fromkeys(barred.values()))


def about_renaming(reasons: Iterable[str]) -> str:
    is_possible = any(reason.startswith(_LACKS_A_TYPE) for reason in reasons)
    return (
        'If a class was renamed, give it its stored name: class New(Actor, name="Old"). '
        if is_possible
        else ""
    )


def explain(url: str, barred: dict[str, str]) -> str:
    return (
        f"in {url}, {'; '.join(reasons_in(barred))}. Use the App that runs this store: for a command, name it with "
        f"--app MODULE:APP, or as `app` in inturn.toml. {about_renaming(barred.values())}"
        "If the change is meant, accept it once with `inturn adopt --app MODULE:APP` or `app.adopt(url)`"
    )


def admit(record: Record, catalog: Catalog, has_data: HasData, url: str) -> Record:
    """The record once an App has started to take turns. Raises InvalidValue if it may not take them all."""
    # Rule: an App that is barred from any of its types is refused as it starts.
    # Test: test_an_app_with_less_is_refused_until_it_is_adopted[file-linked]
    if reasons := barred(record, catalog, has_data):
        raise InvalidValue(explain(url, reasons))
    return with_app(record, catalog)


def adopt(record: Record, catalog: Catalog, has_data: HasData) -> tuple[Record, list[str]]:
    """The record that lets an App take all its turns, and in words what that has accepted."""
    after, missing = with_app(record, catalog), tuple(_missing(record, catalog, has_data))
    # Only the new types remember this. An old one may be shared with an App that still has the missing types.
    after |= {type: replace(after[type], apart_from=missing) for type in _new_types(record, catalog)}
    return after, reasons_in(barred(record, catalog, has_data))


def with_app(record: Record, catalog: Catalog) -> Record:
    """The record with the App's types as the App runs them."""
    after = dict(record)
    for type, ours in _setups(catalog).items():
        before = record.get(type, ours)
        apart = tuple(name for name in before.apart_from if name not in catalog.types)
        if (
            before.versions[:1] == ours.versions[:1]
        ):  # old code that starts during a deploy must not bar the new
            ours = replace(ours, versions=max(before.versions, ours.versions))
        after[type] = replace(ours, defaults=before.defaults | ours.defaults, apart_from=apart)
    return after


def _setups(catalog: Catalog) -> Record:
    return {
        type: Setup(
            _links(outlet.publisher for outlet in catalog.outlets_of(type)),
            _subclasses(spec.cls),
            {name: digest(value) for name, value in spec.added_arguments.items()},
            versions=_versions(spec.cls),
        )
        for type, spec in catalog.types.items()
        if not is_built_in(type)
    }


def _versions(cls: type[Actor]) -> tuple[int, ...]:
    specs = (
        vars(base).get("__inturn__") for base in cls.__mro__[1:] if not base.__module__.startswith("inturn.")
    )
    of_bases = [spec.state.version for spec in specs if spec and spec.state.fields]
    versions = cls.__inturn__.state.version, max(of_bases, default=0)
    return () if versions == (1, 0) else versions


def _misses_a_migration(recorded: Setup, ours: Setup) -> bool:
    if not (recorded.versions and ours.versions):
        return False
    (own_before, base_before), (own, base) = recorded.versions, ours.versions
    return own <= own_before and base > (base_before or own)


def _links(publishers: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(publisher.removeprefix(PUBLISHERS) for publisher in publishers))


def _subclasses(cls: type[Actor]) -> tuple[Subclass, ...]:
    specs = (vars(base).get("__inturn__") for base in cls.__mro__)
    same = [spec.cls for spec in specs if spec and spec.name == cls.__inturn__.name]
    return tuple(Subclass(each.__name__, fingerprints.of_class(each)) for each in same[:-1])


def _lacking(recorded: Setup, ours: Setup, cls: type[Actor]) -> list[str]:
    """The recorded subclasses that `cls` lacks. Modules do not count, since a script's own is `__main__`."""
    if recorded.classes:
        # It does not say which are subclasses. So only one of the recorded class's own bases is known to be less.
        then = [name.rpartition(".")[2] for name in recorded.classes]
        own = ("inturn", "builtins", "typing")
        now = Counter(base.__name__ for base in cls.__mro__ if base.__module__.partition(".")[0] not in own)
        return then[:1] if now <= Counter(then[1:]) else []
    left, lacking = list(ours.subclasses), []
    for wanted in recorded.subclasses:
        if found := next(
            (each for each in left if each.name == wanted.name or each.code == wanted.code), None
        ):
            left.remove(found)
        else:
            lacking.append(wanted.name)
    return lacking


def _new_types(record: Record, catalog: Catalog) -> list[str]:
    return sorted(type for type in catalog.types if type not in record and not is_built_in(type))


def _missing(record: Record, catalog: Catalog, has_data: HasData) -> list[str]:
    """The stored types that the App lacks, apart from those that it was adopted without."""
    accepted = {name for type in catalog.types if type in record for name in record[type].apart_from}
    return [
        type
        for type in sorted(record)
        if type not in catalog.types and type not in accepted and has_data(type)
    ]


def _types(names: list[str]) -> str:
    return f"{'types' if names[1:] else 'type'} {', '.join(names)}"
