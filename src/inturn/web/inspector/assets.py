"""The inspector's files.

Their media types are fixed here. Python would take them from the system, and on Windows the registry often calls
a `.js` file `text/plain`, which a browser refuses to run as a module.
"""

from collections.abc import Iterable
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from inturn.web.extension import Extension

_FOLDER = Path(__file__).with_name("static")
_MEDIA_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}


def routes(extensions: Iterable[Extension]) -> list[BaseRoute]:
    folders = [extension.pages for extension in extensions if extension.pages]
    return [
        Route("/", _page),
        *(Mount(f"/static/{name}", _Assets(directory=folder)) for name, folder in folders),
        Mount("/static", _Assets(directory=_FOLDER)),
    ]


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        if isinstance(response, FileResponse) and (media_type := _MEDIA_TYPES.get(Path(path).suffix)):
            response.headers["content-type"] = media_type
        return response


async def _page(request: Request) -> Response:
    return FileResponse(_FOLDER / "index.html", media_type=_MEDIA_TYPES[".html"])
