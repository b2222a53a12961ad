"""Runs an App's links in a stack: queues and tasks that come in, and events that go out."""
