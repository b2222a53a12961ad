"""Which kinds of file an app can apply: those of the ledger, of the stock, or both."""

from collections.abc import Iterable

from inturn import Actor
from inturn.apps.intake import ACTORS
from inturn.apps.intake.vocabulary import Vocabulary
from inturn.apps.keeping.keeper import Keeper
from inturn.apps.ledger import LEDGER
from inturn.apps.ledger.accounts import Account
from inturn.apps.stock import STOCK
from inturn.apps.stock.products import Product
from inturn.toolkit import stored_name

KEEPERS: dict[str, type[Keeper]] = {LEDGER.name: Account, STOCK.name: Product}


def file_vocabularies(actors: Iterable[type[Actor]]) -> dict[str, Vocabulary]:
    """By name, the vocabularies whose files an app with these actors can apply."""
    present = set(actors)
    keepers = {stored_name(actor) for actor in present if issubclass(actor, Keeper)}  # subclasses count too
    return {
        vocabulary.name: vocabulary
        for vocabulary in (LEDGER, STOCK)
        if stored_name(KEEPERS[vocabulary.name]) in keepers and present >= {*ACTORS}
    }
