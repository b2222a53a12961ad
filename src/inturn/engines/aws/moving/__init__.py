"""A whole stack as the source or the target of a move. See `core/moving.py`."""
