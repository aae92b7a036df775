"""One window as an HTML page: its verdict, examples and signals, above Evidently's tests."""

import html
import importlib
import os
import warnings
from pathlib import Path
from typing import Any

from textcnn.base.files import write_text
from textcnn_monitoring.causes import signal_title
from textcnn_monitoring.snapshots import make_snapshot
from textcnn_monitoring.summary import DriftSummary
from textcnn_monitoring.windows import Window
from textcnn_monitoring.wording import phrases_sentence, render, served_sentence

_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; "
    "img-src data: blob:; font-src data:"
)
_HEAD = (
    f'<head><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
    '<meta name="viewport" content="width=device-width, initial-scale=1">'
)


def load_evidently() -> Any:
    """Import Evidently's reports, with its telemetry off: the setting is read on import."""
    os.environ["DO_NOT_TRACK"] = "1"
    with warnings.catch_warnings(action="ignore"):
        return importlib.import_module("evidently.core.report")


def write_report(path: Path, summary: DriftSummary, language: str) -> None:
    said, version = summary.health.said, summary.version
    write_text(
        path, report_page(summary.present, summary.name, language, said=said, version=version)
    )


def report_page(window: Window, name: str, language: str, **shown: Any) -> str:
    """`shown` may have another verdict or version than the window's, and a link `back`."""
    shown = {"said": window.said, "version": window.version} | shown
    title = " · ".join(filter(None, [name, (window.time or "")[:10], shown["version"]]))
    page = "<html><head></head><body></body></html>"
    if has_details := window.drift is not None:
        snapshot = load_evidently().Snapshot.load_dict(make_snapshot(window))
        page = snapshot.get_html_str(as_iframe=False)
    shown |= {"served": served_sentence, "phrases": phrases_sentence, "signal_title": signal_title}
    verdict = render(
        "report.html", language, window=window, title=title, has_details=has_details, **shown
    )
    head = f"{_HEAD}<title>{html.escape(title)}</title>"
    return page.replace("<head>", head, 1).replace("<body>", f"<body>{verdict}", 1)
