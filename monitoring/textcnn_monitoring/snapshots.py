"""A window as an Evidently snapshot, with one tested mean for each signal, and the panels for them.

Evidently gets numbers that our tokeniser computed, and our limits. Its own word counts are zero for
Chinese, and its default drift tests raise false alarms on windows of these sizes. Importing it
takes seconds, so its files are written without it. A test holds them to what its `Report` gives.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from textcnn.text.damage import DAMAGE
from textcnn_monitoring.causes import CLASS_SIGNAL, KINDS
from textcnn_monitoring.history import History, write_if_changed
from textcnn_monitoring.signals import Reading
from textcnn_monitoring.windows import RELATIVE_SIGNALS, Window, stable_id

Snapshot = dict[str, Any]  # as Evidently stores it
# Evidently puts names into scripts and Markdown unescaped. These look the same and mean nothing.
_LOOKALIKES = str.maketrans("<>&\"'`\\[]{}*", "＜＞＆＂＇｀＼［］｛｝＊")
_EXCESS = "{} above usual"
_CHECK = "check"  # the tag of a window that is no part of the history
_PANELS = (
    ("Alarms", "1 where that cause was found", [f"{kind} alarm" for kind in KINDS]),
    (
        "Altered texts",
        "Share of texts. If it rises, fix the caller",
        [*DAMAGE, "empty", *map(_EXCESS.format, RELATIVE_SIGNALS)],
    ),
    (
        "New vocabulary",
        "If it rises alone, label new data",
        ["oov_rate", "unseen_bigram_rate", "emerging_phrases"],
    ),
    ("Confidence and accuracy", "Accuracy needs labels", ["confidence", "accuracy", "precision"]),
)


def inert(text: str) -> str:
    text = text.encode("utf-8", "replace").decode().translate(_LOOKALIKES)
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", text)


def make_snapshot(window: Window) -> Snapshot:
    kinds = {cause.kind for cause in window.causes}
    # These are for a chart. They have no limits, since each repeats some signal's test.
    readings = {f"{kind} alarm": Reading(kind in kinds, 0, None, None) for kind in KINDS}
    for name, own in window.kept_signals().items():
        usual = min(own.usual, own.value)
        excess = Reading(own.value - usual, 0, None, (own.high or 0) - usual)
        readings |= (
            {_EXCESS.format(name): excess} if name in RELATIVE_SIGNALS else {inert(name): own}
        )
    results = [_result("Row count in dataset", window.rows, "RowCount")]
    results += [_result(_title(x), own.value, "MeanValue", column=x) for x, own in readings.items()]
    tests = [test for name, own in readings.items() for test in _tests(_title(name), own)]
    counters = [
        {"value": str(sum(test["state"] == state for test in tests)), "label": state.upper()}
        for state in ("success", "warning", "fail", "error")
    ]
    # A model that took over during a period is drawn from then on, beside the one before it.
    start = max(window.start, window.first // 60 * 60) if window.calendar.period else window.start
    moment = window.calendar.moment(start)
    tag = _CHECK if window.check else window.calendar.period or _CHECK
    return {
        "report": {"items": []},
        "name": f"{moment:%Y-%m-%d} · {window.version}",
        "timestamp": moment.replace(tzinfo=None).isoformat(),
        "metadata": {
            "model": window.version,
            "verdict": window.said.en,
            "zone": window.calendar.zone_name,
        },
        "tags": [tag, *(cause.name for cause in window.causes)],
        "metric_results": dict(results),
        "top_level_metrics": [name for name, _ in results],
        "widgets": [_widget("counter", counters=counters), _widget("test_suite", tests=tests)],
        "tests_widgets": [],  # These would be behind a tab.
    }


def _title(column: str) -> str:
    return f"Mean value of '{column}'"


def _result(title: str, value: float, kind: str, **params: str) -> tuple[str, dict[str, Any]]:
    metric = {
        "metric_id": stable_id(title),
        "params": {"type": f"evidently:metric_v2:{kind}", **params},
    }
    return stable_id(title), {
        "type": "evidently:metric_result_v2:SingleValue",
        "display_name": title,
        "metric_value_location": {"metric": metric, "param": {}},
        "widget": [],
        "tests": [],
        "value": float(value),
    }


def _tests(title: str, reading: Reading) -> Iterator[dict[str, Any]]:
    low = reading.low if reading.low and reading.low > 0 else None
    for name, limit, side in (("Greater", low, -1), ("Less", reading.high, 1)):
        if limit is not None:
            yield {
                "title": f"{title}: {name} or Equal {limit:.3f}",
                "description": f"{title}: Actual value {reading.value:.3f}",
                "state": "fail" if side * (reading.value - limit) > 0 else "success",
                "groups": [],
            }


def _widget(kind: str, **params: Any) -> dict[str, Any]:
    params["v2_test"] = True
    return {"type": kind, "title": "", "size": 2, "id": stable_id(kind), "params": params}


def write_snapshot(path: Path, window: Window) -> None:
    if window.drift is None:
        path.unlink(missing_ok=True)
    else:
        write_if_changed(path, make_snapshot(window))


def write_project(history: History) -> None:
    """Evidently's own files, so that its tools can open the workspace too."""
    project = {
        "id": history.folder.name,
        "name": inert(history.name),
        "description": "Drift, by textcnn",
        "org_id": None,
        "version": "2",
    }
    write_if_changed(history.folder / "metadata.json", project)
    write_if_changed(history.folder / "dashboard.json", _dashboard(history.windows))


def _dashboard(windows: list[Window]) -> dict[str, Any]:
    if not windows:
        return {"tabs": [], "panels": []}
    tag = windows[-1].calendar.period or _CHECK
    classes = [inert(name) for name in windows[-1].kept_signals() if name.startswith(CLASS_SIGNAL)]
    described = (*_PANELS, ("Predicted classes", "Share of texts", classes))
    panels = [_panel(tag, *panel) for panel in described if panel[-1]]
    tab = {"id": stable_id(tag), "title": f"By {tag}", "panels": [panel["id"] for panel in panels]}
    return {"tabs": [tab], "panels": panels}


def _panel(tag: str, title: str, description: str, columns: list[str]) -> dict[str, Any]:
    metric = {
        "tags": [tag],
        "metadata": {},
        "metric": "evidently:metric_v2:MeanValue",
        "view_params": {},
    }
    return {
        "id": stable_id(tag + title),
        "title": title,
        "subtitle": description,
        "size": "full",
        "values": [
            metric | {"legend": name, "metric_labels": {"column": name}} for name in columns
        ],
        "plot_params": {"plot_type": "bar", "is_stacked": True}
        if title == "Alarms"
        else {"plot_type": "line"},
    }
