"""The HTTP API and the inspector, as one ASGI app. Needs the [web] extra."""

from inturn.app import require_extra

require_extra("web", "starlette")

from inturn.web.app import create_app  # noqa: E402

__all__ = ["create_app"]
