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
from textcnn.data.origins import has_enough_traffic, may_measure
from textcnn.data.side_tables.class_map import read_class_map
from textcnn.data.splits import hold_out_for_testing
from textcnn.data.stored import load_rows, save_pool, save_rows, with_saved_pool
from textcnn.errors import DataError
from textcnn.evaluation.charts import Point
from textcnn.evaluation.comparison import Comparison
from textcnn.evaluation.evaluate import evaluate
from textcnn.evaluation.evaluate_outcome import Evaluation
from textcnn.evaluation.report import write_report
from textcnn.evaluation.unmeasured import Unmeasured
from textcnn.inference.classifier import Classifier
from textcnn.labels.class_map import ClassMap
from textcnn.labels.inheritance import Inheritance
from textcnn.settings import Settings
from textcnn.text.codes import exact_tokenizer
from textcnn.text.likeness import near_groups
from textcnn.training.provenance import file_revision
from textcnn.workflows.prepared import POOL, SOURCE, Prepared
from textcnn.workflows.tracking import track

ROWS = "rows.jsonl"


def prepare_stage(data: Path, settings: Settings, prepared: Path) -> list[str]:
    """Split the user's file into training and test rows. Gives the short form of the audit."""
    rows = read_dataset(settings.data.source(data))
    class_map = read_class_map(settings.data.class_map)
    return _split(rows, file_revision(data), class_map, settings, prepared)


def extract_stage(rows: Dataset, revision: str, class_map: ClassMap, folder: Path) -> None:
    """The first half of `prepare_stage`: store the chosen columns, and none of the others."""
    save_rows(rows, folder / ROWS)
    save_pool(rows, folder / POOL)
    about = {"name": rows.name, "rows": rows.rows, "text_column": rows.text_column}
    about["out_of_scope"] = rows.out_of_scope
    write_json(
        folder / SOURCE, {"revision": revision or None, "class_map": class_map.pairs, **about}
    )


def split_stage(extracted: Path, settings: Settings, prepared: Path) -> list[str]:
    """The second half of `prepare_stage`."""
    origin = json.loads((extracted / SOURCE).read_bytes())
    revision = origin.pop("revision")
    class_map = ClassMap(tuple(map(tuple, origin.pop("class_map"))))
    rows = dataclasses.replace(
        with_saved_pool(load_rows(extracted / ROWS), extracted / POOL), **origin
    )
    return _split(rows, revision, class_map, settings, prepared)


def _split(
    rows: Dataset, revision: str | None, class_map: ClassMap, settings: Settings, prepared: Path
) -> list[str]:
    found = audit(rows, settings.train.codes).summary(has_teacher=settings.train.has_teacher)
    notes = [*rows.notes, *found]
    if has_enough_traffic(rows.origins):
        test = dataclasses.replace(rows.take(np.flatnonzero(may_measure(rows.origins))), times=None)
        Prepared(rows, test, revision, class_map).save(prepared)
        return [
            *notes,
            f"{len(rows):,} rows to train on. {len(test):,} of them are random texts from traffic, "
            "which alone measure the model, by cross-validation.",
        ]
    groups = near_groups(exact_tokenizer().scan(rows.texts))
    if not may_measure(rows.origins).any():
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
    notes.append(f"{len(training):,} rows to train on and {len(test):,} to test on.")
    if teaching := int((~may_measure(rows.origins)).sum()):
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
    if rows.times is not None:
        notes.append("The model learns the test rows too, and a stand-in is measured on them.")
    Prepared(training, test, revision, class_map).save(prepared)
    return notes


def train_stage(
    prepared: Path, settings: Settings, checkpoint: Path, on_progress: OnProgress = ignore
) -> None:
    from textcnn.training.recipe import train

    data = Prepared.read(prepared)
    train(data.learnt, settings.train, on_progress, data_revision=data.revision).save(checkpoint)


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

    data = Prepared.read(prepared)
    inherited = data.class_map.renamed_inheritance(predecessor)
    trained = Checkpoint.read(checkpoint)
    exported = export(trained, data.learnt, settings.export, inherited, on_progress)
    exported.save(model)
    return exported


def evaluate_stage(
    prepared: Path, model: Path, settings: Settings, folder: Path, on_progress: OnProgress = ignore
) -> Evaluation | Unmeasured:
    """Write metrics.json, per_class.json, confusion.json and report.html."""
    from textcnn.workflows.stand_ins import has_learnt_test_rows, stand_in_for

    data = Prepared.read(prepared)
    training = data.training
    shipped = measured = Classifier.load(model)
    if has_learnt_test_rows(shipped, data):
        measured = stand_in_for(shipped, training, settings, on_progress)
    result = evaluate(measured, data.test, training)
    if measured is not shipped and isinstance(result, Evaluation):
        result = dataclasses.replace(result, stands_in_for=shipped.version)
    curve: list[Point] = []
    if settings.evaluate.learning_curve and isinstance(result, Evaluation):
        from textcnn.curation.learning_curve import learning_curve

        curve = learning_curve(result, training, on_progress)
    write_report(folder / "report.html", result, settings.evaluate.language, curve)
    write_json(folder / "metrics.json", result.headline() | {"model_bytes": model.stat().st_size})
    write_json(folder / "per_class.json", result.as_dict()["per_class"])
    write_json(folder / "confusion.json", _true_and_predicted(result))
    track(shipped, on_progress, result.headline(), folder / "report.html")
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
    prepared: Path,
    old: Classifier | None,
    model: Path,
    settings: Settings,
    on_progress: OnProgress = ignore,
) -> Comparison:
    from textcnn.workflows.stand_ins import gate_on

    return gate_on(Prepared.read(prepared), old, Classifier.load(model), settings, on_progress)
