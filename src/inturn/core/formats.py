"""The number of the stored format, on every file, table item, pack, archive and stack.

Only this format is written. Each format adds to the one before it, so a table item, a pack or an archive with a
lower number is read as it is. One with a higher number is refused, because this code would drop what it does not know.
"""

FORMAT = 3
