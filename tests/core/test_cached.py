import threading

from inturn.toolkit import cached


class Reader:
    def __init__(self, read):
        self.read = read

    @cached
    def value(self):
        return self.read()


def test_a_value_is_read_once_and_a_slow_read_stops_no_other_object():
    quick, seen = Reader([2, 1].pop), []

    def read_slowly():
        other = threading.Thread(target=lambda: seen.append(quick.value))
        other.start()
        other.join(30)
        return [*seen]

    assert Reader(read_slowly).value == [1]
    assert quick.value == 1
