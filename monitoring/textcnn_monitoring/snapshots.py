"""A finding as an Evidently snapshot: one tested mean for each signal, with the verdict on top.

Evidently gets numbers that our tokeniser computed, and our limits. Its own word counts are zero for
Chinese, and its default drift tests raise false alarms on windows of these sizes.
"""

import datetime as dt
import html
import re
from pathlib import Path
from typing import Any

import numpy as np

from textcnn.base.files import write_text
from textcnn.inference.classifier import Classifier
from textcnn_monitoring.drift import CLASS_SIGNAL, Finding
from textcnn_monitoring.quiet_evidently import load_evidently
from textcnn_monitoring.signals import Signal

KINDS = ("preprocessing", "vocabulary", "class_mix", "confidence")
CHARTED_CLASSES = 12
# Evidently puts names into scripts and Markdown unescaped. These look the same and mean nothing.
_LOOKALIKES = str.maketrans("<>&\"'`\\[]{}*", "＜＞＆＂＇｀＼［］｛｝＊")


def inert(text: str) -> str:
    text = text.encode("utf-8", "replace").decode().translate(_LOOKALIKES)
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", text)


def charted_classes(classifier: Classifier) -> list[str]:
    """The signals of the largest classes. Others are in a snapshot only if they raise an alarm."""
    sizes = np.bincount(
        classifier.record.drift_reference.population["predicted"] + 1,
        minlength=len(classifier.labels) + 1,
    )[1:]
    return [
        CLASS_SIGNAL + classifier.labels[at]
        for at in np.argsort(-sizes, kind="stable")[:CHARTED_CLASSES]
    ]


def make_snapshot(classifier: Classifier, finding: Finding, tags: list[str]) -> Any:
    load_evidently()
    import pandas
    from evidently import DataDefinition, Dataset, Report
    from evidently.metrics import MeanValue, RowCount
    from evidently.tests import gte, lte

    found, charted = {cause.kind for cause in finding.causes}, charted_classes(classifier)
    rows = max(len(finding.window.features), 1)
    signals = {f"{kind} alarm": Signal(np.full(rows, kind in found), 0, None, 0) for kind in KINDS}
    for name, own in finding.signals.items():
        if own.alarm or name in charted or not name.startswith(CLASS_SIGNAL):
            signals[inert(name)] = own
    metrics = [RowCount()]
    for name, own in signals.items():
        tests = [gte(round(own.low, 6))] if own.low is not None and own.low > 0 else []
        tests += [lte(round(own.high, 6))] if own.high is not None else []
        metrics.append(MeanValue(column=name, tests=tests))
    frame = pandas.DataFrame(
        {name: pandas.Series(own.values, dtype=float) for name, own in signals.items()}
    )
    data = Dataset.from_pandas(
        frame, data_definition=DataDefinition(numerical_columns=list(signals))
    )
    moment = (finding.window.start or dt.datetime.now(dt.UTC)).replace(tzinfo=None)
    # Phrases and examples stay out: a workspace is kept longer, and read more widely, than a log.
    facts = {"model": classifier.version, "verdict": finding.verdict}
    tags = [*tags, *(cause.name for cause in finding.causes)]
    return Report(metrics).run(
        data, None, timestamp=moment, tags=list(map(inert, tags)), metadata=facts
    )


def write_html(path: Path, finding: Finding, snapshot: Any | None) -> None:
    """The verdict and its examples, above Evidently's own page."""
    causes = "".join(
        f"<li><b>{cause.kind}</b>: {html.escape(cause.detail)}<ul>"
        + "".join(f"<li><code>{html.escape(text)}</code></li>" for text in cause.examples)
        + "</ul></li>"
        for cause in finding.causes
    )
    when = f" · {finding.window.start:%Y-%m-%d}" if finding.window.start else ""
    colour = {True: "#b3261e", False: "#1a7f37", None: "#5d6b7c"}[finding.drift]
    summary = (
        '<section id="verdict" style="font:16px/1.6 system-ui,sans-serif;padding:16px 32px;'
        'background:#fff;color:#1c2633">'
        f'<h2 style="color:{colour}">{html.escape(finding.verdict)}</h2>'
        f"<p>{finding.window.rows:,} texts{when}</p><ul>{causes}</ul></section>"
    )
    page = (
        snapshot.get_html_str(as_iframe=False)
        if snapshot
        else "<html><head></head><body></body></html>"
    )
    policy = (
        "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; "
        "img-src data: blob:; font-src data:"
    )
    head = (
        '<head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
    )
    write_text(path, page.replace("<head>", head, 1).replace("<body>", f"<body>{summary}", 1))
