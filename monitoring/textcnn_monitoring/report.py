"""One window as an HTML page."""

from functools import cache
from importlib import resources
from pathlib import Path

import jinja2

from textcnn.base.files import write_text
from textcnn_monitoring.drift import CLASS_SIGNAL, Finding
from textcnn_monitoring.snapshots import make_snapshot, page_without_plots
from textcnn_monitoring.summary import Judged
from textcnn_monitoring.wording import Bilingual, say

_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; "
    "img-src data: blob:; font-src data:"
)
_HEAD = (
    f'<head><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
)


def write_report(path: Path, judged: Judged, finding: Finding | None, language: str) -> None:
    """The verdict, its examples and its signals, above Evidently's page if the rows are at hand."""
    entry = judged.entry

    def shown(said: Bilingual) -> str:
        """A window that textcnn 0.1.0 stored has only English."""
        return said.zh if language == "zh" and said.zh else said.en

    snapshot = make_snapshot(entry, finding) if finding and entry.drift is not None else None
    signals = [
        (shown(_title(name)), _figure(name, x.value), _figure(name, x.usual), x.alarm)
        for name, x in sorted(entry.kept_signals().items(), key=lambda item: not item[1].alarm)
        if entry.verdict_in_chinese  # textcnn 0.1.0 stored neither that nor the usual values.
    ]
    summary = _template().render(
        judged=judged,
        entry=entry,
        language=language,
        signals=signals,
        has_details=bool(snapshot),
        shown=shown,
        say=lambda key, **values: shown(say(key, **values)),
        either=lambda english, chinese: shown(Bilingual(english, chinese)),
    )
    page = page_without_plots(snapshot) if snapshot else "<html><head></head><body></body></html>"
    write_text(path, page.replace("<head>", _HEAD, 1).replace("<body>", f"<body>{summary}", 1))


def _title(signal: str) -> Bilingual:
    if signal.startswith(CLASS_SIGNAL):
        return say("signal_class", label=signal.removeprefix(CLASS_SIGNAL))
    return say(f"signal_{signal}")


def _figure(signal: str, value: float) -> str:
    return f"{2**value - 1:.0f}" if signal == "log2_length" else f"{value:.1%}"


@cache
def _template() -> jinja2.Template:
    source = (resources.files(__package__) / "templates/report.html").read_text("utf-8")
    return jinja2.Environment(autoescape=True, trim_blocks=True).from_string(source)
