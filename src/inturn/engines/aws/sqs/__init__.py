"""The queues: what travels through them, and how it is sent and received."""
