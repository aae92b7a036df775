"""The request core: bytes in, a status and bytes out. Both runtimes answer through it."""

import logging
import time
import traceback
import uuid
from typing import Any, NamedTuple

import orjson

from textcnn import limits
from textcnn.inference.classifier import Classifier, Prediction
from textcnn.logbook import Logbook
from textcnn.protocol import Request, RequestError, parse_request
from textcnn.traffic.writing import LogSettings, LogWriter
from textcnn_serving.metrics import Metrics

_logger = logging.getLogger("textcnn.serving")


class Reply(NamedTuple):
    status: int
    body: bytes  # JSON


class Tensor(NamedTuple):
    name: str
    datatype: str
    shape: list[int]
    data: list[Any]


class Core:
    """Safe to call from several threads."""

    def __init__(self, classifier: Classifier, name: str, log: LogSettings | None = None) -> None:
        self.classifier, self.name, self.version = classifier, name, classifier.version
        self._writer = LogWriter(log) if log else None
        self._logbook = Logbook(classifier, bool(log and log.keep_text))
        self.metrics = Metrics(name, self.version, classifier.labels, self._writer)
        # Compile every kernel now, so that no caller waits for it.
        classifier.explain("warm up")
        if log:
            self._logbook.records(["warm up"], classifier.scores(["warm up"]), 0)

    def answer(
        self,
        body: bytes,
        *,
        explain: bool = False,
        json_length: str | None = None,
        v2: bool | None = None,
    ) -> Reply:
        """`v2` is the protocol of the route, where the runtime tells us."""
        started = time.perf_counter()
        try:
            request = parse_request(body, json_length)
            if v2 is not None and v2 != request.v2:
                raise RequestError(f'This route takes "{"inputs" if v2 else "instances"}".')
            reply = Reply(200, orjson.dumps(self._document(request, explain)))
        except RequestError as error:
            reply = self.refusal(error)
        except Exception as error:  # Its message could quote a text, so only its place is logged.
            _logger.error(
                "%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
            )
            reply = self.refusal(RequestError("Internal error. See the server's log.", 500))
        self.metrics.count_request(explain, reply.status, time.perf_counter() - started)
        return reply

    def refusal(self, error: RequestError) -> Reply:
        return Reply(
            error.status, orjson.dumps({"error": str(error), "model_version": self.version})
        )

    def predict(self, texts: list[str]) -> list[Prediction]:
        scores = self.classifier.scores(texts)
        predictions = self.classifier.predictions(scores)
        self.metrics.count_predictions(predictions)
        if self._writer:
            self._writer.append(self._logbook.records(texts, scores, time.time()))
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

    def tensors(self, texts: list[str], explain: bool) -> list[Tensor]:
        """The v2 outputs. A BYTES tensor has no null, so an empty string stands for it."""
        explained = [orjson.dumps(e).decode() for e in self.explain(texts)] if explain else []
        answers, count = self.predict(texts), [len(texts)]
        shares = [share for answer in answers for share in answer.probabilities.values()]
        outputs = [
            Tensor("label", "BYTES", count, [answer.label or "" for answer in answers]),
            Tensor("probabilities", "FP64", [len(texts), len(self.classifier.labels)], shares),
            Tensor("decision", "BYTES", count, [answer.decision for answer in answers]),
            Tensor("reason", "BYTES", count, [answer.reason or "" for answer in answers]),
            Tensor("oov_rate", "FP64", count, [answer.oov_rate for answer in answers]),
            Tensor("classes", "BYTES", [len(self.classifier.labels)], self.classifier.labels),
        ]
        return [*outputs, Tensor("explanation", "BYTES", count, explained)] if explain else outputs

    def _document(self, request: Request, explain: bool) -> dict[str, Any]:
        if request.v2:
            outputs = self.tensors(request.texts, explain or request.explain)
            return {
                "model_name": self.name,
                "model_version": self.version,
                "id": request.id or str(uuid.uuid4()),
                "outputs": [tensor._asdict() for tensor in outputs],
            }
        if explain:
            return {"explanations": self.explain(request.texts), "model_version": self.version}
        return {"predictions": self.predict(request.texts), "model_version": self.version}
