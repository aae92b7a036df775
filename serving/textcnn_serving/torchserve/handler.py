"""The TorchServe handler. It uses no envelope: the stock ones drop requests from a batch."""

import json
import os
from http import HTTPStatus
from pathlib import Path
from typing import Any

import orjson

from textcnn.base.sampling import SPOT_CHECK_SHARE
from textcnn.errors import TextCNNError
from textcnn.http.asgi import PROMETHEUS
from textcnn.http.keys import REFUSAL, api_key, is_authorised
from textcnn.http.protocol import BINARY_HEADER
from textcnn.inference.classifier import Classifier
from textcnn.traffic.writing import LogSettings
from textcnn.workflows.feedback_requests import FeedbackReceiver, Reach
from textcnn_serving import metrics
from textcnn_serving.core import Call, Core, Reply
from textcnn_serving.options import MODEL_FILE
from textcnn_serving.served import Served

# As JSON, for each name: its `log`, `registry`, `feedback_url`, `spot_check_share` and `reach`
MODELS_VARIABLE = "TEXTCNN_MODELS"


class Handler:
    def __init__(self) -> None:
        self._served: Served | None = None
        self._feedback: FeedbackReceiver | None = None
        self._key: str | None = None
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
            context.set_response_content_type(at, PROMETHEUS if is_page else "application/json")
            # The standard phrase: one that is not ASCII hangs the worker.
            context.set_response_status(reply.status, HTTPStatus(reply.status).phrase, at)
        return [reply.body for reply in replies]

    def _load(self, context: Any) -> None:
        stated = json.loads(os.environ.get(MODELS_VARIABLE, "{}")).get(context.model_name, {})
        log = LogSettings(**stated["log"]) if stated.get("log") else None
        try:
            classifier = Classifier.load(Path(context.system_properties["model_dir"]) / MODEL_FILE)
            share = stated.get("spot_check_share", SPOT_CHECK_SHARE)
            core = Core(classifier, context.model_name, log, share)
            self._key = api_key()
            reach = Reach(**stated["reach"]) if stated else Reach("0.0.0.0")
            self._feedback = FeedbackReceiver(core.log_folder, reach, stated.get("feedback_url"))
            self._served = Served(core, stated.get("registry"))
        except TextCNNError as error:
            # Raising would restart the worker for ever. The readiness probe gives the cause.
            self._fault = str(error)

    def _replies(self, rows: list[dict[str, Any]], headers: list[dict[str, str]]) -> list[Reply]:
        if self._served is None:
            return [Reply(503, json.dumps({"error": self._fault}).encode())] * len(rows)
        core = self._served.core
        asked = list(zip(map(_body, rows), headers, strict=True))
        own = [self._own_reply(core, body, sent) for body, sent in asked]
        calls = [
            Call(body, sent.get("explain") == "True", sent.get(BINARY_HEADER))
            for (body, sent), reply in zip(asked, own, strict=True)
            if reply is None
        ]
        answers = iter(core.answer(calls))
        return [reply or next(answers) for reply in own]

    def _own_reply(self, core: Core, body: bytes, sent: dict[str, str]) -> Reply | None:
        """None for a request that is for the model."""
        path = sent.get("url_path")
        if path == "ready":
            return Reply(200, orjson.dumps({"ready": True, "model_version": core.version}))
        if not is_authorised(sent.get("authorization"), self._key):
            return Reply(401, orjson.dumps({"error": REFUSAL}))
        if path == "metrics":
            return Reply(200, metrics.page(core.metrics))
        if path == "feedback" and self._feedback:
            try:
                counts = self._feedback.receive(body, sent.get("origin"), core.classifier)
            except Exception as error:
                return core.refusal(error)
            return Reply(200, orjson.dumps(counts))
        return None


def _body(row: dict[str, Any]) -> bytes:
    """Bytes under our configuration; under TorchServe's default, text or parsed JSON."""
    body = row.get("body", row.get("data", b""))
    if isinstance(body, bytes | bytearray):
        return bytes(body)
    return body.encode() if isinstance(body, str) else json.dumps(body).encode()
