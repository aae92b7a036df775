"""Taking true labels over HTTP, and storing them beside the traffic log."""

import json
import threading
import urllib.error
import urllib.request
from contextlib import suppress
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textcnn.base import limits
from textcnn.data.origins import CORRECTION
from textcnn.errors import SettingsError, TextCNNError
from textcnn.evaluation.served import Grader
from textcnn.http.keys import KEY_VARIABLE, api_key, key_header
from textcnn.http.protocol import Request, RequestError, parse_request
from textcnn.http.sockets import is_loopback
from textcnn.inference.classifier import Classifier
from textcnn.labels.names import means_no_label
from textcnn.labels.tree import deepest
from textcnn.traffic.folders import class_map_of, feedback_files

if TYPE_CHECKING:  # A server that gets no feedback never imports DuckDB.
    from textcnn.traffic.matching import TrueLabel
    from textcnn.traffic.table import TrafficTable

_PASSING_SECONDS = 30


@dataclass(frozen=True)
class Reach:
    """Who can call a server."""

    host: str = "127.0.0.1"
    origins: tuple[str, ...] = ()  # the sites whose pages may


class FeedbackReceiver:
    """Feedback changes stored data, so neither a stranger nor a web page may send it."""

    def __init__(self, log_folder: str | None, reach: Reach, passing_to: str | None = None) -> None:
        """`passing_to` is the URL that takes the feedback, for a server whose collector logs."""
        self._passing_to = passing_to
        self._log = Path(log_folder) if log_folder else None
        self._reach = reach
        self._table: TrafficTable | None = None
        self._lock = threading.Lock()
        if self._log and feedback_files(self._log):  # More are likely, so be ready for them.
            with suppress(OSError, TextCNNError):  # The first request will meet it again.
                self._current_table(self._log)

    def receive(self, body: bytes, origin: str | None, model: Classifier) -> dict[str, Any]:
        """The server has already checked the key, if there is one."""
        if not (is_loopback(self._reach.host) or api_key()):
            raise RequestError(
                f"This server listens beyond its own machine, so feedback needs a key. Start it "
                f"with {KEY_VARIABLE} set, or load the labels with `textcnn feedback`.",
                403,
            )
        if origin not in (None, *self._reach.origins):
            raise RequestError("A page may send feedback only if --allow-origin names it.", 403)
        if self._passing_to and not self._log:
            return _passed_on(body, self._passing_to)
        if not self._log:
            raise RequestError("There is no traffic log. Start the server with --log.", 409)
        from textcnn.traffic.feedback import add_labels

        given = _given(parse_request(body), model)
        names = dict.fromkeys(
            name for label in given for name in label.labels if not means_no_label(name)
        )
        try:
            with self._lock:
                table = self._current_table(self._log)
                counts = add_labels(table, given, is_request=True).counts()
                if unknown := model.sections.labels.lacking(names):
                    classes = table.classes() | {model.version: model.sections.labels}
                    unknown = Grader(classes, class_map_of(self._log)).unknown_to_all(unknown)
        except SettingsError:
            raise RequestError("The log's id key is missing, or is another one.", 503) from None
        except (OSError, TextCNNError):
            raise RequestError(
                "The labels cannot be stored. Check the log's folder.", 503
            ) from None
        return {**counts, "unknown_labels": unknown}

    def _current_table(self, log: Path) -> "TrafficTable":
        from textcnn.traffic.table import TrafficTable

        if self._table:
            self._table.refresh()
        self._table = self._table or TrafficTable(log)
        return self._table


def _passed_on(body: bytes, url: str) -> dict[str, Any]:
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    for header, value in key_header().items():
        request.add_unredirected_header(header, value)
    try:
        try:
            with urllib.request.urlopen(request, timeout=_PASSING_SECONDS) as response:
                return dict(json.load(response))
        except urllib.error.HTTPError as refusal:
            raise RequestError(str(json.load(refusal)["error"]), refusal.code) from None
    except (OSError, HTTPException, ValueError, KeyError):
        raise RequestError("The collector cannot be reached. Send it again later.", 503) from None


def _given(request: Request, model: Classifier) -> "list[TrueLabel]":
    from textcnn.traffic.matching import TrueLabel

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
        text = Request([rest]).texts(fields)[0] if has_text else None
        given.append(TrueLabel(labels, name, text, CORRECTION if is_correction else None))
    return given


def _labels(stated: Any, at: int) -> tuple[str, ...]:
    names = [
        str(x) if type(x) is int else x for x in (stated if type(stated) is list else [stated])
    ]
    if not all(type(x) is str and 0 < len(x.strip()) <= limits.LABEL_CHARACTERS for x in names):
        raise RequestError(
            f'Instance {at} needs a "label": the name of a class, or a list of them.'
        )
    return deepest(text.strip() for text in Request([{"text": x} for x in names]).texts(()))
