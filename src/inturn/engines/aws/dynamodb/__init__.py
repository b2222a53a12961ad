"""The table: its items, and how they are read and written."""
