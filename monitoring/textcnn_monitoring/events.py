"""Joining the request and response events of KServe's payload logger into log records."""

import datetime as dt
import json
import re
import time
from collections import Counter, OrderedDict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from textcnn.base import limits
from textcnn.base.files import write_once
from textcnn.base.model_names import NAME_PATTERN
from textcnn.http.protocol import Request, RequestError, json_length_of, parse_request, unpacked
from textcnn.inference.classifier import Classifier
from textcnn.traffic.folders import NAME_FILE, name_of, segments
from textcnn.traffic.logbook import Logbook
from textcnn.traffic.writing import LogSettings, LogWriter

REQUEST, RESPONSE = (f"org.kubeflow.serving.inference.{side}" for side in ("request", "response"))
OUTCOMES = (
    "joined",
    "repeated",
    "ignored",
    "unmatched",
    "unmeasured",
    "unknown_version",
    "other_name",
)
_MOST_REMEMBERED = 200_000
_MOST_WAITING_BYTES = 200_000_000
_BYTES_A_TEXT = 200
_EVENT = re.compile(rb'"event":("(?:[^"\\\n]|\\.)*"),')  # in a line of the log


_Answer = tuple[Sequence[str | None], str | None]  # labels and decision


class ModelSource(Protocol):
    def model_for(self, version: str | None) -> Classifier | None:
        """That version or, failing that, the current one. None before there is any."""


@dataclass(frozen=True)
class _Request:
    time: float
    content: Request
    size: int  # about how many bytes of memory it holds


@dataclass(frozen=True)
class _Response:
    version: str | None
    answers: list[_Answer] | None  # None if it is no traffic
    spot_checks: frozenset[int] = frozenset()  # the places of those answers

    @property
    def size(self) -> int:
        return _BYTES_A_TEXT * (1 + len(self.answers or ()))


class Joiner:
    """Events come in any order, perhaps twice, perhaps alone. Not for use by several threads.

    A request waits for its response, which says which version to measure its texts with.
    """

    def __init__(self, models: ModelSource, log: LogSettings, wait_seconds: float) -> None:
        self.counts = Counter[str]()
        self.models = models
        self._wait_seconds = wait_seconds
        self._keep_text = log.keep_text
        self._latest: tuple[Classifier, Logbook] | None = None
        self._writer = LogWriter(log)
        self._texts_unmeasured = 0
        self._waiting = OrderedDict[str, tuple[float, _Request | _Response]]()
        self._waiting_size = 0
        self.folder = Path(log.folder)
        self._name = name_of(self.folder)
        self._done = OrderedDict[str, None]()
        for segment in [path for path in segments(self.folder) if path.stat().st_size][-2:]:
            for event in _EVENT.findall(segment.read_bytes()):  # A restart admits no repeat.
                self._remember(json.loads(event))

    @property
    def texts_dropped(self) -> int:
        return self._writer.dropped + self._texts_unmeasured

    def warm_up(self) -> None:
        """Open the model and its tables, so that no event waits for it."""
        if classifier := self.models.model_for(None):
            Logbook(classifier, True).records(["warm up"], classifier.engine.scores(["warm up"]), 0)

    def check_name(self, name: str) -> None:
        """A log that has no name yet takes that of the first service that is heard from."""
        if not self._name and re.fullmatch(NAME_PATTERN, name):
            self._name = write_once(self.folder / NAME_FILE, name).strip()
        if name != self._name:
            self.counts["other_name"] += 1
            raise RequestError(f"This is the collector of '{self._name}', and no other.", 404)

    def receive(self, headers: Mapping[str, str], body: bytes) -> None:
        kind = headers.get("ce-type")
        event = headers.get("ce-id", "")
        if kind not in (REQUEST, RESPONSE) or not 0 < len(event) <= 200:
            raise RequestError("Send KServe's binary CloudEvents, with Ce-Type and Ce-Id headers.")
        if name := headers.get("ce-inferenceservicename"):
            self.check_name(name)
        _, other = self._waiting.get(event, (0, None))
        if event in self._done or (other and isinstance(other, _Request) == (kind == REQUEST)):
            self.counts["repeated"] += 1
            return
        half = _request(headers, body) if kind == REQUEST else _response(body)
        if half is None:  # The logger also forwards health checks and refused requests.
            self.counts["ignored"] += 1
        elif other is None:
            self._waiting[event] = time.monotonic(), half
            self._waiting_size += half.size
            self.expire()
        else:
            self._waiting_size -= self._waiting.pop(event)[1].size
            request, response = (half, other) if kind == REQUEST else (other, half)
            assert isinstance(request, _Request)
            assert isinstance(response, _Response)
            self.counts[self._log(event, request, response)] += 1

    def expire(self, *, everything: bool = False) -> None:
        """Log the requests whose answer never came: their texts are still traffic."""
        while self._waiting:
            event, (since, half) = next(iter(self._waiting.items()))
            patient = time.monotonic() - since < self._wait_seconds
            if patient and self._waiting_size <= _MOST_WAITING_BYTES and not everything:
                return
            self._waiting_size -= self._waiting.pop(event)[1].size
            self.counts["unmatched"] += 1
            if isinstance(half, _Request) and not _is_feedback(half.content):
                self._log(event, half, _Response(None, []))

    def _log(self, event: str, request: _Request, response: _Response) -> str:
        """Gives one of OUTCOMES."""
        self._remember(event)
        if request.content.probe or (answers := response.answers) is None:
            return "ignored"
        if not (classifier := self.models.model_for(response.version)):
            self._texts_unmeasured += len(request.content.instances)
            return "unmeasured"
        try:
            texts = request.content.texts(classifier.fields)
            ids = request.content.ids(classifier.fields)
        except RequestError:  # The server refused it too.
            return "ignored"
        records = self._logbook_of(classifier).records(
            texts, classifier.engine.scores(texts), request.time, ids
        )
        if len(answers) != len(texts):  # The caller did not ask for them, or they never came.
            is_same_model = response.version == classifier.version
            answers = [
                (x.labels or [x.label], x.decision) if is_same_model else ([], None)
                for x in records
            ]
        self._writer.append(
            [
                record._replace(
                    event=event,
                    model=response.version,
                    label=next(iter(labels), None),
                    labels=list(filter(None, labels)) if len(labels) > 1 else None,
                    decision=decision,
                    spot_check=at in response.spot_checks or None,
                )
                for at, (record, (labels, decision)) in enumerate(
                    zip(records, answers, strict=True)
                )
            ]
        )
        return "joined" if response.version in (None, classifier.version) else "unknown_version"

    def _logbook_of(self, classifier: Classifier) -> Logbook:
        if not self._latest or self._latest[0] is not classifier:
            self._writer.record_classes(classifier.version, classifier.sections.labels)
            self._latest = classifier, Logbook(classifier, self._keep_text)
        return self._latest[1]

    def _remember(self, event: str) -> None:
        self._done[event] = None
        if len(self._done) > _MOST_REMEMBERED:
            self._done.popitem(last=False)


