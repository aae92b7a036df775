"""The little that the collector and the dashboard need of a web framework."""

from collections.abc import Awaitable, Callable, Mapping, MutableMapping
from typing import Any

Scope = MutableMapping[str, Any]
App = Callable[[Scope, Any, Any], Awaitable[None]]
PROBE = "/healthz"  # the path that answers without a key
HTML = "text/html; charset=utf-8"
JSON = "application/json"
PROMETHEUS = "text/plain; version=0.0.4; charset=utf-8"


def headers_of(scope: Scope) -> dict[str, str]:
    """Their names are in lower case."""
    return {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}


async def reply(
    send: Any, status: int, kind: str, body: bytes, headers: Mapping[str, str] | None = None
) -> None:
    pairs = {"content-type": kind, **(headers or {})}.items()
    encoded = [(name.encode(), value.encode()) for name, value in pairs]
    await send({"type": "http.response.start", "status": status, "headers": encoded})
    await send({"type": "http.response.body", "body": body})
