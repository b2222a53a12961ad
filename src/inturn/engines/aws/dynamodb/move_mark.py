"""A stack's place in a move: sealed, half imported, or neither. It is an item of the table."""

import msgspec

from inturn.core.codec import encode
from inturn.core.moving import Mark
from inturn.engines.aws.dynamodb.items import Key, new_item
from inturn.engines.aws.dynamodb.table import Table, put

KEY = Key("store", "move")


def read(table: Table) -> Mark:
    found = table.read([KEY])
    return msgspec.json.decode(found[KEY]["mark"]["S"], type=Mark) if found else Mark()


def write(table: Table, mark: Mark) -> Mark:
    table.commit([put(new_item(KEY, mark=encode(mark).decode()))])
    return mark
