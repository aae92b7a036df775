"""A window as an Evidently snapshot, with one tested mean for each signal, and the panels for them.

Evidently gets numbers that our tokeniser computed, and our limits. Its own word counts are zero for
Chinese, and its default drift tests raise false alarms on windows of these sizes.
"""

import json
import re
import uuid
from pathlib import Path
from typing import Any

import numpy as np

from textcnn.base.files import write_text
from textcnn.text.damage import DAMAGE
from textcnn_monitoring.causes import KINDS
from textcnn_monitoring.drift import CLASS_SIGNAL, Finding
from textcnn_monitoring.entries import RELATIVE_SIGNALS, Entry
from textcnn_monitoring.history import History
from textcnn_monitoring.quiet_evidently import load_evidently
from textcnn_monitoring.signals import Reading, Signal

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


def make_snapshot(entry: Entry, finding: Finding) -> Snapshot:
    load_evidently()
    import pandas
    from evidently import DataDefinition, Dataset, Report
    from evidently.metrics import MeanValue, RowCount
    from evidently.tests import gte, lte

    kinds = {cause.kind for cause in entry.causes}
    rows = max(len(finding.window.features), 1)
    signals = {  # for a chart. They have no limits, since each repeats some signal's test.
        f"{kind} alarm": Signal(np.full(rows, kind in kinds), Reading(kind in kinds, 0, None, None))
        for kind in KINDS
    }
    for name in entry.kept_signals():
        signal = finding.signals[name]
        signals |= (
            {_EXCESS.format(name): _excess(signal)}
            if name in RELATIVE_SIGNALS
            else {inert(name): signal}
        )
    metrics = [RowCount()]
    for name, signal in signals.items():
        low, high = signal.reading.low, signal.reading.high
        tests = [gte(round(low, 6))] if low is not None and low > 0 else []
        tests += [lte(round(high, 6))] if high is not None else []
        metrics.append(MeanValue(column=name, tests=tests))
    frame = pandas.DataFrame(
        {name: pandas.Series(x.values, dtype=float) for name, x in signals.items()}
    )
    data = Dataset.from_pandas(
        frame, data_definition=DataDefinition(numerical_columns=list(signals))
    )
    # A model that took over during a period is drawn from then on, beside the one before it.
    moment = entry.calendar.moment(
        max(entry.start, entry.first // 60 * 60) if entry.calendar.period else entry.start
    )
    # Phrases and examples stay out: a workspace is kept longer, and read more widely, than a log.
    metadata = {"model": entry.version, "verdict": entry.verdict, "zone": entry.calendar.zone_name}
    tags = [
        _CHECK if entry.check else entry.calendar.period or _CHECK,
        *(cause.name for cause in entry.causes),
    ]
    snapshot = Report(metrics).run(
        data,
        None,
        timestamp=moment.replace(tzinfo=None),
        tags=list(map(inert, tags)),
        metadata=metadata,
        name=f"{moment:%Y-%m-%d} · {entry.version}",
    )
    return _without_plots(_as_json(snapshot.to_snapshot_model()))


def _excess(signal: Signal) -> Signal:
    value = signal.reading.value
    usual = signal.reading.usual
    high = signal.reading.high or 0
    usual = min(usual, value)
    return Signal(signal.values - usual, Reading(value - usual, 0, None, high - usual))


def write_snapshot(path: Path, entry: Entry, finding: Finding) -> None:
    if entry.drift is None:
        path.unlink(missing_ok=True)
    else:
        write_text(path, json.dumps(make_snapshot(entry, finding)))


def _without_plots(snapshot: Snapshot) -> Snapshot:
    """A histogram for each signal is nine tenths of a snapshot. The tests say all that matters."""
    for result in snapshot["metric_results"].values():
        result["widget"] = []
    return snapshot | {"widgets": [x for x in snapshot["widgets"] if x["type"] != "big_graph"]}


def evidently_page(snapshot: Snapshot) -> str:
    """Its tests alone. The other panels repeat their figures, or are blank."""
    load_evidently()
    from evidently.core.report import Snapshot as EvidentlySnapshot

    tests = snapshot["tests_widgets"]
    shown: Snapshot = _without_plots(snapshot) | {"widgets": tests, "tests_widgets": []}
    return str(EvidentlySnapshot.load_dict(shown).get_html_str(as_iframe=False))


def write_project(history: History) -> None:
    """Evidently's own files, so that its tools can open the workspace too."""
    project = {
        "id": history.folder.name,
        "name": inert(history.name),
        "description": "Drift, by textcnn",
        "org_id": None,
        "version": "2",
    }
    write_text(history.folder / "metadata.json", json.dumps(project))
    write_text(history.folder / "dashboard.json", json.dumps(_dashboard(history.windows)))


def _dashboard(windows: list[Entry]) -> dict[str, Any]:
    if not windows:
        return {"tabs": [], "panels": []}
    tag = windows[-1].calendar.period or _CHECK
    classes = [inert(name) for name in windows[-1].kept_signals() if name.startswith(CLASS_SIGNAL)]
    described = (*_PANELS, ("Predicted classes", "Share of texts", classes))
    panels = [_panel(tag, *panel) for panel in described if panel[-1]]
    tab = {"id": _id(tag), "title": f"By {tag}", "panels": [panel["id"] for panel in panels]}
    return {"tabs": [tab], "panels": panels}


def _panel(tag: str, title: str, description: str, columns: list[str]) -> dict[str, Any]:
    metric = {
        "tags": [tag],
        "metadata": {},
        "metric": "evidently:metric_v2:MeanValue",
        "view_params": {},
    }
    return {
        "id": _id(tag + title),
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


def _id(name: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"textcnn:{name}"))


def _as_json(model: Any) -> dict[str, Any]:
    from evidently.legacy.utils import NumpyEncoder

    document: dict[str, Any] = json.loads(json.dumps(model.dict(), cls=NumpyEncoder))
    return document
