"""Evidently's web UI, read-only, and reloaded when the workspace changes."""

import asyncio
import contextlib
import io
import re
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

import uvicorn

from textcnn_monitoring.quiet_evidently import load_evidently

# The one POST that only reads: the UI sends its panels' queries this way.
_QUERY = re.compile(r"/api/v2/snapshots/[0-9a-f-]+/data_series_batch")
_POLICY = b"default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"


class Dashboard:
    """An ASGI app. Evidently's file watcher misses renames, and anything on a network volume."""

    def __init__(self, workspace: Path) -> None:
        workspace.mkdir(parents=True, exist_ok=True)
        self._workspace, self._lock = workspace, asyncio.Lock()
        self._stamp, self._app = self._look(), self._build()

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        reads = scope.get("method") in ("GET", "HEAD")
        if not (reads or (scope.get("method") == "POST" and _QUERY.fullmatch(scope["path"]))):
            await send({"type": "http.response.start", "status": 403, "headers": []})
            await send({"type": "http.response.body", "body": b"This dashboard is read-only."})
            return
        async with self._lock:
            if scope["path"].startswith("/api/") and (stamp := self._look()) != self._stamp:
                self._stamp, self._app = stamp, await asyncio.to_thread(self._build)

        async def send_with_policy(message: dict[str, Any]) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"content-security-policy", _POLICY)]
            await send(message)

        await self._app(scope, receive, send_with_policy)

    def _look(self) -> set[tuple[Path, int]]:
        return {(path, path.stat().st_mtime_ns) for path in self._workspace.glob("*/**/")}

    def _build(self) -> Any:
        load_evidently()
        from evidently.ui.service.app import create_app, get_config

        config = get_config(workspace=str(self._workspace.resolve()))
        config.telemetry.enabled = config.storage.autorefresh = False
        with contextlib.redirect_stdout(io.StringIO()):  # It prints its components.
            return create_app(config)


def run(workspace: Path, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    config = uvicorn.Config(Dashboard(workspace), log_level="warning", lifespan="off", ws="none")
    on_ready()
    uvicorn.Server(config).run([listener])
