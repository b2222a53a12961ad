"""The `inturn` command. Nothing in this package is for importing."""
