"""Joining the request and response events of KServe's payload logger into log records."""

import datetime as dt
import time
from collections import Counter, OrderedDict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textcnn.base import limits
from textcnn.http.protocol import RequestError, parse_request
from textcnn.inference.classifier import Classifier
from textcnn.traffic.logbook import Logbook
from textcnn.traffic.reading import read_log, segments
from textcnn.traffic.record import Record
from textcnn.traffic.writing import LogSettings, LogWriter

REQUEST, RESPONSE = (f"org.kubeflow.serving.inference.{side}" for side in ("request", "response"))
_MOST_WAITING, _MOST_REMEMBERED = 50_000, 200_000


@dataclass(frozen=True)
class _Answers:
    version: str | None
    answers: list[tuple[str | None, str | None]] | None  # labels and decisions; None for explain


@dataclass(frozen=True)
class _Waiting:
    since: float
    half: list[Record] | _Answers

    @property
    def size(self) -> int:
        return 1 + len(self.half if isinstance(self.half, list) else self.half.answers or ())


class Joiner:
    """Events come in any order, perhaps twice, perhaps alone. Not for use by several threads."""

    def __init__(self, classifier: Classifier, log: LogSettings, wait_seconds: float) -> None:
        self.counts = Counter[str]()
        self._classifier, self._wait_seconds = classifier, wait_seconds
        self._logbook, self._writer = Logbook(classifier, log.keep_text), LogWriter(log)
        self._logbook.records(["warm up"], classifier.scores(["warm up"]), 0)
        self._waiting, self._waiting_size = OrderedDict[str, _Waiting](), 0
        self._done = OrderedDict[str, None]()
        for segment in [path for path in segments(Path(log.folder)) if path.stat().st_size][-2:]:
            for record in read_log(segment, []):  # so that a restart admits no repeat
                if record.event:
                    self._remember(record.event)

    def receive(self, headers: Mapping[str, str], body: bytes) -> None:
        kind, event = headers.get("ce-type"), headers.get("ce-id", "")
        if kind not in (REQUEST, RESPONSE) or not 0 < len(event) <= 200:
            raise RequestError("Send KServe's binary CloudEvents, with Ce-Type and Ce-Id headers.")
        other = self._waiting.get(event)
        if event in self._done or (other and isinstance(other.half, list) == (kind == REQUEST)):
            self.counts["repeated"] += 1
            return
        half = self._records(headers, body, event) if kind == REQUEST else _answers(body)
        if half is None:  # The logger also forwards health checks and refused requests.
            self.counts["ignored"] += 1
        elif other is None:
            self._waiting[event] = _Waiting(time.monotonic(), half)
            self._waiting_size += self._waiting[event].size
            self.expire()
        else:
            self._waiting_size -= self._waiting.pop(event).size
            records, answers = (half, other.half) if isinstance(half, list) else (other.half, half)
            assert isinstance(records, list)
            assert isinstance(answers, _Answers)
            self._join(event, records, answers)

    def expire(self, *, everything: bool = False) -> None:
        """Log the requests whose answer never came: their texts are still traffic."""
        while self._waiting:
            event, oldest = next(iter(self._waiting.items()))
            patient = time.monotonic() - oldest.since < self._wait_seconds
            if patient and self._waiting_size <= _MOST_WAITING and not everything:
                return
            self._waiting_size -= self._waiting.pop(event).size
            self.counts["unmatched"] += 1
            if isinstance(oldest.half, list):
                self._writer.append(oldest.half)
                self._remember(event)

    def _records(self, headers: Mapping[str, str], body: bytes, event: str) -> list[Record] | None:
        try:
            texts = parse_request(body).texts
        except RequestError:
            return None
        moment = time.time()
        with suppress(ValueError, OverflowError):
            stated = dt.datetime.fromisoformat(headers.get("ce-time", ""))
            moment = min(max(stated.replace(tzinfo=stated.tzinfo or dt.UTC).timestamp(), 0), moment)
        records = self._logbook.records(texts, self._classifier.scores(texts), moment)
        return [r._replace(event=event, model=None, label=None, decision=None) for r in records]

    def _join(self, event: str, records: list[Record], reply: _Answers) -> None:
        self._remember(event)
        if reply.answers is None:
            self.counts["ignored"] += 1
            return
        answers = (
            reply.answers if len(reply.answers) == len(records) else [(None, None)] * len(records)
        )
        pairs = zip(records, answers, strict=True)
        self._writer.append(
            [r._replace(model=reply.version, label=a[0], decision=a[1]) for r, a in pairs]
        )
        self.counts["joined"] += 1

    def _remember(self, event: str) -> None:
        self._done[event] = None
        if len(self._done) > _MOST_REMEMBERED:
            self._done.popitem(last=False)


def _answers(body: bytes) -> _Answers | None:
    def short(value: Any) -> str | None:
        return value[: limits.LABEL_CHARACTERS] if value and isinstance(value, str) else None

    try:
        reply = limits.parse_json(body.decode())
        if "explanations" in reply:
            return _Answers(None, None)
        if "outputs" in reply:
            data = {output["name"]: output["data"] for output in reply["outputs"]}
            pairs = list(zip(data["label"], data["decision"], strict=True))
        else:
            pairs = [(answer["label"], answer.get("decision")) for answer in reply["predictions"]]
        return _Answers(short(reply.get("model_version")), [(short(a), short(b)) for a, b in pairs])
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
