"""The doubts that `decide.py` raises, by what they are about. Nothing here reads or changes a store."""
