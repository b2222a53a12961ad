"""The sizes and times that bound the engine's work. They are read at each use, so a test can make them tiny."""

from inturn.core.records import SECOND

# The length of a cycle, on the store's clock. See `Runner._has_time`.
TIME_SLICE = SECOND // 50
# Turns are quick if they take no more than the first, and the second for each.
SLOW_TIME, TIME_PER_TURN = SECOND // 20, SECOND // 2000
LONGEST_STORED, LONGEST_NEW = SECOND // 4, 5 * SECOND
# What it takes to put a message in the mailbox and to read it again. Ending a cycle sooner would gain nothing.
TIME_PER_NEW_MESSAGE = SECOND // 40_000
# On a busy machine a slice may pass with no turn at all. So nobody's waiting ends it before this many.
FEWEST_TURNS = 16

# The size of a cycle. A turn counts as its JSON plus BYTES_PER_TURN, so a cycle has at most about 100,000 turns.
CYCLE_BYTES, BYTES_PER_TURN = 64 * 1024 * 1024, 640
MESSAGES_PER_CYCLE = 50_000  # from callers
TIMERS_PER_CYCLE = 1000  # of each type
MESSAGES_PER_QUEUE = 1024  # so few that their objects stay in the processor's cache

# Reading and writing.
ROWS_PER_STATEMENT = 1024
BYTES_PER_STATEMENT = 1024 * 1024  # SQLite keeps a copy of a statement's last values
PAGE_BYTES = 16 * 1024 * 1024
MAILBOX_ROWS_PER_READ = 20_000
# How many messages an actor reads at a time as it catches up. It starts small, since it may soon wait again.
FIRST_PAGE, PAGE_GROWTH, LARGEST_PAGE = 4, 4, 1024
MESSAGES_PER_ROUND = 2048  # in equal shares for the actors that are ready

# Memory.
CACHED_ACTORS, CACHED_BYTES = 100_000, 64 * 1024 * 1024
LONGEST_LINE = 100_000  # while so many actors are ready, further ones stay unnoticed in the file

# After a crash, turns have their start recorded, which costs a commit each: as many turns as messages wait, up to
# the first number, plus the second for what those send. If the message that kills the process comes later, it is
# found after another crash or two, since the turns before it stay committed.
MOST_STARTS_AFTER_CRASH, EXTRA_STARTS_AFTER_CRASH = 10_000, 200
CYCLES_TO_FIND_A_MESSAGE = 20  # that breaks its commit, while callers wait

# The rest are real seconds.
SHORTEST_POLL, LONGEST_POLL = 0.001, 0.05
WATCHER_POLLS = 0.003, 0.05  # the shortest and the longest. They find what no commit told of
# A process with callers who wait tells the runners at intervals of the first, and they remember it for the second.
LISTEN_EVERY, LISTEN_FOR = 0.25, 5.0
TAKEOVER_EVERY, UNKNOWN_TYPES_EVERY, RETRY_AFTER_ERROR = 0.25, 60.0, 0.5
CHECKPOINT_AFTER = 1.0  # with no commit
LONG_CYCLE, PAUSE_AFTER_LONG_CYCLE = 0.02, 0.002

BUSY_WAIT = 300  # for a locked file
LOCK_WAIT = 1.0  # the same, for a store that is opening or is past its deadline for closing
# A process that finds the file locked tells the runners after the first time, and then at intervals of the second.
ASK_FOR_LOCK_AFTER, ASK_FOR_LOCK_EVERY = 0.005, 0.05
WAIT_FOR_OTHERS = 2.0  # to close a file that has changed, or that must be migrated

# Closing. See `Loop._deadline`.
FINISH_WITHIN = 5.0
WAIT_FOR_JOBS, WAIT_FOR_LATE_JOBS = 5.0, 55.0
CLEAN_UP = 3.0  # after the deadline, for async handlers that are cancelled and for the last commit
