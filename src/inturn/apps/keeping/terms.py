"""The words in which accounts and products differ."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class KeeperTerms:
    """What one kind of keeper calls things in refusals, arguments and output, such as "balance" or "level".

    The words that it accepts in files are its `Vocabulary`.
    """

    holder: str
    qualifier: str
    amount: str
    total: str
    hold: str
    held: str
    captured: str
    aside: str  # the field with the sum that unfinished transactions or orders have reserved
    short: str  # the refusal when too little is available
    unit: Literal[0, 1]  # which part of a key says what is counted; a transfer cannot change it
    operations: dict[str, str]  # for each handler, the common name of its operation, which `Tally` uses

    @property
    def unit_name(self) -> str:
        return (self.holder, self.qualifier)[self.unit]

    @property
    def place_name(self) -> str:
        return (self.qualifier, self.holder)[self.unit]
