"""Two things that Windows does differently, imitated here."""

import mimetypes
import threading
from pathlib import Path

import inturn.web
from inturn.apps import app
from inturn.engines.aws.world import World
from inturn.testing import Sandbox
from tests.web.serving import serving


def test_the_worker_never_waits_for_a_thread_so_long_that_ctrl_c_goes_unnoticed(monkeypatch):
    waits, may_end = [], threading.Event()

    def join(thread, seconds=None, real=threading.Thread.join):
        waits.append(seconds)
        may_end.set()
        real(thread, seconds)

    monkeypatch.setattr(threading.Thread, "join", join)
    assert World().map_concurrently(may_end.wait, [60, 60]) == [True, True]
    assert waits
    assert all(seconds is not None and seconds < 1 for seconds in waits)


def test_the_inspectors_media_types_do_not_come_from_the_registry(monkeypatch):
    mimetypes.init()
    files = list(Path(inturn.__file__).parent.glob("**/static/*"))
    for file in files:
        monkeypatch.setitem(mimetypes.types_map, file.suffix, "text/plain")
    with Sandbox(app) as system, serving(inturn.web.create_app(system)) as client:
        # web/inspector/static/NAME is at /static/NAME, and apps/APP/web/static/NAME at /static/APP/NAME.
        paths = ["/", *(f"/static/{file.parts[-4]}/{file.name}".replace("/web/", "/") for file in files)]
        types = {path: client.get(path).raise_for_status().headers["content-type"] for path in paths}
    assert types["/static/main.js"] == "text/javascript; charset=utf-8"
    assert [path for path, type in types.items() if "text/plain" in type] == []
