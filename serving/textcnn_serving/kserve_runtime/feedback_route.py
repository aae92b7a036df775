"""`POST :feedback`, which stores true labels beside the traffic log."""

import asyncio
import ipaddress
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from fastapi import Request, Response
from fastapi.responses import JSONResponse

from textcnn.base import limits
from textcnn.errors import TextCNNError
from textcnn.http.bodies import read_body
from textcnn.http.protocol import Request as Parsed
from textcnn.http.protocol import RequestError, parse_request
from textcnn.inference.classifier import Classifier
from textcnn.traffic.feedback import Feedback, Given
from textcnn_serving.options import ServerOptions
from textcnn_serving.served import Served, core_named


class FeedbackRoute:
    def __init__(self, served: Mapping[str, Served], options: ServerOptions) -> None:
        self._served = served
        self._options = options
        self._feedback = {
            name: Feedback(Path(x.core.log.folder)) for name, x in served.items() if x.core.log
        }
        self._thread = ThreadPoolExecutor(1)

    async def answer(self, request: Request) -> Response:
        body = await read_body(request.receive, limits.REQUEST_BYTES)
        core = core_named(self._served, request.path_params["name"])
        feedback = self._checked(request)
        given = _given(parse_request(body), core.classifier)
        try:
            added = await asyncio.wrap_future(self._thread.submit(feedback.add, given))
        except (OSError, TextCNNError):
            raise RequestError(
                "The labels cannot be stored. Check the log's folder.", 503
            ) from None
        return JSONResponse(
            {"matched": added.matched, "unmatched": len(added.unmatched), "changed": added.changed}
        )

    def _checked(self, request: Request) -> Feedback:
        """This route changes stored data, so neither another machine nor a web page may call it."""
        if not _is_loopback(self._options.host):
            raise RequestError(
                "This server listens beyond its own machine, and so takes no feedback. Load the "
                "labels with `textcnn feedback`.",
                403,
            )
        if request.headers.get("origin") not in (None, *self._options.origins):
            raise RequestError("A page may send feedback only if --allow-origin names it.", 403)
        if not self._feedback:
            raise RequestError("There is no traffic log. Start the server with --log.", 409)
        return self._feedback[request.path_params["name"]]


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _given(request: Parsed, model: Classifier) -> list[Given]:
    fields = model.fields
    given = []
    for at, (instance, name) in enumerate(zip(request.instances, request.ids(fields), strict=True)):
        rest = dict(instance) if isinstance(instance, dict) else {}
        labels = _labels(rest.pop("labels", rest.pop("label", None)), at)
        if model.task == "single" and len(labels) != 1:
            raise RequestError(f"Instance {at} must have one label, as this model's answers do.")
        is_correction = rest.pop("correction", False)
        if type(is_correction) is not bool or rest.keys() - {"id", *(fields or ["text"])}:
            raise RequestError(
                f'Instance {at} may have only an id, a text, a label, and "correction": true.'
            )
        has_text = rest.keys() & (fields or ["text"])
        if not (name or has_text):
            raise RequestError(f'Instance {at} has neither an "id" nor a text.')
        text = Parsed([rest]).texts(fields)[0] if has_text else None
        given.append(Given(labels, name, text, is_correction))
    return given


def _labels(stated: Any, at: int) -> tuple[str, ...]:
    names = [
        str(x) if type(x) is int else x for x in (stated if type(stated) is list else [stated])
    ]
    if not all(type(x) is str and 0 < len(x.strip()) <= limits.LABEL_CHARACTERS for x in names):
        raise RequestError(
            f'Instance {at} needs a "label": the name of a class, or a list of them.'
        )
    return tuple(text.strip() for text in Parsed([{"text": x} for x in names]).texts(()))
