"""Reading an HTTP body within limits of size and time."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from textcnn.http.protocol import RequestError, too_large

_BODY_SECONDS = 30


async def read_body(receive: Callable[[], Awaitable[Mapping[str, Any]]], limit: int) -> bytes:
    """`receive` is ASGI's. Past `limit`, the rest is dropped, so that a refusal can be sent."""
    chunks = []
    size = 0
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            while size <= 10 * limit:
                message = await receive()
                if message["type"] != "http.request":
                    raise RequestError("The connection closed before the body arrived.")
                size += len(message["body"])
                if size <= limit:
                    chunks.append(message["body"])
                if not message.get("more_body"):
                    break
    except TimeoutError:
        raise RequestError(
            f"The body did not arrive within {_BODY_SECONDS} seconds.", 408
        ) from None
    if size > limit:
        raise too_large(limit)
    return b"".join(chunks)
