"""Which of the two applications an app holds."""

from collections.abc import Iterable

from inturn import Actor
from inturn.apps.intake import ACTORS
from inturn.apps.intake.vocabulary import Vocabulary
from inturn.apps.ledger import LEDGER, Account
from inturn.apps.stock import STOCK, Product

KEEPERS = {LEDGER.name: Account, STOCK.name: Product}


def books(actors: Iterable[type[Actor]]) -> dict[str, Vocabulary]:
    """By name, the vocabularies whose files an app with these actors can apply."""
    held = set(actors)
    return {book.name: book for book in (LEDGER, STOCK) if held >= {KEEPERS[book.name], *ACTORS}}
