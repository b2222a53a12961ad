"""The rules that hold on every engine. Nothing in this package does I/O."""
