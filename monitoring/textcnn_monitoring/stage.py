"""A whole drift run, as the command, the DVC stage and the KFP component do it."""

import hashlib
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textcnn.data.table import Source
from textcnn.inference.classifier import Classifier
from textcnn.settings import Settings
from textcnn_monitoring.drift import Finding, diagnose
from textcnn_monitoring.snapshots import make_snapshot, write_html
from textcnn_monitoring.windows import Period, read_windows
from textcnn_monitoring.workspace import add_snapshot


@dataclass(frozen=True)
class Outputs:
    report: Path | None = None
    workspace: Path | None = None
    project: str = "textcnn"


def run_drift(
    classifier: Classifier, source: Source, by: Period | None, last_days: float | None,
    outputs: Outputs, notes: list[str],
) -> dict[str, Any]:  # fmt: skip
    """Gives the newest window, with every window under `windows`.

    If that is too small, as today's may be, it gives the one before, but never an older one. A
    window that was not measured is not passed over, since later ones will not be measured either.
    """
    summaries, latest = [], deque[Finding](maxlen=2)
    for window in read_windows(classifier, source, by, notes, last_days):
        latest.append(finding := diagnose(classifier, window))
        summaries.append(finding.as_dict())
        if finding.drift is not None and outputs.workspace:
            snapshot = make_snapshot(classifier, finding, [by] if by else [])
            add_snapshot(
                outputs.workspace, outputs.project, classifier, _key(finding, by), snapshot
            )
    telling = (own for own in reversed(latest) if own.drift is not None or own.window.unmeasured)
    newest = next(telling, latest[-1])
    if outputs.report:
        snapshot = None if newest.drift is None else make_snapshot(classifier, newest, [])
        write_html(outputs.report, newest, snapshot)
    return newest.as_dict() | {"windows": summaries}


def _key(finding: Finding, by: Period | None) -> str:
    """A period keeps its key as it fills up. Any other window is known by its content."""
    if by and finding.window.start:
        return f"{by} {finding.window.start:%Y-%m-%d}"
    return hashlib.sha256(finding.window.features.tobytes()).hexdigest()


def drift_stage(
    model: Path, data: Path, settings: Settings, report: Path, workspace: Path | None = None
) -> dict[str, Any]:
    own = settings.drift
    source, outputs = Source(data, text=own.text, time=own.time), Outputs(report, workspace)
    return run_drift(Classifier.load(model), source, own.by, own.last_days, outputs, [])
