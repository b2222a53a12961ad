"""The HTTP API and the inspector of any App, as one ASGI app. Needs the [web] extra.

`api/` has the documented routes, `inspector/` the pages and what they read, and `serving/` the checks of callers
and the two ways to serve. An actor class brings routes and pages of its own with an `Extension`.
"""

from inturn.toolkit import require_extra

require_extra("web", "starlette", "prometheus_client")

from inturn.web.app import create_app  # noqa: E402
from inturn.web.exchange import Exchange, NoQuery, Route  # noqa: E402
from inturn.web.extension import Extension, Filter  # noqa: E402

__all__ = ["Exchange", "Extension", "Filter", "NoQuery", "Route", "create_app"]
