"""Each service's health as Prometheus metrics. File tests have no part in them."""

import time
from collections.abc import Iterator, Sequence

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from textcnn_monitoring.health import Health, State
from textcnn_monitoring.history import History

# A metric's name: its meaning, and its labels besides `project`
_METRICS = {
    "drift": ("1 for drift, 0 for healthy, -1 if that is not known.", []),
    "drift_cause": ("1 for each kind of cause of the drift.", ["kind"]),
    "drift_verdict_age_seconds": ("Since the newest text that has a verdict.", []),
    "drift_check_age_seconds": ("Since drift last ran on the log.", []),
    "served_accuracy": ("Of a serving version, from its true labels.", ["version"]),
    "served_precision": ("The same, of those that were accepted.", ["version"]),
    "precision_target": ("The precision that it should have.", ["version"]),
    "labelled_share": ("The share of those days' answers that have a label.", ["version"]),
}


def metrics_page(histories: Sequence[History]) -> bytes:
    registry = CollectorRegistry()
    gauges = {
        name: Gauge(f"textcnn_{name}", meaning, ["project", *labels], registry=registry)
        for name, (meaning, labels) in _METRICS.items()
    }
    for history in histories:
        for name, labels, value in _samples(history):
            if value is not None:
                gauges[name].labels(history.name, *labels).set(value)
    return generate_latest(registry)


def _samples(history: History) -> Iterator[tuple[str, list[str], float | None]]:
    if history.record.updated:
        yield "drift_check_age_seconds", [], _age(history.record.updated)
    health = Health.of(history)
    if not (windows := history.windows):
        return
    yield "drift", [], {State.DRIFT: 1, State.HEALTHY: 0}.get(health.state, -1)
    judged = [window.last for window in windows if window.drift is not None]
    # With no verdict yet, the wait counts from the first text.
    yield "drift_verdict_age_seconds", [], _age(max(judged, default=windows[0].first))
    for kind in health.kinds:
        yield "drift_cause", [kind], 1
    for version, quality in health.qualities.items():
        yield "served_accuracy", [version], quality.served.accuracy
        yield "served_precision", [version], quality.served.precision
        yield "precision_target", [version], (quality.targets or {}).get("precision")
        yield "labelled_share", [version], quality.served.labelled_share


def _age(moment: float) -> float:
    return max(time.time() - moment, 0)
