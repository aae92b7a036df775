"""Prometheus metrics. Counts are plain numbers until they are scraped, to keep requests cheap."""

import bisect
import itertools
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
    SummaryMetricFamily,
)

from textcnn.inference.answers import Answers
from textcnn.traffic.writing import LogWriter

_SECONDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5)
_VERBS = ("predict", "explain")


class Metrics:
    def __init__(self, name: str, writer: LogWriter | None) -> None:
        self._name = name
        self._version = ""
        self._writer = writer
        self.is_behind: Callable[[], bool] = lambda: False
        self._lock = threading.Lock()
        self._requests = Counter({(False, 200): 0})
        self._buckets = [[0] * (len(_SECONDS) + 1) for _ in _VERBS]
        self._seconds = [0.0 for _ in _VERBS]
        self._answers = Counter[tuple[str | None, str | None]]()
        self._oov_rates = 0.0

    def announce(self, version: str, labels: Sequence[str]) -> None:
        """Say which model answers from now on."""
        with self._lock:
            self._version = version
            self._answers.update({(label, None): 0 for label in labels})

    def count_request(self, explain: bool, status: int, seconds: float) -> None:
        with self._lock:
            self._requests[explain, status] += 1
            self._buckets[explain][bisect.bisect_left(_SECONDS, seconds)] += 1
            self._seconds[explain] += seconds

    def count_predictions(self, answers: Answers) -> None:
        with self._lock:
            self._answers.update(zip(answers.label, answers.reason, strict=True))
            self._oov_rates += sum(answers.oov_rate)

    def families(self) -> list[Metric]:
        with self._lock:
            return list(self._families())

    def _families(self) -> Iterator[Metric]:
        name = self._name
        info = GaugeMetricFamily(
            "textcnn_model_info", "The model being served.", labels=["model", "version"]
        )
        info.add_metric([name, self._version], 1)
        requests = CounterMetricFamily(
            "textcnn_requests", "Requests.", labels=["model", "verb", "status"]
        )
        for (explain, status), count in self._requests.items():
            requests.add_metric([name, _VERBS[explain], str(status)], count)
        latency = HistogramMetricFamily(
            "textcnn_request_seconds", "Time to answer.", labels=["model", "verb"]
        )
        for verb, counts, total in zip(_VERBS, self._buckets, self._seconds, strict=True):
            bounds = zip([*map(str, _SECONDS), "+Inf"], itertools.accumulate(counts), strict=True)
            latency.add_metric([name, verb], list(bounds), total)
        answers = CounterMetricFamily(
            "textcnn_predictions",
            "Texts answered.",
            labels=["model", "label", "decision", "reason"],
        )
        for (label, reason), count in self._answers.items():
            answers.add_metric(
                [name, label or "", "review" if reason else "accept", reason or ""], count
            )
        oov = SummaryMetricFamily(
            "textcnn_oov_rate", "A text's share of unknown tokens.", labels=["model"]
        )
        oov.add_metric([name], self._answers.total(), self._oov_rates)
        dropped = CounterMetricFamily(
            "textcnn_log_dropped", "Texts that could not be logged.", labels=["model"]
        )
        dropped.add_metric([name], self._writer.dropped if self._writer else 0)
        behind = GaugeMetricFamily(
            "textcnn_behind_registry",
            "1 while the current version cannot be loaded.",
            labels=["model"],
        )
        behind.add_metric([name], self.is_behind())
        yield from (info, behind, requests, latency, answers, oov, dropped)


class _Together:
    """A page may name each metric only once, so the models' samples are put under one heading."""

    def __init__(self, models: Sequence[Metrics]) -> None:
        self._models = models

    def collect(self) -> Iterator[Metric]:
        for first, *others in zip(*(model.families() for model in self._models), strict=True):
            first.samples += [sample for other in others for sample in other.samples]
            yield first


def page(*models: Metrics) -> bytes:
    registry = CollectorRegistry()
    registry.register(_Together(models))  # type: ignore[arg-type,unused-ignore]
    ProcessCollector(registry=registry)
    return generate_latest(registry)
