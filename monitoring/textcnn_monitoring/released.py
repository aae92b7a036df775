"""Reading the workspaces of versions 0.1 to 0.3."""

import dataclasses
import datetime as dt
import time
from collections.abc import Iterable
from typing import Any

from textcnn_monitoring.causes import KINDS, Cause
from textcnn_monitoring.periods import Calendar
from textcnn_monitoring.signals import Reading
from textcnn_monitoring.windows import Window


def window(document: dict[str, Any]) -> dict[str, Any]:
    """Return a window of any format in today's. Formats 1 and 2 stored a verdict's sentence."""
    for version, spans in document.get("stints", {}).items():  # of format 1
        times = {*document["versions"][version], *(moment for span in spans for moment in span)}
        document["versions"][version] = sorted(times)
    verdict = document.get("verdict", "")
    return {
        "has_model": "at hand" not in verdict,
        "has_texts": "no text to label" not in verdict,
    } | document


def last_run(document: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had a window of each serving version's newest labels."""
    qualities = {}
    for latest in document.get("latest_labels", ()):
        signals = latest["signals"].items()
        targets = {
            name: own["usual"] for name, own in signals if name.startswith(("prec", "recall"))
        }
        qualities[next(iter(latest["versions"]))] = latest | {
            "since": latest["start"],
            "targets": targets,
        }
    return {"qualities": qualities} | document


def from_snapshot(name: str, snapshot: dict[str, Any]) -> Window:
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
    return Window(
        id=name,
        calendar=calendar,
        start=start,
        model=model,
        versions={model: [start, calendar.end(start) - 0.001] if calendar.period else [start]},
        rows=rows,
        has_usual_values=False,
        causes=[Cause(kind, kind, f"Found: {named}.") for kind in kinds],
        signals=signals,
    )


def _reading(value: float, tests: Iterable[dict[str, Any]]) -> Reading:
    limits = {"Greater" in test["type"]: test["threshold"] for test in tests}
    reading = Reading(value, value, limits.get(True), limits.get(False))
    return dataclasses.replace(reading, usual=0) if reading.alarm else reading


def main_calendar(windows: Iterable[Window]) -> Calendar | None:
    """The one that becomes the history's: that of the newest rows, and days before weeks."""
    past = [x for x in windows if x.calendar.period and not x.check and x.start <= time.time()]
    newest = max(past, key=lambda x: (x.last, x.calendar.period == "day"), default=None)
    return newest.calendar if newest else None
