"""Each name's health as Prometheus metrics. Checks have no part in them."""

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
    "served_accuracy": ("Of a serving version's newest labelled answers.", ["version"]),
    "served_precision": ("The same, of those that were accepted.", ["version"]),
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
    if not health.present:
        return
    yield "drift", [], {State.DRIFT: 1, State.HEALTHY: 0}.get(health.state, -1)
    windows = history.windows
    judged = [entry.last for entry in windows if entry.drift is not None]
    # With no verdict yet, the wait counts from the first text.
    yield "drift_verdict_age_seconds", [], _age(max(judged, default=windows[0].first))
    for entry in (health.present, *history.record.latest_labels):
        for cause in entry.causes:
            yield "drift_cause", [cause.kind], 1
    for entry in history.record.latest_labels:
        if entry.served:
            yield "served_accuracy", [entry.version], entry.served.accuracy
            yield "served_precision", [entry.version], entry.served.precision
            yield "labelled_share", [entry.version], entry.served.labelled_share


def _age(moment: float) -> float:
    return max(time.time() - moment, 0)
