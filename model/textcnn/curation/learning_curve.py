"""How macro-F1 grows with the number of labelled rows."""

import numpy as np

from textcnn.data.dataset import Dataset
from textcnn.errors import DataError
from textcnn.evaluation.charts import Point
from textcnn.evaluation.evaluate import Evaluation, evaluate
from textcnn.inference.classifier import Classifier
from textcnn.progress import OnEpoch
from textcnn.settings import ExportSettings, train_settings
from textcnn.training.export import export
from textcnn.training.recipe import train

_SHARES = (0.125, 0.25, 0.5)
_OUTSIDE_HELP = dict.fromkeys(("pretrained", "teacher", "unlabelled", "start_from"))


def learning_curve(evaluation: Evaluation, training: Dataset, on_epoch: OnEpoch) -> list[Point]:
    """Train with the model's settings, less outside help, on nested samples of `training`."""
    recorded = evaluation.classifier.model.provenance["parameters"]
    settings = train_settings(recorded | _OUTSIDE_HELP | {"device": "auto"})
    helped = any(recorded[name] for name in _OUTSIDE_HELP)
    order, points = np.random.default_rng(settings.seed).permutation(len(training)), []
    for share in (*_SHARES, 1.0) if helped else _SHARES:
        sample = training.take(np.sort(order[: round(share * len(order))]))
        try:
            checkpoint = train(sample, settings, on_epoch=on_epoch)
        except DataError:  # This share of a small file is too little to train on.
            continue
        model = export(checkpoint, sample, ExportSettings(max_quantisation_loss=100))
        score = evaluate(Classifier(model), evaluation.data).metrics.macro_f1
        points.append((float(len(sample)), score))
    return points if helped else [*points, (float(len(training)), evaluation.metrics.macro_f1)]
