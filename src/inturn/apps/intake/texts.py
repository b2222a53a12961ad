"""A million short strings in little memory."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise


class Texts:
    """A list of text that only grows. An item takes 8 bytes beside its own, where a `str` takes about 65."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.bounds = array("q", [0])

    def extend(self, texts: Iterable[str]) -> None:
        encoded = [text.encode("utf-8", "backslashreplace") for text in texts]
        self.bounds.extend(accumulate(map(len, encoded), initial=self.bounds.pop()))
        self.data += b"".join(encoded)

    def __getitem__(self, index: int) -> str:
        return self.data[self.bounds[index] : self.bounds[index + 1]].decode()

    def __iter__(self) -> Iterator[str]:
        data = self.data
        return (data[start:end].decode() for start, end in pairwise(self.bounds))
