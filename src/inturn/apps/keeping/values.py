"""The amounts, keys, names and times that ledger and stock take. Each check raises InvalidValue, saying why."""

import datetime as dt
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import lru_cache, reduce
from typing import Annotated, TypeVar

from inturn import Added, InvalidValue, Refused
from inturn.apps.exact import EXACT, MOST_DIGITS

MOST_KEY_BYTES = 512
MOST_NAME_BYTES = 128
MOST_MEMO_BYTES = 1000
LONGEST_WAIT = dt.timedelta(days=3650)
# How far after today a product's dates may be. A day allows for time zones, and half a year for what is planned.
# With a whole year, a recent day typed with the wrong year would pass, and then refuse every dated count.
COUNT_AHEAD = dt.timedelta(days=1)
MOVEMENT_AHEAD = dt.timedelta(days=183)

ZERO = Decimal(0)

Duration = dt.timedelta | float
Memo = Annotated[str, Added]
Flag = Annotated[bool, Added]

T = TypeVar("T")
R = TypeVar("R")

add = EXACT.add
subtract = EXACT.subtract


def add_up(amounts: Iterable[Decimal]) -> Decimal:
    return reduce(add, amounts, ZERO)


def check_amount(amount: Decimal) -> None:
    """Accept zero or more, in at most 80 digits when written out."""
    text = str(amount)
    if "0" <= text < ":" and len(text) <= MOST_DIGITS and "E" not in text:
        return  # the fast path: it starts with a digit and has no exponent
    if not amount.is_finite():
        raise InvalidValue("it is not a number")
    if amount < 0:
        raise InvalidValue("it is negative")
    if max(amount.adjusted() + 1, 0) + max(-int(amount.as_tuple().exponent), 0) > MOST_DIGITS:
        raise InvalidValue(f"it has more than {MOST_DIGITS} digits")


def places(amount: Decimal) -> int:
    """How many digits an amount needs after the point: 1 for 2.50, and 0 for 3.00."""
    return max(-int(EXACT.normalize(amount).as_tuple().exponent), 0)


def check_memo(memo: str) -> None:
    if (size := len(memo.encode(errors="replace"))) > MOST_MEMO_BYTES:
        raise InvalidValue(f"the limit on a memo is {MOST_MEMO_BYTES:,} bytes, and this is {size:,}")


def check_name(name: str) -> None:
    """Accept the name of a hold, an order or a transaction."""
    if not (name and name.isprintable() and len(name.encode()) <= MOST_NAME_BYTES):
        raise InvalidValue(f"a name is 1 to {MOST_NAME_BYTES} bytes of printable text")


def as_duration(wait: Duration) -> dt.timedelta:
    seconds = wait.total_seconds() if isinstance(wait, dt.timedelta) else wait
    if not 0 < seconds <= LONGEST_WAIT.total_seconds():
        raise InvalidValue(f"it must be above zero and at most {LONGEST_WAIT.days} days")
    return dt.timedelta(seconds=seconds)


def or_refuse(code: str, check: Callable[[T], R], value: T, **details: object) -> R:
    """Run one of these checks in a turn, where bad input must be a refusal and not a failure."""
    try:
        return check(value)
    except InvalidValue as error:
        raise Refused(code, **details, why=str(error)) from None


def make_key(holder: str, qualifier: str = "") -> str:
    """`holder`, or `holder|qualifier`. A key is split at its last `|`, so only the qualifier is escaped."""
    holder, qualifier = holder.strip(), qualifier.strip()
    if not holder:
        raise InvalidValue("it is empty")
    key = holder
    if qualifier or "|" in holder:
        key += "|" + qualifier.replace("%", "%25").replace("|", "%7C")
    try:
        size = len(key.encode())
    except UnicodeEncodeError:
        raise InvalidValue("it is not valid Unicode") from None
    if size > MOST_KEY_BYTES:
        raise InvalidValue(f"the limit on a key is {MOST_KEY_BYTES} bytes, and this is {size:,}")
    return key


@lru_cache(maxsize=16_384)
def split_key(key: str) -> tuple[str, str]:
    """The holder and the qualifier. Each pair has one key, and any other spelling is refused."""
    holder, bar, qualifier = key.rpartition("|")
    parts = (holder, qualifier.replace("%7C", "|").replace("%25", "%")) if bar else (key, "")
    if make_key(*parts) != key:
        raise InvalidValue("it has outer spaces, or a stray | or %")
    return parts


def named_by(key: str) -> tuple[str, str]:
    """Like `split_key`, for any key that was read. An invalid one has had only refusals, and must not stop a `find`."""
    try:
        return split_key(key)
    except InvalidValue:
        return key, ""
