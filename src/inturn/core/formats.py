"""The number of the stored format, on every file, table item, pack, archive and stack.

Only this format is written. Each format adds to the one before it, so a table item, a pack or an archive with a
lower number is read as it is. One with a higher number is refused, because this code would drop what it does not know.
"""

FORMAT = 3

NEWEST = 2


def needs_upgrade(what: str) -> str:
    """What to say when a file is still format 1. That is so only while another process has it open."""
    return (
        f"{what} needs format {NEWEST} of the store, and this file is still format 1. Stop every other process "
        "that has it open, then open it again, which upgrades it"
    )
