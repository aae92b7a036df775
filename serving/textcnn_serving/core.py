"""The request core: bytes in, a status and bytes out. Both runtimes answer through it."""

import copy
import functools
import logging
import random
import time
import traceback
import uuid
from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson

from textcnn.base import limits
from textcnn.http.protocol import Request, RequestError, parse_request
from textcnn.inference.answers import Answers
from textcnn.inference.classifier import Classifier
from textcnn.traffic.ids import Ids
from textcnn.traffic.logbook import Logbook
from textcnn.traffic.writing import LogSettings, LogWriter
from textcnn_serving.metrics import Metrics
from textcnn_serving.replies import PredictionsWriter, Tensor, strings, tensors_of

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


class Core:
    """Answers with one model, and is safe to call from several threads."""

    def __init__(
        self,
        classifier: Classifier,
        name: str,
        log: LogSettings | None = None,
        spot_check_share: float = 0.0,
    ) -> None:
        self.name = name
        self._spot_check_share = spot_check_share
        self._random = random.Random()
        self._keep_text = bool(log and log.keep_text)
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
        self.classifier = classifier
        self.version = classifier.version
        self._predictions = PredictionsWriter(classifier.engine.names, self.version)
        if self._writer:
            self._writer.record_classes(self.version, classifier.sections.labels)
            self._logbook = Logbook(classifier, self._keep_text)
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
                    replies[at] = Reply(200, self._body(request, call.explain))
                else:
                    together[at] = self._texts_and_ids(request)
            except Exception as error:
                replies[at] = self.refusal(error)
        try:
            all_texts = [text for texts, _ in together.values() for text in texts]
            all_ids = [name for _, ids in together.values() for name in ids]
            answers = self.predict(all_texts, all_ids) if together else None
            start = 0
            for at, (texts, ids) in together.items():
                assert answers is not None
                own = answers if len(together) == 1 else answers[start : start + len(texts)]
                replies[at] = Reply(200, self._predictions.body(own, ids))
                start += len(texts)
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

    def predict(self, texts: list[str], ids: Ids = (), *, is_traffic: bool = True) -> Answers:
        engine = self.classifier.engine
        if not is_traffic:
            return engine.predict(texts)
        draw, share = self._random.random, self._spot_check_share
        spot_checks: list[bool | None] = [draw() < share or None for _ in texts]
        if self._writer:
            answers, measured = self._logbook.meter.answer_and_measure(texts)
            answers.spot_check = spot_checks
            lines = functools.partial(self._logbook.lines, texts, answers, measured, time.time())
            self._writer.append_lines(lines, ids or [None] * len(texts))
        else:
            answers = engine.predict(texts)
            answers.spot_check = spot_checks
        self.metrics.count_predictions(answers)
        return answers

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
            outputs["id"] = strings("id", ids)
        return [outputs[name] for name in dict.fromkeys(wanted) or outputs]

    def tensors(
        self, texts: list[str], explain: bool, ids: Ids = (), *, is_traffic: bool = True
    ) -> list[Tensor]:
        """All v2 outputs."""
        explained = [orjson.dumps(e).decode() for e in self.explain(texts)] if explain else []
        outputs = tensors_of(self.predict(texts, ids, is_traffic=is_traffic and bool(texts)))
        return [*outputs, strings("explanation", explained)] if explain else outputs

    def _body(self, request: Request, explain: bool) -> bytes:
        if request.v2:
            document = {
                "model_name": self.name,
                "model_version": self.version,
                "id": request.id or str(uuid.uuid4()),
                "outputs": [tensor._asdict() for tensor in self.infer(request, explain)],
            }
            return orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY)
        texts, ids = self._texts_and_ids(request)
        if not explain:
            return self._predictions.body(
                self.predict(texts, ids, is_traffic=not request.probe), ids
            )
        pairs = zip(self.explain(texts), ids, strict=True)
        explanations = [one | {"id": name} if name else one for one, name in pairs]
        remarks = list(map(self.classifier.engine.remark, texts))
        return orjson.dumps(
            {"explanations": explanations, "remarks": remarks, "model_version": self.version}
        )

    def _texts_and_ids(self, request: Request) -> tuple[list[str], Ids]:
        return request.texts(self.classifier.fields), request.ids(self.classifier.fields)


def _parse(call: Call) -> Request:
    request = parse_request(call.body, call.json_length)
    if call.v2 not in (None, request.v2):
        raise RequestError(f'This route takes "{"inputs" if call.v2 else "instances"}".')
    return request
