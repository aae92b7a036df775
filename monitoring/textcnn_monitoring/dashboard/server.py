"""The dashboard's server. It only reads the workspace."""

import asyncio
import socket
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import uvicorn

from textcnn.errors import TextCNNError
from textcnn.http import asgi
from textcnn.http.keys import requiring_key
from textcnn_monitoring.dashboard.metrics import metrics_page
from textcnn_monitoring.dashboard.pages import not_found, page_for
from textcnn_monitoring.report import load_evidently
from textcnn_monitoring.workspace import histories_in

_TEXT = "text/plain; charset=utf-8"
_HEADERS = {"content-security-policy": "default-src 'unsafe-inline' 'unsafe-eval' data: blob:"}


class Dashboard:
    """An ASGI app."""

    def __init__(self, workspace: Path) -> None:
        if not workspace.is_dir():
            raise TextCNNError(
                f"There is no workspace at {workspace}. Check --workspace, or make one first: "
                "textcnn drift MODEL TRAFFIC"
            )
        self._workspace = workspace

    async def __call__(self, scope: asgi.Scope, receive: Any, send: Any) -> None:
        status, kind, body = await asyncio.to_thread(self._answer, scope)
        await asgi.reply(send, status, kind, body, _HEADERS)

    def _answer(self, scope: asgi.Scope) -> tuple[int, str, bytes]:
        if scope["method"] not in ("GET", "HEAD"):
            return 403, _TEXT, b"This dashboard is read-only."
        if scope["path"] == asgi.PROBE:
            return 200, _TEXT, b"ok"
        if scope["path"] == "/metrics":
            return 200, asgi.PROMETHEUS, metrics_page(histories_in(self._workspace))
        query = dict(parse_qsl(scope["query_string"].decode("latin-1")))
        wanted = query.get("lang") or asgi.headers_of(scope).get("accept-language", "")
        language = "zh" if wanted.lower().startswith("zh") else "en"
        page = scope["path"] == "/" and page_for(histories_in(self._workspace), query, language)
        return (
            200 if page else 404,
            asgi.HTML,
            (page or not_found(language)).encode("utf-8", "replace"),
        )


def run(dashboard: Dashboard, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    app = requiring_key(dashboard, asgi.PROBE)
    config = uvicorn.Config(app, interface="asgi3", log_level="warning", lifespan="off", ws="none")
    on_ready()
    threading.Thread(target=load_evidently, daemon=True).start()  # It takes seconds.
    uvicorn.Server(config).run([listener])
