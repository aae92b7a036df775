"""The Evidently workspace: one project, its panels, and a snapshot for each window."""

import json
import uuid
from pathlib import Path
from typing import Any

from textcnn.base.files import write_text
from textcnn.inference.classifier import Classifier
from textcnn.text.damage import DAMAGE
from textcnn_monitoring.quiet_evidently import load_evidently
from textcnn_monitoring.snapshots import KINDS, charted_classes, inert

_PANELS = (
    ("Alarms", "1 where that cause was found", [f"{kind} alarm" for kind in KINDS]),
    (
        "Altered texts",
        "Share of texts. If it rises, fix the caller",
        [*DAMAGE, "empty", "truncation"],
    ),
    (
        "New vocabulary",
        "If it rises alone, label new data",
        ["oov_rate", "unseen_bigram_rate", "emerging_phrases"],
    ),
    ("Confidence and accuracy", "Accuracy needs labels", ["confidence", "accuracy"]),
    ("Length", "log2 of the number of tokens", ["log2_length"]),
    (
        "Script and template",
        "Share of the fastest-growing script, and of the commonest first or last words",
        ["script", "template"],
    ),
)


def project_id(name: str) -> uuid.UUID:
    return uuid.uuid5(uuid.NAMESPACE_URL, f"textcnn:{name}")


def add_snapshot(
    folder: Path, project: str, classifier: Classifier, key: str, snapshot: Any
) -> None:
    """Write the snapshot under an id made from `key`, so that a rerun replaces it.

    The files are Evidently's own, but written whole: its dashboard may be reading them.
    """
    load_evidently()
    from evidently.legacy.utils import NumpyEncoder
    from evidently.sdk.models import ProjectModel
    from evidently.ui.storage.local.base import (
        DASHBOARD_FILE_NAME,
        PROJECT_FILE_NAME,
        SNAPSHOTS_DIR_NAME,
    )

    identity = project_id(project)
    home = folder / str(identity)
    files = {
        f"{SNAPSHOTS_DIR_NAME}/{uuid.uuid5(identity, key)}.json": snapshot.to_snapshot_model(),
        DASHBOARD_FILE_NAME: _dashboard(classifier),
        PROJECT_FILE_NAME: ProjectModel(
            id=identity, name=inert(project), description="Drift, by textcnn"
        ),
    }
    for name, content in files.items():
        write_text(home / name, json.dumps(content.dict(), cls=NumpyEncoder))


def _dashboard(classifier: Classifier) -> Any:
    from evidently.sdk.models import DashboardModel, PanelMetric
    from evidently.sdk.panels import bar_plot_panel, line_plot_panel

    classes = "Predicted classes", "Share of texts", list(map(inert, charted_classes(classifier)))
    panels = [
        (bar_plot_panel if title == "Alarms" else line_plot_panel)(
            title=title,
            description=description,
            values=[
                PanelMetric(legend=name, metric="MeanValue", metric_labels={"column": name})
                for name in names
            ],
            size="full" if title == classes[0] else "half",
        )
        for title, description, names in (*_PANELS, classes)
    ]
    return DashboardModel(tabs=[], panels=panels)