def _request(headers: Mapping[str, str], body: bytes) -> _Request | None:
    try:
        # The logger does not forward the header that says where a binary request's JSON ends.
        body = unpacked(body)
        request = parse_request(body, json_length_of(body))
    except RequestError:
        return None
    moment = time.time()
    with suppress(ValueError, OverflowError):
        stated = dt.datetime.fromisoformat(headers.get("ce-time", ""))
        moment = min(max(stated.replace(tzinfo=stated.tzinfo or dt.UTC).timestamp(), 0), moment)
    return _Request(moment, request, _BYTES_A_TEXT * (1 + len(request.instances)) + 4 * len(body))


def _is_feedback(request: Request) -> bool:
    """An event does not say which route its request took."""
    first = next(iter(request.instances), None)
    return isinstance(first, dict) and bool(first.keys() & {"label", "labels"})


def _response(body: bytes) -> _Response | None:
    def short(value: Any) -> str | None:
        return value[: limits.LABEL_CHARACTERS] if value and isinstance(value, str) else None

    try:
        reply = limits.parse_json(body.decode())
        if "explanations" in reply or "matched" in reply:
            return _Response(None, None)
        if "outputs" in reply:
            data = {output["name"]: output["data"] for output in reply["outputs"]}
            spot_checks = _places_of_true(data.get("spot_check", ()))
            if not {"label", "decision"} <= data.keys():
                return _Response(short(reply.get("model_version")), [], spot_checks)
            lists = (
                map(limits.parse_json, data["labels"])
                if "labels" in data
                else ([x] for x in data["label"])
            )
            pairs = list(zip(lists, data["decision"], strict=True))
        else:
            spot_checks = _places_of_true(one.get("spot_check") for one in reply["predictions"])
            pairs = [
                (x.get("labels") or [x["label"]], x.get("decision")) for x in reply["predictions"]
            ]
        return _Response(
            short(reply.get("model_version")),
            [
                (list(filter(None, map(short, labels[: limits.CLASSES]))), short(decision))
                for labels, decision in pairs
            ],
            spot_checks,
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        return None


def _places_of_true(values: Iterable[Any]) -> frozenset[int]:
    return frozenset(at for at, value in enumerate(values) if value is True)
