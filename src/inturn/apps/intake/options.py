"""The choices that go with a file."""

from typing import Literal

import msgspec

from inturn.apps.intake.errors import BadFile


class Options(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """The flags of `apply`. The repeatable ones are mappings: `--kind Sold=departure` is
    `kinds={"Sold": "departure"}`."""

    order: Literal["credits-first", "file"] = "credits-first"
    dry_run: bool = False
    columns: dict[str, str] = {}
    kinds: dict[str, str] = {}
    type: str | None = None
    positive: str | None = None
    set: dict[str, str] = {}
    skip_invalid: bool = False
    batch: str | None = None
    amend: bool = False
    encoding: str = "utf-8"
    decimal_comma: bool | None = None
    date_format: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.order not in ("credits-first", "file"):
            raise BadFile("--order takes credits-first or file.")
        if self.type is not None and self.positive is not None:
            raise BadFile("--type and --positive each say what kind a row is. Give one of them.")
        if self.batch is not None and not (self.batch.strip() and self.batch.isprintable()):
            raise BadFile("--batch needs a name of printable characters.")


def load_options(text: bytes | str) -> Options:
    """Options from a JSON object whose members are named as the fields are."""
    try:
        return msgspec.json.decode(text, type=Options)
    except (msgspec.DecodeError, UnicodeError) as error:
        fields = ", ".join(Options.__struct_fields__)
        raise BadFile(
            f"The options cannot be read: {error}. Give a JSON object with any of {fields}."
        ) from None
