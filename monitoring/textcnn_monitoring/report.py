"""One window as an HTML page."""

import html
from pathlib import Path

from textcnn.base.files import write_text
from textcnn_monitoring.drift import Finding
from textcnn_monitoring.snapshots import make_snapshot
from textcnn_monitoring.summary import Judged


def write_report(path: Path, judged: Judged, finding: Finding | None) -> None:
    """The verdict and its examples, above Evidently's own page if the rows are at hand."""
    entry = judged.entry
    snapshot = make_snapshot(entry, finding) if finding and entry.drift is not None else None
    causes = "".join(
        f"<li><b>{cause.kind}</b>: {html.escape(cause.detail)}<ul>"
        + "".join(f"<li><code>{html.escape(text)}</code></li>" for text in cause.examples)
        + "</ul></li>"
        for cause in judged.causes
    )
    when = f" · {judged.time[:10]}" if judged.time else ""
    colour = {True: "#b3261e", False: "#1a7f37", None: "#5d6b7c"}[entry.drift]
    summary = (
        '<section id="verdict" style="font:16px/1.6 system-ui,sans-serif;padding:16px 32px;'
        'background:#fff;color:#1c2633">'
        f'<h2 style="color:{colour}">{html.escape(entry.verdict)}</h2>'
        f"<p>{entry.rows:,} texts · model {html.escape(entry.version)}{when}</p>"
        f"<ul>{causes}</ul><p>{html.escape(judged.new_phrases)}</p></section>"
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
