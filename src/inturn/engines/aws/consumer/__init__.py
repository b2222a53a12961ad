"""Takes the turns of the messages that SQS delivers. Start with `groups.py`."""
