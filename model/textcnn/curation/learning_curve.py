"""How macro-F1 grows with the number of labelled rows."""

import numpy as np

from textcnn.base.progress import OnProgress
from textcnn.data.dataset import Dataset
from textcnn.errors import DataError
from textcnn.evaluation.charts import Point
from textcnn.evaluation.evaluate import measure
from textcnn.evaluation.evaluate_outcome import Evaluation
from textcnn.export.fitting import fit
from textcnn.settings import ExportSettings, Settings, train_settings
from textcnn.training.provenance import PATH_SETTINGS

_SHARES = (0.125, 0.25, 0.5)
_OUTSIDE_HELP = dict.fromkeys(PATH_SETTINGS)


def learning_curve(
    evaluation: Evaluation, training: Dataset, on_progress: OnProgress
) -> list[Point]:
    """Train with the model's settings, less outside help, on nested samples of `training`."""
    recorded = evaluation.classifier.file.record.provenance.origin.parameters
    settings = Settings(
        train=train_settings({**recorded, **_OUTSIDE_HELP, "device": "auto"}),
        export=ExportSettings(max_quantisation_loss=100),
    )
    helped = any(recorded[name] for name in _OUTSIDE_HELP) or bool(evaluation.cross_validated)
    tested = set(evaluation.data.texts)
    training = training.take(np.flatnonzero([text not in tested for text in training.texts]))
    order = np.random.default_rng(settings.train.seed).permutation(len(training))
    points = []
    for share in (*_SHARES, 1.0) if helped else _SHARES:
        sample = training.take(np.sort(order[: round(share * len(order))]))
        if not len(sample):
            continue
        try:
            classifier = fit(sample, settings, on_progress)
        except DataError:  # This share of a small file is too little to train on.
            continue
        points.append(
            (float(len(sample)), measure(classifier, evaluation.data, evaluation.evidence).macro_f1)
        )
    return points if helped else [*points, (float(len(training)), evaluation.macro_f1)]
