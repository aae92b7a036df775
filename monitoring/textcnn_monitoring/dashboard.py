"""The dashboard's read-only server: our first page and metrics, and Evidently's UI behind them."""

import asyncio
import re
import socket
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import uvicorn

from textcnn.errors import TextCNNError
from textcnn_monitoring import overview
from textcnn_monitoring.evidently_ui import EvidentlyUi
from textcnn_monitoring.history import History, project_id
from textcnn_monitoring.periods import Calendar
from textcnn_monitoring.status import metrics_page

# The one POST that only reads: Evidently's UI sends its panels' queries this way.
_QUERY = re.compile(r"/api/v2/snapshots/[0-9a-f-]+/data_series_batch")
_POLICY = (
    b"content-security-policy",
    b"default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:",
)


class Dashboard:
    """An ASGI app. `project` is the one that the first page shows."""

    def __init__(self, workspace: Path, project: str) -> None:
        if not workspace.is_dir():
            raise TextCNNError(
                f"There is no workspace at {workspace}. Check --workspace, or make one first: "
                "textcnn drift MODEL TRAFFIC"
            )
        self._workspace, self._project = workspace, str(project_id(project))
        self.evidently = EvidentlyUi(workspace)

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        async def reply(status: int, kind: bytes, body: bytes) -> None:
            headers = [(b"content-type", kind + b"; charset=utf-8"), _POLICY]
            await send({"type": "http.response.start", "status": status, "headers": headers})
            await send({"type": "http.response.body", "body": body})

        async def send_with_policy(message: dict[str, Any]) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], _POLICY]
            await send(message)

        method, path = scope.get("method"), scope["path"]
        if not (method in ("GET", "HEAD") or (method == "POST" and _QUERY.fullmatch(path))):
            await reply(403, b"text/plain", b"This dashboard is read-only.")
        elif path == "/":
            query = dict(parse_qsl(scope["query_string"].decode("latin-1")))
            await reply(200, b"text/html", await asyncio.to_thread(self._first_page, query))
        elif path == "/metrics":
            page = await asyncio.to_thread(lambda: metrics_page(self._histories()))
            await reply(200, b"text/plain; version=0.0.4", page)
        else:
            app = await asyncio.to_thread(self.evidently.app)
            await app(scope, receive, send_with_policy)

    def _histories(self) -> list[History]:
        return [History(path.parent) for path in sorted(self._workspace.glob("*/metadata.json"))]

    def _first_page(self, query: dict[str, str]) -> bytes:
        histories, wanted = self._histories(), query.get("project", self._project)
        history = next(
            (x for x in histories if x.folder.name == wanted), next(iter(histories), None)
        )
        period: Any = query.get("by") or None
        calendar = Calendar(period, query["zone"]) if "zone" in query else None
        return overview.render(histories, history, calendar).encode("utf-8", "replace")


def run(dashboard: Dashboard, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    config = uvicorn.Config(dashboard, log_level="warning", lifespan="off", ws="none")
    on_ready()
    threading.Thread(target=dashboard.evidently.app, daemon=True).start()
    try:
        uvicorn.Server(config).run([listener])
    finally:
        dashboard.evidently.close()
