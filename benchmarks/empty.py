"""The least that a Starlette endpoint can do, on the server that `inturn serve` uses."""

from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from inturn.web.serving import server


async def nothing(request):
    return Response(b"{}", media_type="application/json")


if __name__ == "__main__":
    app = Starlette(routes=[Route("/actors/{type}/{key}/{handler}", nothing, methods=["POST"])])
    with server.listen("127.0.0.1", 0) as listener:
        print(f"Serving at {server.url_of(listener)}/", flush=True)
        server.server_for(app).run([listener])
