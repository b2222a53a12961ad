"""Export, import, copy, seal and check a whole store, on any engine. No handler runs, so none needs an App.

Each function has an `_async` form, which runs it in a thread. Cancelling that task does not stop the work.

Example:
    from inturn.moving import copy_store

    copy_store("bank.db", "aws://bank")
"""

import asyncio
import functools
import os
from collections.abc import Callable, Coroutine
from typing import Any, ParamSpec, TypeVar

from inturn.app import App, as_text, catalog_of, mover_for
from inturn.core.errors import InvalidValue
from inturn.core.limits import checked_switch
from inturn.core.moving import Mover, Progress
from inturn.core.turns import refuse_inside_a_turn
from inturn.core.urls import shown_url
from inturn.moving import checking, copying
from inturn.moving.checking import CheckReport, Problem
from inturn.moving.copying import Transfer

__all__ = [
    "CheckReport",
    "Problem",
    "Transfer",
    "check_store",
    "check_store_async",
    "copy_store",
    "copy_store_async",
    "export_store",
    "export_store_async",
    "import_store",
    "import_store_async",
    "unseal_store",
    "unseal_store_async",
]

_P = ParamSpec("_P")
_T = TypeVar("_T")
_Place = str | os.PathLike[str]
_FILE = "an archive is named by its path"


def export_store(
    url: _Place, file: _Place, *, seal: bool = False, progress: Progress | None = None
) -> Transfer:
    """Write a whole store to an archive. A file may be in use meanwhile; a stack must be idle or sealed.

    Args:
        url: The path of a SQLite file, `postgresql://...` or `aws://STACK`.
        file: The archive, which must not exist. It appears only once it is complete.
        seal: First make the store refuse sends and turns, until `unseal_store`.
        progress: Called as `progress(step, done, total)`. `total` is None while it is not known.

    Returns:
        What the archive holds.

    Raises:
        InvalidValue: There is no such store, or `file` exists.
        StoreError: The store is in use, is damaged, or cannot be read.
    """
    return copying.export(
        _existing(url), as_text(file, _FILE), checked_switch("seal", seal), progress or _silent
    )


def import_store(
    url: _Place, file: _Place, *, unseal: bool = False, progress: Progress | None = None
) -> Transfer:
    """Fill an empty store from an archive, and leave it sealed. If it is interrupted, call it again.

    Args:
        url: The path of a SQLite file or `postgresql://...`, made if it is missing, or a newly deployed `aws://STACK`.
        file: An archive from `export_store`.
        unseal: Let it take messages and turns, since the archive's own store is stopped for good. A stack needs this.
        progress: As for `export_store`.

    Returns:
        What the archive holds.

    Raises:
        InvalidValue: The archive is cut, changed or from a newer release, or a stack lacks `unseal`.
            Nothing was written.
        StoreError: The store is not empty, is in use, or cannot be written.
        OSError: The archive cannot be read.
    """
    unseal = checked_switch("unseal", unseal)
    return copying.import_(_mover(url), as_text(file, _FILE), progress or _silent, unseal=unseal)


def copy_store(source: _Place, target: _Place, *, progress: Progress | None = None) -> Transfer:
    """Seal a store, and copy it into an empty one. If it is interrupted, call it again.

    Args:
        source: The path of a SQLite file, `postgresql://...` or `aws://STACK`. It stays sealed.
        target: As for `import_store`. It is left open.
        progress: As for `export_store`.

    Returns:
        What was copied.

    Raises:
        InvalidValue: There is no such source, or it is the target.
        StoreError: The source is in use, is a sealed backup or was copied elsewhere, or the target is not empty.
    """
    return copying.copy(_existing(source), _mover(target), progress or _silent)


def unseal_store(url: _Place) -> bool:
    """Let a sealed store or a backup take messages and turns. Do so only if no other copy of it is in use.

    Args:
        url: The path of a SQLite file, `postgresql://...` or `aws://STACK`.

    Returns:
        Whether it was sealed.

    Raises:
        InvalidValue: There is no such store.
        StoreError: An import into it has not finished, or it is a table that was restored to the middle of a commit.
    """
    return copying.unseal(_existing(url), _silent)


def check_store(
    url: _Place, *, app: App | None = None, repair: bool = False, progress: Progress | None = None
) -> CheckReport:
    """Compare a store's states, receipts and timers.

    Args:
        url: The path of a SQLite file, `postgresql://...` or `aws://STACK`.
        app: Code that is to run the store. Every state and waiting message is loaded with it, and every run of a
            workflow that is under way is replayed, with no effect. Each that would stop is a problem.
        repair: Send again, in turn order, whatever a turn sent that never arrived.
        progress: As for `export_store`.

    Returns:
        The problems, each with its key.

    Raises:
        InvalidValue: There is no such store.
        StoreError: `repair` was asked of a store that is sealed, or of a stack whose mailbox is not empty.
    """
    catalog = None if app is None else catalog_of(app)
    return checking.check(_existing(url), checked_switch("repair", repair), progress or _silent, catalog)


def _mover(url: _Place) -> Mover:
    refuse_inside_a_turn()
    return mover_for(as_text(url))


def _existing(url: _Place) -> Mover:
    if not (mover := _mover(url)).exists():
        raise InvalidValue(f"there is no store at {shown_url(os.fspath(url))}")
    return mover


def _silent(step: str, done: int, total: int | None) -> None:
    return None


def _in_a_thread(function: Callable[_P, _T]) -> Callable[_P, Coroutine[Any, Any, _T]]:
    @functools.wraps(function)
    async def call(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        return await asyncio.to_thread(function, *args, **kwargs)

    call.__name__ = call.__qualname__ = f"{function.__name__}_async"
    return call


check_store_async = _in_a_thread(check_store)
copy_store_async = _in_a_thread(copy_store)
export_store_async = _in_a_thread(export_store)
import_store_async = _in_a_thread(import_store)
unseal_store_async = _in_a_thread(unseal_store)
