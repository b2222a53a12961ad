"""Following a wave, on an engine that ends one message in each pause."""

from inturn.client.waves import run_waves
from inturn.core.catalog import Catalog
from inturn.core.clock import Clock
from inturn.core.engine import WaveStart
from inturn.core.records import Envelope, ReceiptRecord
from inturn.core.watching import InlineWatcher


class OneAtATime(Clock):
    poll_seconds = (0.001, 0.05)

    def __init__(self, messages):
        self.waiting, self.ended, self.reads = list(messages), {}, 0
        self.clock, self.watcher = self, InlineWatcher(self.receipts)

    def monotonic(self):
        return 0

    def start_waves(self, waves):
        return [WaveStart([None] * len(waves[0]), [False] * len(waves[0]), settled=False)]

    def pause(self, seconds):
        message = self.waiting.pop(0)
        self.ended[message.ref] = ReceiptRecord(message, "done")

    def receipts(self, refs):
        self.reads += len(refs)
        return [self.ended.get(ref) for ref in refs]


def test_a_slow_wave_is_not_read_whole_at_every_poll():
    messages = [Envelope("Account", "a", "deposit", "{}", 0, str(number)) for number in range(1000)]
    engine = OneAtATime(messages)
    answers = list(run_waves(engine, Catalog([]), [iter(messages)], None))
    assert [(answer.id, answer.status) for answer in answers] == [(each.id, "done") for each in messages]
    assert engine.reads < 20 * len(messages)
