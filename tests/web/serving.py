import threading
from contextlib import contextmanager

import httpx

from inturn.web.serving import server


@contextmanager
def serving(asgi):
    """A client of `asgi`, which a real server serves on a free loopback port."""
    with server.listen("127.0.0.1", 0) as listener:
        url, uvicorn = server.url_of(listener), server.server_for(asgi)
        thread = threading.Thread(target=uvicorn.run, args=([listener],))
        thread.start()
        try:
            with connect(url) as client:
                yield client
        finally:
            uvicorn.should_exit = True
            thread.join()


def connect(url):
    # Plain HTTP on loopback needs no proxy, and loading certificates for each client is slow.
    return httpx.Client(base_url=url, timeout=90, trust_env=False, verify=False)


def pages(client, url, **query):
    """The items of each page in turn."""
    while True:
        page = client.get(url, params=query).raise_for_status().json()
        yield page["items"]
        if page["next"] is None:
            return
        query["after"] = page["next"]
