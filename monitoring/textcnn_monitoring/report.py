"""One window as an HTML page."""

import html
from pathlib import Path

from textcnn.base.files import write_text
from textcnn_monitoring.drift import Finding
from textcnn_monitoring.snapshots import make_snapshot
from textcnn_monitoring.summary import Judged
from textcnn_monitoring.wording import Said, say


def write_report(path: Path, judged: Judged, finding: Finding | None, language: str) -> None:
    """The verdict and its examples, above Evidently's own page if the rows are at hand."""
    entry = judged.entry

    def shown(said: Said) -> str:
        """A window that textcnn 0.1.0 stored has only English."""
        return html.escape(said.zh if language == "zh" and said.zh else said.en)

    snapshot = make_snapshot(entry, finding) if finding and entry.drift is not None else None
    causes = "".join(
        f"<li><b>{shown(say('kind_' + cause.kind))}</b>: "
        f"{shown(Said(cause.detail, cause.detail_in_chinese))}<ul>"
        + "".join(f"<li><code>{html.escape(text)}</code></li>" for text in cause.examples)
        + "</ul></li>"
        for cause in judged.causes
    )
    when = f" · {judged.time[:10]}" if judged.time else ""
    colour = {True: "#b3261e", False: "#1a7f37", None: "#5d6b7c"}[entry.drift]
    summary = (
        f'<section id="verdict" lang="{language}" '
        'style="font:16px/1.6 system-ui,sans-serif;padding:16px 32px;'
        'background:#fff;color:#1c2633">'
        f'<h2 style="color:{colour}">{shown(Said(entry.verdict, entry.verdict_in_chinese))}</h2>'
        f"<p>{shown(say('subtitle', rows=entry.rows, version=entry.version))}{when}</p>"
        f"<ul>{causes}</ul><p>{shown(judged.new_phrases)}</p>"
        f"<p>{shown(say('details')) if snapshot else ''}</p></section>"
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
