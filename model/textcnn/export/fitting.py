"""From labelled rows to a finished model in one call: training, and then export."""

from textcnn.base.progress import OnProgress, ignore
from textcnn.data.dataset import Dataset
from textcnn.export.finishing import export
from textcnn.inference.classifier import Classifier
from textcnn.settings import Settings
from textcnn.training.recipe import train


def fit(
    data: Dataset,
    settings: Settings,
    on_progress: OnProgress = ignore,
    *,
    parent: Classifier | None = None,
    data_revision: str | None = None,
) -> Classifier:
    checkpoint = train(
        data, settings.train, on_progress, parent=parent, data_revision=data_revision
    )
    return export(checkpoint, data, settings.export, None, on_progress)
