"""The request core: bytes in, a status and bytes out. Both runtimes answer through it."""

import copy
import itertools
import logging
import time
import traceback
import uuid
from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson

from textcnn.base import limits
from textcnn.http.protocol import Request, RequestError, parse_request
from textcnn.inference.classifier import Classifier
from textcnn.inference.prediction import Prediction, decided
from textcnn.traffic.logbook import Logbook
from textcnn.traffic.writing import LogSettings, LogWriter
from textcnn_serving.metrics import Metrics

Ids = Sequence[str | None]  # the caller's, for each text
_logger = logging.getLogger("textcnn.serving")


class Call(NamedTuple):
    body: bytes
    explain: bool = False
    json_length: str | None = None  # the header of v2's binary form
    v2: bool | None = None  # the route's protocol, where the runtime tells us
    version: str | None = None  # of the model, if the route names one


class Reply(NamedTuple):
    status: int
    body: bytes  # JSON


class Tensor(NamedTuple):
    name: str
    datatype: str
    shape: list[int]
    data: list[Any]


class Core:
    """Answers with one model, and is safe to call from several threads."""

    def __init__(self, classifier: Classifier, name: str, log: LogSettings | None = None) -> None:
        self.name, self._keep_text = name, bool(log and log.keep_text)
        self.log_folder = log.folder if log else None
        self._writer = LogWriter(log) if log else None
        self.metrics = Metrics(name, self._writer)
        self._take(classifier)

    def with_model(self, classifier: Classifier) -> "Core":
        """A core for another model, with the same log and metrics. This one goes on working."""
        other = copy.copy(self)
        other._take(classifier)
        return other

    def _take(self, classifier: Classifier) -> None:
        self.classifier, self.version = classifier, classifier.version
        self._logbook = Logbook(classifier, self._keep_text)
        if self._writer:
            self._logbook.records(["warm up"], classifier.engine.scores(["warm up"]), 0)
        self.metrics.announce(self.version, classifier.labels)

    def answer(self, calls: Sequence[Call]) -> list[Reply]:
        """A reply for each call. Their v1 predictions share one run of the model."""
        started = time.perf_counter()
        replies: dict[int, Reply] = {}
        together: dict[int, tuple[list[str], Ids]] = {}
        for at, call in enumerate(calls):
            try:
                self.check_version(call.version)
                request = _parse(call)
                if request.v2 or request.probe or call.explain:
                    replies[at] = Reply(200, orjson.dumps(self._document(request, call.explain)))
                else:
                    together[at] = self._texts_and_ids(request)
            except Exception as error:
                replies[at] = self.refusal(error)
        try:
            all_texts = [text for texts, _ in together.values() for text in texts]
            all_ids = [name for _, ids in together.values() for name in ids]
            answers = iter(self.predict(all_texts, all_ids) if together else ())
            for at, (texts, ids) in together.items():
                document = {
                    "predictions": _with_ids(list(itertools.islice(answers, len(texts))), ids),
                    "model_version": self.version,
                }
                replies[at] = Reply(200, orjson.dumps(document))
        except Exception as error:
            replies |= dict.fromkeys(together, self.refusal(error))
        seconds = time.perf_counter() - started
        for at, call in enumerate(calls):
            self.metrics.count_request(call.explain, replies[at].status, seconds)
        return [replies[at] for at in range(len(calls))]

    def check_version(self, asked: str | None) -> None:
        if asked and asked != self.version:
            raise RequestError(f"No such version: this server has {self.version}.", 404)

    def refusal(self, error: Exception) -> Reply:
        if not isinstance(error, RequestError):
            # Its message could quote a text, so only its place is logged.
            place = "".join(traceback.format_tb(error.__traceback__))
            _logger.error("%s\n%s", type(error).__name__, place)
            error = RequestError("Internal error. See the server's log.", 500)
        return Reply(
            error.status, orjson.dumps({"error": str(error), "model_version": self.version})
        )

    def predict(
        self, texts: list[str], ids: Ids = (), *, is_traffic: bool = True
    ) -> list[Prediction]:
        scores = self.classifier.engine.scores(texts)
        predictions = decided(self.classifier.engine, scores)
        if not is_traffic:
            return predictions
        self.metrics.count_predictions(predictions)
        if self._writer:
            self._writer.append(self._logbook.records(texts, scores, time.time(), ids))
        return predictions

    def explain(self, texts: list[str]) -> list[dict[str, Any]]:
        """Each explanation with its prediction. These are not counted or logged as traffic."""
        if sum(map(len, texts)) > limits.EXPLAINED_CHARACTERS:
            limit = f"{limits.EXPLAINED_CHARACTERS:,} characters"
            raise RequestError(f"Too much to explain: the limit is {limit} a request.", 413)
        pairs = zip(texts, self.classifier.predict(texts), strict=True)
        return [
            answer.as_dict() | self.classifier.explain(text).as_dict() for text, answer in pairs
        ]

    def infer(self, request: Request, explain: bool = False) -> list[Tensor]:
        """The outputs that a v2 request asks for, in its order."""
        texts, ids = self._texts_and_ids(request)
        wanted = request.outputs
        if wanted and not set(wanted) <= set(
            known := [x.name for x in self.tensors([], True)] + ["id"] * any(ids)
        ):
            raise RequestError(f"No such output. This model has {', '.join(known)}.")
        explain = "explanation" in wanted if wanted else explain or request.explain
        outputs = {
            x.name: x for x in self.tensors(texts, explain, ids, is_traffic=not request.probe)
        }
        if any(ids):
            outputs["id"] = Tensor("id", "BYTES", [len(ids)], [name or "" for name in ids])
        return [outputs[name] for name in dict.fromkeys(wanted) or outputs]

    def tensors(
        self, texts: list[str], explain: bool, ids: Ids = (), *, is_traffic: bool = True
    ) -> list[Tensor]:
        """All v2 outputs. A BYTES tensor has no null, so an empty string stands for it."""
        explained = [orjson.dumps(e).decode() for e in self.explain(texts)] if explain else []
        answers = self.predict(texts, ids, is_traffic=is_traffic)
        count = [len(texts)]
        shares = [share for answer in answers for share in answer.probabilities.values()]
        outputs = [
            Tensor("label", "BYTES", count, [answer.label or "" for answer in answers]),
            Tensor("probabilities", "FP64", [len(texts), len(self.classifier.labels)], shares),
            Tensor("decision", "BYTES", count, [answer.decision for answer in answers]),
            Tensor("reason", "BYTES", count, [answer.reason or "" for answer in answers]),
            Tensor("oov_rate", "FP64", count, [answer.oov_rate for answer in answers]),
            Tensor("classes", "BYTES", [len(self.classifier.labels)], self.classifier.labels),
        ]
        if (
            self.classifier.task != "single"
        ):  # Tensors are not ragged, so each text has a JSON list.
            outputs.append(
                Tensor("labels", "BYTES", count, [orjson.dumps(x.labels).decode() for x in answers])
            )
        if self.classifier.sections.rules:
            outputs.append(
                Tensor("rule", "BYTES", count, [answer.rule or "" for answer in answers])
            )
        if self.classifier.sections.labels.tree:
            outputs.append(
                Tensor(
                    "sure_parent",
                    "BYTES",
                    count,
                    [getattr(x, "sure_parent", "") or "" for x in answers],
                )
            )
        return [*outputs, Tensor("explanation", "BYTES", count, explained)] if explain else outputs

    def _document(self, request: Request, explain: bool) -> dict[str, Any]:
        if request.v2:
            outputs = self.infer(request, explain)
            return {
                "model_name": self.name,
                "model_version": self.version,
                "id": request.id or str(uuid.uuid4()),
                "outputs": [tensor._asdict() for tensor in outputs],
            }
        texts, ids = self._texts_and_ids(request)
        if not explain:
            answers = self.predict(texts, ids, is_traffic=not request.probe)
            return {"predictions": _with_ids(answers, ids), "model_version": self.version}
        return {"explanations": _with_ids(self.explain(texts), ids), "model_version": self.version}

    def _texts_and_ids(self, request: Request) -> tuple[list[str], Ids]:
        return request.texts(self.classifier.fields), request.ids(self.classifier.fields)


def _with_ids(answers: Sequence[Prediction | dict[str, Any]], ids: Ids) -> Sequence[Any]:
    return [
        (answer if isinstance(answer, dict) else answer.as_dict()) | {"id": name}
        if name
        else answer
        for answer, name in zip(answers, ids, strict=True)
    ]


def _parse(call: Call) -> Request:
    request = parse_request(call.body, call.json_length)
    if call.v2 not in (None, request.v2):
        raise RequestError(f'This route takes "{"inputs" if call.v2 else "instances"}".')
    return request
