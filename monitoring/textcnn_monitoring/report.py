"""One window as an HTML page."""

import html
from pathlib import Path

from textcnn.base.files import write_text
from textcnn_monitoring.drift import CLASS_SIGNAL, Finding
from textcnn_monitoring.snapshots import Snapshot, evidently_page, make_snapshot
from textcnn_monitoring.summary import JudgedWindow
from textcnn_monitoring.true_labels import RECALL_SIGNAL
from textcnn_monitoring.wording import Bilingual, render, say, served_sentence

_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; "
    "img-src data: blob:; font-src data:"
)
_HEAD = (
    f'<head><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
    '<meta name="viewport" content="width=device-width, initial-scale=1">'
)


def write_report(path: Path, judged: JudgedWindow, finding: Finding | None, language: str) -> None:
    has_details = finding and judged.entry.drift is not None
    snapshot = make_snapshot(judged.entry, finding) if finding and has_details else None
    write_text(path, report_page(judged, snapshot, language))


def report_page(judged: JudgedWindow, snapshot: Snapshot | None, language: str) -> str:
    """The verdict, its examples and its signals, above Evidently's page if there is one."""
    entry = judged.entry
    signals = [
        (_title(name), _figure(name, x.value), _figure(name, x.usual), x.alarm)
        for name, x in sorted(entry.kept_signals().items(), key=lambda item: not item[1].alarm)
        if entry.verdict_in_chinese  # Version 0.1 stored neither that nor the usual values.
    ]
    title = " · ".join(filter(None, [(judged.time or "")[:10], entry.version]))
    summary = render(
        "report.html",
        language,
        judged=judged,
        entry=entry,
        title=title,
        signals=signals,
        served=entry.served and entry.served.labelled and served_sentence(entry.served),
        has_details=bool(snapshot),
    )
    page = evidently_page(snapshot) if snapshot else "<html><head></head><body></body></html>"
    head = f"{_HEAD}<title>{html.escape(title)}</title>"
    return page.replace("<head>", head, 1).replace("<body>", f"<body>{summary}", 1)


def _title(signal: str) -> Bilingual:
    if signal.startswith(CLASS_SIGNAL):
        return say("signal_class", label=signal.removeprefix(CLASS_SIGNAL))
    if signal.startswith(RECALL_SIGNAL):
        return say("signal_recall", label=signal.removeprefix(RECALL_SIGNAL))
    return say(f"signal_{signal}")


def _figure(signal: str, value: float) -> str:
    return f"{2**value - 1:.0f}" if signal == "log2_length" else f"{value:.1%}"
