"""The `Added` marker, for an argument or a state field that older code must not ignore."""

from typing import Annotated, Any, get_origin


class Added:
    """Marks a handler's argument or an actor's field that older code must not ignore.

    Write it as `Annotated[T, Added]`, with a default. While the value equals its default, code from before
    the addition can go on taking turns. With any other value, such code takes no turn: the message waits
    for code that has the argument or the field.

    The default must mean "as it was before". That of an argument must not change, because a waiting message
    does not hold it.

    Example:
        >>> class Wallet(Actor):
        ...     balance: Decimal = Decimal(0)
        ...     frozen: Annotated[bool, Added] = False
        ...
        ...     @handler
        ...     def pay(self, amount: Decimal, currency: Annotated[str, Added] = "USD") -> None: ...
    """


def is_added(annotation: Any) -> bool:
    """Whether the whole of `annotation` is marked `Added`."""
    return get_origin(annotation) is Annotated and any(
        extra is Added or isinstance(extra, Added) for extra in annotation.__metadata__
    )
