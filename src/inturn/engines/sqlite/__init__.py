"""The engine that keeps everything in one SQLite file.

A message goes from `engine.py` to the thread in `loop.py`, which has `runner.py` take its turn and `commit.py`
write it. The words that these files use:

- The *log* is the table with one row per message. A *seq* is a row's number, and a *log entry* is a message
  together with its seq.
- The *mailbox* is the table of the seqs that wait for their turn.
- A *cycle* is one pass of the runner: it takes many turns and normally commits them all at once.
- An actor is *behind* when it cannot take its next message yet. Its messages then stay in the mailbox.
- A *job* is the turn of a blocking or async handler, which runs beside the cycles.
- A *recorded start* is a note, committed before a handler runs, that shows afterwards that a process died in it.
"""
