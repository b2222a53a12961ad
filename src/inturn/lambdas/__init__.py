"""The entry points of a stack's Lambda functions."""
