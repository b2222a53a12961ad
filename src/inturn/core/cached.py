"""A property that is worked out once for each object, with no lock."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class cached(Generic[T]):
    """Use it in place of `functools.cached_property` for a value that needs the store, or a long time.

    In Python 3.11 that holds one lock for all objects of a class. So a slow read on one thread would stop the
    others, and a simulated process that crashes during the read would stop them for ever.

    Args:
        method: Works out the value. Two threads that share an object may both call it.
    """

    def __init__(self, method: Callable[[Any], T]) -> None:
        self._method, self.__doc__ = method, method.__doc__

    def __get__(self, instance: object, owner: object = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._method.__name__] = self._method(instance)
        return value
