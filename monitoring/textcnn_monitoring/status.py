"""What an on-call person needs to know about a project, and the same as Prometheus metrics."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from textcnn_monitoring.entries import Entry
from textcnn_monitoring.history import History
from textcnn_monitoring.periods import Calendar
from textcnn_monitoring.timeline import headline, same_since

_STALE_SECONDS = 2 * 86_400  # after the end of the newest window


@dataclass(frozen=True)
class Status:
    entries: list[Entry]  # of one calendar
    present: Entry  # whose verdict stands for now
    since: Entry

    @classmethod
    def of(cls, history: History, calendar: Calendar | None = None) -> "Status | None":
        """By default, of the calendar that has the newest rows. Days go before weeks."""
        calendars = ranked_calendars(history)
        chosen = calendar if calendar in calendars else next(iter(calendars), None)
        entries = [entry for entry in _of_traffic(history) if entry.calendar == chosen]
        if not (entries := entries or [x for x in history.entries if x.calendar == chosen]):
            return None
        present = headline(entries)
        return cls(entries, present, same_since(entries, present))

    @property
    def newest(self) -> Entry:
        return self.entries[-1]

    @property
    def is_stale(self) -> bool:
        return time.time() - self.newest.end > _STALE_SECONDS


def _of_traffic(history: History) -> list[Entry]:
    """A file without dates does not speak for the present while there are recent dated rows."""
    dated = [entry for entry in history.entries if entry.is_dated]
    is_recent = dated and history.entries[-1].last - dated[-1].end <= _STALE_SECONDS
    return dated if is_recent else history.entries


def ranked_calendars(history: History) -> list[Calendar]:
    newest = {entry.calendar: 0.0 for entry in history.entries}
    newest |= {entry.calendar: entry.last for entry in _of_traffic(history)}
    periods, zone_name = ("day", "week", None), history.zone_name
    return sorted(
        newest, key=lambda x: (-newest[x], periods.index(x.period), x.zone_name != zone_name)
    )


def metrics_page(histories: Sequence[History]) -> bytes:
    from prometheus_client import CollectorRegistry, Gauge, generate_latest

    registry = CollectorRegistry()
    drift, cause, verdict_time, checked = (
        Gauge(f"textcnn_drift{name}", meaning, ["project", *labels], registry=registry)
        for name, meaning, labels in (
            ("", "The newest verdict: 1 for drift, 0 for none, -1 for no verdict.", []),
            ("_cause", "1 for each kind of cause in that verdict.", ["kind"]),
            ("_verdict_age_seconds", "Since the newest text that has a verdict.", []),
            ("_check_age_seconds", "Since drift last ran.", []),
        )
    )
    for history in histories:
        if history.checked:
            checked.labels(history.name).set(time.time() - history.checked)
        if status := Status.of(history):
            drift.labels(history.name).set(
                -1 if status.present.drift is None else status.present.drift
            )
            for named in status.present.causes:
                cause.labels(history.name, named.kind).set(1)
        # With no verdict yet, the wait counts from the first text.
        judged = [entry.last for entry in _of_traffic(history) if entry.drift is not None]
        if times := judged or [entry.first for entry in history.entries[:1]]:
            verdict_time.labels(history.name).set(time.time() - max(times))
    return generate_latest(registry)
