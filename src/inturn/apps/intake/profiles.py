"""`--profile` and `--save-profile`: a file's options as JSON, in the form that the bucket takes."""

import codecs
from pathlib import Path
from typing import Any

import msgspec

from inturn.apps.intake import BadFile, Options
from inturn.apps.intake.options import changed, load_options

_LIMIT_BYTES = 64 * 1024
# What says how files are written. The other options are about one run, such as --dry-run and --batch.
_SAVED = (
    *("order", "columns", "kinds", "type", "positive", "set", "skip_invalid", "encoding", "decimal_comma"),
    *("date_format", "sheet", "ignore", "rest", "where", "no_header", "calendar", "opening_balance"),
    *("overdraft", "allow_refusals", "keep_keys", "cents"),
)


def options_from(profile: Path | None, flags: dict[str, Any]) -> Options:
    """The profile's options, changed by the flags that were given."""
    options = Options() if profile is None else _load(profile)
    # A flag also takes the place of what it would contradict.
    dropped: dict[str, Any] = {
        "columns": {role: None for role in flags.get("set", ()) if options.columns.get(role)},
        "set": {role: None for role, header in flags.get("columns", {}).items() if header},
    }
    if flags.keys() & {"type", "positive"}:
        dropped |= {"type": None, "positive": None}
    return changed(changed(options, dropped), flags)


def _load(profile: Path) -> Options:
    try:
        with profile.open("rb") as file:
            text = file.read(_LIMIT_BYTES + 1)
    except OSError as error:
        raise BadFile(f"--profile {profile} cannot be read: {error.strerror}.") from None
    if len(text) > _LIMIT_BYTES:
        raise BadFile(f"--profile {profile} is larger than {_LIMIT_BYTES >> 10} KB, so it is no profile.")
    try:
        return load_options(text.removeprefix(codecs.BOM_UTF8))
    except BadFile as error:
        raise BadFile(f"--profile {profile}: {error}") from None


def profile_text(options: Options, rest: list[str]) -> bytes:
    """`rest` has the columns that `--ignore-rest` has answered."""
    kept = Options(**{name: getattr(options, name) for name in _SAVED})
    # Rule: a profile keeps those columns apart from the ignored ones, so it asks once one suggests something.
    # Test: test_a_profile_asks_again_once_a_column_of_the_rest_suggests_something
    kept = changed(kept, {"rest": rest})
    return msgspec.json.format(msgspec.json.encode(kept)) + b"\n"
