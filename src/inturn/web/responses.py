"""JSON answers, and errors as problem+json (RFC 9457)."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import Response

from inturn import DeadLettered, IdConflict, InturnError, InvalidValue, LimitExceeded, Refused
from inturn.toolkit import encode

PROBLEM_JSON = "application/problem+json"

# The first class that fits decides. The last row is trouble with the store, which the caller may outwait.
_STATUSES: tuple[tuple[type[InturnError], int], ...] = (
    (Refused, 422),
    (IdConflict, 409),
    (LimitExceeded, 413),
    (InvalidValue, 400),
    (DeadLettered, 500),
    (InturnError, 503),
)


def json_response(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(encode(value), status, headers, "application/json")


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None, **members: Any) -> Response:
    detail = detail.encode(errors="backslashreplace").decode()
    body = {"title": HTTPStatus(status).phrase, "status": status, "detail": detail, **members}
    return Response(encode(body), status, headers, PROBLEM_JSON)


def problem_of(error: Exception, **members: Any) -> Response:
    if isinstance(error, HTTPException):
        return problem(error.status_code, error.detail, error.headers)
    if isinstance(error, Refused):
        members |= {"code": error.code, "details": error.details}
    for kind, status in _STATUSES:
        if isinstance(error, kind):
            return problem(status, str(error), **members)
    return problem(500, "the server failed; its log has the traceback")
