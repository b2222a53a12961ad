"""Values and their annotations. `core/codec.py` is the way in, and has the rule.

An annotation is read once (`annotations.py`) into a tree of shapes (`shapes.py`). A shape reads a value from
JSON. It also converts a value of another type, or says why that would lose something.
"""
