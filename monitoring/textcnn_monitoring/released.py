"""Reading the workspaces of versions 0.1 and 0.2, which did not tell served traffic from files."""

import dataclasses
import datetime as dt
import time
from collections.abc import Iterable
from typing import Any

from textcnn_monitoring.causes import KINDS, Cause
from textcnn_monitoring.entries import FORMAT_VERSION, Entry
from textcnn_monitoring.periods import Calendar
from textcnn_monitoring.signals import Reading


def from_format_1(document: dict[str, Any]) -> Entry:
    versions = {version: set(span) for version, span in document["versions"].items()}
    for version, spans in document.pop("stints", {}).items():
        versions[version].update(moment for span in spans for moment in span)
    document["versions"] = {version: sorted(times) for version, times in versions.items()}
    return Entry.from_json(document | {"format": FORMAT_VERSION})


def from_snapshot(name: str, snapshot: dict[str, Any]) -> Entry:
    """Version 0.1 kept only Evidently's snapshot: no usual values, and no times of rows."""
    start = dt.datetime.fromisoformat(snapshot["timestamp"]).replace(tzinfo=dt.UTC).timestamp()
    signals = {}
    rows = 0
    for result in snapshot["metric_results"].values():
        stated = result["metric_value_location"]["metric"]["params"]
        if "column" in stated:
            signals[stated["column"]] = _reading(result["value"], stated.get("tests") or ())
        else:
            rows = int(result["value"])
    alarms = {kind: signals.pop(f"{kind} alarm", None) for kind in KINDS}
    kinds = [kind for kind, alarm in alarms.items() if alarm and alarm.value]
    calendar = Calendar(next((tag for tag in snapshot["tags"] if tag in ("day", "week")), None))
    named = ", ".join(tag for tag in snapshot["tags"] if tag != calendar.period)
    model = snapshot["metadata"]["model"]
    return Entry(
        id=name,
        calendar=calendar,
        start=start,
        model=model,
        versions={model: [start, calendar.end(start) - 0.001] if calendar.period else [start]},
        rows=rows,
        unmeasured=0,
        drift=bool(kinds),
        verdict=snapshot["metadata"]["verdict"],
        causes=[Cause(kind, kind, f"Found: {named}.") for kind in kinds],
        signals=signals,
    )


def _reading(value: float, tests: Iterable[dict[str, Any]]) -> Reading:
    limits = {"Greater" in test["type"]: test["threshold"] for test in tests}
    reading = Reading(value, value, limits.get(True), limits.get(False))
    return dataclasses.replace(reading, usual=0) if reading.alarm else reading


def main_calendar(entries: Iterable[Entry]) -> Calendar | None:
    """The one that becomes the history's: that of the newest rows, and days before weeks."""
    past = [x for x in entries if x.calendar.period and not x.check and x.start <= time.time()]
    newest = max(past, key=lambda x: (x.last, x.calendar.period == "day"), default=None)
    return newest.calendar if newest else None
