"""The stages that DVC and Kubeflow Pipelines both run: paths and settings in, files out."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from textcnn.data.audit import audit
from textcnn.data.dataset import Dataset, read_dataset
from textcnn.data.groups import near_groups
from textcnn.data.splits import hold_out_groups, hold_out_newest
from textcnn.data.table import Source
from textcnn.errors import DataError
from textcnn.evaluation.compare import Comparison, compare
from textcnn.evaluation.evaluate import Evaluation, evaluate
from textcnn.evaluation.report import write_report
from textcnn.files import write_json
from textcnn.inference.classifier import Classifier
from textcnn.inference.model_file import ModelFile
from textcnn.progress import OnEpoch, ignore
from textcnn.settings import Settings
from textcnn.text.tokenizer import default_tokenizer
from textcnn.training.checkpoint import Checkpoint
from textcnn.training.export import export
from textcnn.training.provenance import file_revision

TRAIN, TEST, SOURCE = "train.jsonl", "test.jsonl", "source.json"


def read_prepared(prepared: Path, side: str) -> Dataset:
    return read_dataset(Source(prepared / side), checked=True)


def prepare_stage(
    data: Path, settings: Settings, prepared: Path, revision: str | None = None
) -> list[str]:
    """Split the user's file into training and test rows. Gives the short form of the audit."""
    rows = read_dataset(Source(data, **settings.data.model_dump(exclude={"path"})))
    groups, share = near_groups(default_tokenizer().scan(rows.texts)), settings.prepare.test_share
    if rows.times is None:
        held = hold_out_groups(groups, rows.labels, share, "test")
    else:
        held = hold_out_newest(rows.times, share, rows.name)
    if not held.any():
        raise DataError(
            f"In {rows.name}, each class is one text or one template, so any test row would have "
            "a near-copy in training. Add rows that differ in wording, or split by data.time."
        )
    training, test = rows.take(np.flatnonzero(~held)), rows.take(np.flatnonzero(held))
    notes = [*rows.notes, *audit(rows).summary()]
    notes.append(f"{len(training):,} rows to train on and {len(test):,} to test on.")
    for side, name in ((training, "training"), (test, "test")):
        if absent := sorted(set(rows.labels) - set(side.labels)):
            notes.append(f"The {name} rows have no {', '.join(absent[:10])}.")
    if echoes := int(np.isin(groups[held], groups[~held]).sum()):
        notes.append(f"{echoes:,} test rows have a near-copy among the older, training rows.")
    training.save(prepared / TRAIN)
    test.save(prepared / TEST)
    write_json(prepared / SOURCE, {"revision": revision or file_revision(data)})
    return notes


def train_stage(
    prepared: Path, settings: Settings, checkpoint: Path, on_epoch: OnEpoch = ignore
) -> None:
    from textcnn.training.recipe import train  # Only this stage waits for torch.

    revision = json.loads((prepared / SOURCE).read_bytes())["revision"]
    rows = read_prepared(prepared, TRAIN)
    train(rows, settings.train, on_epoch=on_epoch, data_revision=revision).save(checkpoint)


def export_stage(prepared: Path, checkpoint: Path, settings: Settings, model: Path) -> ModelFile:
    exported = export(Checkpoint.read(checkpoint), read_prepared(prepared, TRAIN), settings.export)
    exported.save(model)
    return exported


def evaluate_stage(
    prepared: Path, model: Path, settings: Settings, folder: Path, on_epoch: OnEpoch = ignore
) -> Evaluation:
    """Write metrics.json, per_class.json, confusion.json and report.html."""
    training = read_prepared(prepared, TRAIN)
    result = evaluate(Classifier.load(model), read_prepared(prepared, TEST), training)
    curve: list[Any] = []
    if settings.evaluate.learning_curve:
        from textcnn.curation.learning_curve import learning_curve

        curve = learning_curve(result, training, on_epoch)
    write_report(folder / "report.html", result, settings.evaluate.language, curve)
    write_json(folder / "metrics.json", result.headline() | {"model_bytes": model.stat().st_size})
    write_json(folder / "per_class.json", result.as_dict()["per_class"])
    names = [*result.metrics.labels, "(no label)"]
    pairs = zip(result.truth, result.predicted, strict=True)
    write_json(
        folder / "confusion.json", [{"actual": names[a], "predicted": names[b]} for a, b in pairs]
    )
    return result


def compare_stage(
    prepared: Path, old: Classifier | None, model: Path, settings: Settings
) -> Comparison:
    test, training = read_prepared(prepared, TEST), read_prepared(prepared, TRAIN)
    return compare(old, Classifier.load(model), test, settings.gate, training)
