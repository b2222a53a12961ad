"""The OpenAPI document: an operation for each public handler, from its annotations, and the other routes."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

import msgspec

from inturn.toolkit import ActorSpec, HandlerSpec, Schemas
from inturn.web.api import shapes
from inturn.web.exchange import Route
from inturn.web.responses import PROBLEM_JSON

JsonObject = dict[str, Any]

_REPLAYED = {"replayed": {"type": "boolean", "description": "True if this is an earlier message's outcome."}}
_TEXT = {"type": "string", "minLength": 1}
_EVENT = {
    "type": "object",
    "properties": {"data": {"type": "string", "contentMediaType": "application/json"}},
}
_KEY = {
    "name": "key",
    "in": "path",
    "required": True,
    "schema": _TEXT,
    "description": "Any text, percent-encoded.",
}
_CALL_HEADERS = [
    {
        "name": "Idempotency-Key",
        "in": "header",
        "schema": _TEXT,
        "description": "The message's id. The same id and arguments give the first outcome again.",
    },
    {
        "name": "Prefer",
        "in": "header",
        "schema": {"type": "string"},
        "description": "`respond-async` for a ticket at once, or `wait=SECONDS`.",
    },
]
_MEANINGS = {
    202: "Stored, and not run yet",
    400: "A bad key, id, query or argument",
    401: "The token is missing or wrong",
    403: "Another site, host or address",
    409: "The id belongs to another message, or the operation is not allowed",
    413: "Past a limit",
    422: "The handler refused",
    500: "The message is a dead letter",
    501: "A Lambda function cannot stream",
    503: "The store cannot be reached",
    504: "The wait ran out, and the operation may still take effect",
}


def public_handlers(actor: ActorSpec) -> list[HandlerSpec]:
    return [spec for name, spec in actor.handlers.items() if spec.options.public and name == spec.name]


def document(
    actors: Mapping[str, ActorSpec], routes: Sequence[Route], *, root: str, has_token: bool
) -> JsonObject:
    handlers = [(actor.name, spec) for actor in actors.values() for spec in public_handlers(actor)]
    schemas = Schemas()

    def problems(statuses: Iterable[int]) -> JsonObject:
        every = (*statuses, 400, 403, 404, 413, 503)
        return {
            str(status): _response(status, schemas.of_type(shapes.Problem), PROBLEM_JSON) for status in every
        }

    paths: JsonObject = {}
    for type, spec in handlers:
        members = {"reply": schemas.of(spec.reply.shape, "serialization"), "id": _TEXT, "ticket": _TEXT}
        paths[f"/actors/{type}/{{key}}/{spec.name}"] = {
            "post": _heading(spec.title, type, spec.function)
            | {
                "parameters": [_KEY, *_CALL_HEADERS],
                "requestBody": {
                    "required": len(spec.args.defaults) < len(spec.args.codecs),
                    "content": {"application/json": {"schema": schemas.of_arguments(spec.args)}},
                },
                "responses": {
                    "200": _response(
                        200, {"type": "object", "properties": members | _REPLAYED, "required": [*members]}
                    ),
                    "202": _response(202, schemas.of_type(shapes.Accepted)),
                }
                | problems((401, 409, 422, 500)),
            }
        }
    for route in (each for each in routes if each.answers):
        responses = {
            str(status): _response(
                status, schemas.of_type(answer), "text/plain" if answer is str else "application/json"
            )
            for status, answer in route.answers.items()
        }
        if route.answers.get(200, str) is None:  # it has no JSON
            responses["200"]["content"].clear()
        for media_type in route.media_types:
            responses["200"]["content"][media_type] = {
                "schema": _EVENT if "event" in media_type else {"type": "string"}
            }
        errors = [401] * route.needs_token + [409] * (route.method == "POST") + [*route.problems]
        paths[route.path] = {
            route.method.lower(): _heading(route.endpoint.__name__, "inturn", route.endpoint)
            | {"parameters": _parameters(route, actors), "responses": responses | problems(errors)}
            | ({} if route.needs_token else {"security": []})
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "inturn", "version": version("inturn")},
        "servers": [{"url": root or "/"}],
        "security": [{"token": []}] if has_token else [],
        "paths": paths,
        "components": {
            "schemas": schemas.components(),
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _heading(name: str, tag: str, function: Any) -> JsonObject:
    return {
        "operationId": name,
        "tags": [tag],
        "summary": name,
        "description": inspect.getdoc(function) or "",
    }


def _response(status: int, schema: JsonObject, media_type: str = "application/json") -> JsonObject:
    meaning = _MEANINGS.get(status, HTTPStatus(status).phrase)
    return {"description": meaning, "content": {media_type: {"schema": schema}}}


def _parameters(route: Route, actors: Mapping[str, ActorSpec]) -> list[JsonObject]:
    parameters: list[JsonObject] = []
    if "{type}" in route.path:
        names = {"type": "string", "enum": list(actors)}
        parameters.append({"name": "type", "in": "path", "required": True, "schema": names})
    if "{key}" in route.path:
        parameters.append(_KEY)
    (query,) = msgspec.json.schema_components([route.query])[1].values()
    for name, schema in query["properties"].items():
        parameters.append(
            {"name": name, "in": "query", "required": name in query["required"], "schema": schema}
        )
    return parameters
