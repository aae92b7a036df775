"""The TorchServe handler. It uses no envelope: the stock ones drop requests from a batch."""

import json
import os
from http import HTTPStatus
from pathlib import Path
from typing import Any

from textcnn.errors import TextCNNError
from textcnn.http.protocol import BINARY_HEADER
from textcnn.inference.classifier import Classifier
from textcnn.traffic.writing import LogSettings
from textcnn_serving import metrics
from textcnn_serving.core import Call, Core, Reply
from textcnn_serving.options import MODEL_FILE
from textcnn_serving.served import Served

# As JSON, for each name: its `log`, which is `LogSettings`, and the `registry` to follow
MODELS_VARIABLE = "TEXTCNN_MODELS"


class Handler:
    def __init__(self) -> None:
        self._served: Served | None = None
        self._fault = "The model is not loaded."

    def handle(self, rows: list[dict[str, Any]] | None, context: Any) -> list[bytes] | None:
        """TorchServe calls this with None to load the model, and then with each batch."""
        if rows is None:
            self._load(context)
            return None
        headers = [
            {name.lower(): value for name, value in context.get_all_request_header(at).items()}
            for at in range(len(rows))
        ]
        replies = self._replies(rows, headers)
        for at, reply in enumerate(replies):
            is_page = reply.status == 200 and headers[at].get("url_path") == "metrics"
            context.set_response_content_type(
                at, metrics.CONTENT_TYPE if is_page else "application/json"
            )
            # The standard phrase: one that is not ASCII hangs the worker.
            context.set_response_status(reply.status, HTTPStatus(reply.status).phrase, at)
        return [reply.body for reply in replies]

    def _load(self, context: Any) -> None:
        stated = json.loads(os.environ.get(MODELS_VARIABLE, "{}")).get(context.model_name, {})
        log = LogSettings(**stated["log"]) if stated.get("log") else None
        try:
            classifier = Classifier.load(Path(context.system_properties["model_dir"]) / MODEL_FILE)
            core = Core(classifier, context.model_name, log)
            self._served = Served(core, stated.get("registry"))
        except TextCNNError as error:
            # Raising would restart the worker for ever. The readiness probe gives the cause.
            self._fault = str(error)

    def _replies(self, rows: list[dict[str, Any]], headers: list[dict[str, str]]) -> list[Reply]:
        if self._served is None:
            return [Reply(503, json.dumps({"error": self._fault}).encode())] * len(rows)
        core = self._served.core
        pages = {
            "ready": lambda: json.dumps({"ready": True, "model_version": core.version}).encode(),
            "metrics": lambda: metrics.page(core.metrics),
        }
        calls = [
            Call(_body(row), sent.get("explain") == "True", sent.get(BINARY_HEADER))
            for row, sent in zip(rows, headers, strict=True)
            if sent.get("url_path") not in pages
        ]
        answers, paths = iter(core.answer(calls)), (sent.get("url_path", "") for sent in headers)
        return [Reply(200, pages[path]()) if path in pages else next(answers) for path in paths]


def _body(row: dict[str, Any]) -> bytes:
    """Bytes under our configuration; under TorchServe's default, text or parsed JSON."""
    body = row.get("body", row.get("data", b""))
    if isinstance(body, bytes | bytearray):
        return bytes(body)
    return body.encode() if isinstance(body, str) else json.dumps(body).encode()
