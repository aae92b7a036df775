"""The HTTP receiver for KServe's payload logger."""

import asyncio
import json
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import uvicorn

from textcnn.base import limits
from textcnn.http.bodies import read_body
from textcnn.http.protocol import RequestError
from textcnn_monitoring.events import Joiner

_EVENT_BYTES = 4 * limits.REQUEST_BYTES  # An answer is longer than its request.


class Collector:
    """An ASGI app: POST takes an event at any path, and GET gives counts, as a health check."""

    def __init__(self, joiner: Joiner) -> None:
        self._joiner, self._thread = joiner, ThreadPoolExecutor(1)

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        if scope["type"] == "lifespan":
            await self._live(receive, send)
            return
        status, reply = 200, dict[str, Any](self._joiner.counts)
        if scope["method"] == "POST":
            headers = {
                name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]
            }
            try:
                body = await read_body(receive, _EVENT_BYTES)
                await self._in_thread(lambda: self._joiner.receive(headers, body))
                reply = {}
            except RequestError as error:
                status, reply = error.status, {"error": str(error)}
        kind = [(b"content-type", b"application/json")]
        await send({"type": "http.response.start", "status": status, "headers": kind})
        await send({"type": "http.response.body", "body": json.dumps(reply).encode()})

    async def _in_thread(self, work: Callable[[], None]) -> None:
        await asyncio.wrap_future(self._thread.submit(work))

    async def _live(self, receive: Any, send: Any) -> None:
        await receive()
        await send({"type": "lifespan.startup.complete"})
        shutdown = asyncio.ensure_future(receive())
        while not (await asyncio.wait([shutdown], timeout=1))[0]:
            await self._in_thread(self._joiner.expire)
        await self._in_thread(lambda: self._joiner.expire(everything=True))
        await send({"type": "lifespan.shutdown.complete"})


def run(joiner: Joiner, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    config = uvicorn.Config(Collector(joiner), log_level="warning", lifespan="on", ws="none")
    on_ready()
    uvicorn.Server(config).run([listener])
