"""The sizes and times that bound the engine's work. They are read at each use, so a test can make them tiny."""

# It is part of the stored format, since it says which lock guards a key.
SHARDS = 64

# Times are seconds. A cycle claims the messages that it can run in the first, and takes no turn after the second.
SLICE, LONGEST_CYCLE = 0.05, 0.15
FEWEST_MESSAGES, FIRST_MESSAGES, MOST_MESSAGES = 4, 64, 1000
CYCLE_BYTES = 16 * 1024 * 1024
MESSAGES_FROM_CALLERS = 20_000
# How often a cycle goes back to the server for the receivers of its sends.
ROUNDS = 4

# A worker's keys move on this long after its last sign of life, whether a transaction or a lease holds them.
LEASE = 10.0
BEAT_EVERY = 2.0
# A plain handler that takes this long goes on under a lease, so that it holds only its own key.
SLOW_TURN = 1.0
# After a crash, this many turns have their start committed first, to find a message that kills its process.
CAREFUL_TURNS = 200

SHORTEST_POLL, LONGEST_POLL = 0.002, 0.3
# A key whose job has no place is left to other workers after the first, and the second for each key ahead of it.
WAIT_FOR_PLACE, WAIT_PER_KEY = 0.1, 0.005
# How long a worker starts no job of a key, once an operator has found it busy.
WAIT_FOR_OPERATOR = 1.0

# How long a call tries to get a connection back, and the longest pause between two tries.
RECONNECT_FOR, RECONNECT_EVERY = 30.0, 0.5
READING_CONNECTIONS = 8
# How long a seal or a migration waits for open transactions.
WAIT_FOR_OTHERS = 3.0

# Closing: for what is ready to run; then for jobs, or for those that began meanwhile; then for async clean-up.
FINISH_WITHIN, WAIT_FOR_JOBS, WAIT_FOR_LATE_JOBS, CLEAN_UP = 5.0, 5.0, 55.0, 3.0
