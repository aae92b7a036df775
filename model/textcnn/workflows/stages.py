"""The stages that DVC and Kubeflow Pipelines both run: paths and settings in, files out.

A stage imports torch or scikit-learn only if it needs them, since each takes seconds.
"""

import dataclasses
import json
from pathlib import Path

import numpy as np

from textcnn.base.files import write_json
from textcnn.base.progress import OnProgress, ignore
from textcnn.curation.audit import audit
from textcnn.data.dataset import Dataset, read_dataset
from textcnn.data.source import Source
from textcnn.data.splits import (
    hold_out_for_testing,
    may_measure,
)
from textcnn.data.stored import load_rows, save_rows
from textcnn.errors import DataError
from textcnn.evaluation.charts import Point
from textcnn.evaluation.comparison import Comparison
from textcnn.evaluation.evaluate import Evaluation, evaluate
from textcnn.evaluation.report import write_report
from textcnn.evaluation.unmeasured import Unmeasured
from textcnn.inference.classifier import Classifier
from textcnn.labels.inheritance import Inheritance
from textcnn.settings import Settings
from textcnn.text.codes import exact_tokenizer
from textcnn.text.likeness import near_groups
from textcnn.training.provenance import file_revision

ROWS = "rows.jsonl"
TRAIN = "train.jsonl"
TEST = "test.jsonl"
SOURCE = "source.json"


def read_prepared(prepared: Path, side: str) -> Dataset:
    return load_rows(prepared / side)


def prepare_stage(data: Path, settings: Settings, prepared: Path) -> list[str]:
    """Split the user's file into training and test rows. Gives the short form of the audit."""
    return _split(read_dataset(settings.data.source(data)), file_revision(data), settings, prepared)


def extract_stage(source: Source, revision: str, folder: Path) -> list[str]:
    """The first half of `prepare_stage`: store the chosen columns, and none of the others."""
    rows = read_dataset(source)
    save_rows(rows, folder / ROWS)
    about = {"name": rows.name, "rows": rows.rows, "text_column": rows.text_column}
    write_json(folder / SOURCE, {"revision": revision or None, **about})
    return rows.notes


def split_stage(extracted: Path, settings: Settings, prepared: Path) -> list[str]:
    """The second half of `prepare_stage`."""
    origin = json.loads((extracted / SOURCE).read_bytes())
    revision = origin.pop("revision")
    rows = dataclasses.replace(load_rows(extracted / ROWS), **origin)
    return _split(rows, revision, settings, prepared)


def _split(rows: Dataset, revision: str | None, settings: Settings, prepared: Path) -> list[str]:
    groups = near_groups(exact_tokenizer().scan(rows.texts))
    if not may_measure(rows).any():
        raise DataError(
            f"Every row of {rows.name} was picked, or was labelled by a model, so none can test a "
            "model. Add ordinary rows that people labelled, such as a review's random ones."
        )
    held = hold_out_for_testing(groups, rows, settings.prepare.test_share)
    if not held.any():
        raise DataError(
            f"In {rows.name}, each class is one text or one template, so any test row would have "
            "a near-copy in training. Add rows that differ in wording, or split by data.time."
        )
    training = rows.take(np.flatnonzero(~held))
    test = rows.take(np.flatnonzero(held))
    notes = [*rows.notes, *audit(rows, settings.train.codes).summary()]
    notes.append(f"{len(training):,} rows to train on and {len(test):,} to test on.")
    if teaching := int((~may_measure(rows)).sum()):
        notes.append(f"{teaching:,} rows were picked, or labelled by a model, and so only teach.")
    for side, name in ((training, "training"), (test, "test")):
        if absent := sorted(set(rows.classes) - set(side.classes)):
            notes.append(f"The {name} rows have no {', '.join(absent[:10])}.")
    if echoes := int(np.isin(groups[held], groups[~held]).sum()):
        notes.append(f"{echoes:,} test rows have a near-copy in training, and will be set aside.")
    if (
        training.times is not None
        and len(np.unique(training.times[np.isfinite(training.times)])) == 1
    ):
        training = dataclasses.replace(training, times=None)
        notes.append("The training rows all have one time, so validation cannot be by time.")
    save_rows(training, prepared / TRAIN)
    save_rows(test, prepared / TEST)
    write_json(prepared / SOURCE, {"revision": revision, "text_column": rows.text_column})
    return notes


def train_stage(
    prepared: Path, settings: Settings, checkpoint: Path, on_progress: OnProgress = ignore
) -> None:
    from textcnn.training.recipe import train

    origin = json.loads((prepared / SOURCE).read_bytes())
    rows = dataclasses.replace(read_prepared(prepared, TRAIN), text_column=origin["text_column"])
    train(rows, settings.train, on_progress, data_revision=origin["revision"]).save(checkpoint)


def export_stage(
    prepared: Path,
    checkpoint: Path,
    settings: Settings,
    predecessor: Inheritance,
    model: Path,
    on_progress: OnProgress = ignore,
) -> Classifier:
    """`predecessor` has the targets and the rules of the registry's current model."""
    from textcnn.export.finishing import export
    from textcnn.training.checkpoint import Checkpoint

    rows = read_prepared(prepared, TRAIN)
    exported = export(Checkpoint.read(checkpoint), rows, settings.export, predecessor, on_progress)
    exported.save(model)
    return exported


def evaluate_stage(
    prepared: Path, model: Path, settings: Settings, folder: Path, on_progress: OnProgress = ignore
) -> Evaluation | Unmeasured:
    """Write metrics.json, per_class.json, confusion.json and report.html."""
    training = read_prepared(prepared, TRAIN)
    result = evaluate(Classifier.load(model), read_prepared(prepared, TEST), training)
    curve: list[Point] = []
    if settings.evaluate.learning_curve and isinstance(result, Evaluation):
        from textcnn.curation.learning_curve import learning_curve

        curve = learning_curve(result, training, on_progress)
    write_report(folder / "report.html", result, settings.evaluate.language, curve)
    write_json(folder / "metrics.json", result.headline() | {"model_bytes": model.stat().st_size})
    write_json(folder / "per_class.json", result.as_dict()["per_class"])
    write_json(folder / "confusion.json", _true_and_predicted(result))
    return result


def _true_and_predicted(result: Evaluation | Unmeasured) -> list[dict[str, str]]:
    if isinstance(result, Unmeasured):
        return []
    return [
        {"actual": actual, "predicted": predicted}
        for actual, counts in zip(result.metrics.labels, result.metrics.confusion, strict=True)
        for predicted, count in zip([*result.metrics.labels, "(no label)"], counts, strict=True)
        for _ in range(count)
    ]


def compare_stage(
    prepared: Path, old: Classifier | None, model: Path, settings: Settings
) -> Comparison:
    from textcnn.evaluation.compare import compare

    test = read_prepared(prepared, TEST)
    training = read_prepared(prepared, TRAIN)
    return compare(old, Classifier.load(model), test, settings.gate, training)
