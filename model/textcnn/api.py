"""train, evaluate, audit and compare. The commands of the same names call these functions.

Each takes its rows as a path, as a DataFrame, or as a list of texts and a list of labels. What
needs torch or scikit-learn is imported inside the functions, so the base install can evaluate.
"""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Unpack

from textcnn.base.file_kinds import FileKind
from textcnn.base.files import check_output
from textcnn.base.progress import Note, OnProgress, print_notes, tell
from textcnn.curation import audit as auditing
from textcnn.curation.audit import Audit
from textcnn.data.dataset import Dataset, read_dataset
from textcnn.data.given import Data, FilePath, as_dataset, as_dataset_or_texts, as_labelled_and_pool
from textcnn.data.side_tables.class_map import read_class_map
from textcnn.data.side_tables.classes import read_classes
from textcnn.data.source import DataOptions, Source
from textcnn.errors import DataError, SettingsError, require_extra
from textcnn.evaluation import evaluate as evaluating
from textcnn.evaluation.comparison import Comparison
from textcnn.evaluation.evaluate_outcome import Evaluation
from textcnn.evaluation.report import write_report
from textcnn.evaluation.unmeasured import Unmeasured
from textcnn.inference.classifier import Classifier
from textcnn.labels.names import Label
from textcnn.settings import ExportSettings, Settings, changed_settings
from textcnn.workflows.prepared import Prepared

Model = Classifier | FilePath
Params = Settings | FilePath | None


def train(
    data: Data,
    labels: Iterable[Any] | None = None,
    *,
    start_from: Model | None = None,
    params: Params = None,
    on_progress: OnProgress = print_notes,
    **options: Any,
) -> Classifier:
    """Train a model on labelled texts.

    Args:
        data: A file, a DataFrame or a list of records. With `labels`, a list of texts.
        labels: A label, or a list of labels, for each text, if `data` is a list of texts.
        start_from: A model to continue from, or its path.
        params: A file like params.yaml to take the settings from.
        on_progress: Called with each `Note` and `Epoch`. By default, notes are printed.
        **options: How to read the rows (`text`, `label`, `time`, `sheet`, `separator`,
            `label_names`, `class_map`, `task` and so on), and any `train` or `export` setting, such
            as `seed`, `precision`, `unlabelled` or `classes`.
            `text` and `label` may each be a list of columns.

    Returns:
        The model. Nothing is written until you call its `save`.

    Example:
        >>> textcnn.train("feedback.csv", seed=1, max_epochs=2).predict(["快递还没到"])[0].label
        '物流'
    """
    require_extra("train")
    from textcnn.export.fitting import fit
    from textcnn.training.provenance import tracked_revision
    from textcnn.workflows.tracking import track

    reading = {name: options.pop(name, None) for name in DataOptions.__annotations__}
    exporting = {name: options.pop(name) for name in ExportSettings.model_fields.keys() & options}
    if isinstance(start_from, str | PathLike):
        options["start_from"] = start_from
    settings = changed_settings(params, train=options, export=exporting)
    earlier = start_from or settings.train.start_from
    parent = _loaded(earlier) if earlier else None
    how = settings.data.reading(reading)
    if parent and read_class_map(how.get("class_map")).changes_any_of(parent.labels):
        raise SettingsError("The class map changes the earlier model's classes. Leave --from out.")
    if classes := read_classes(settings.train.classes):
        rows = as_labelled_and_pool(data, labels, how, [one.name for one in classes])
        tell(on_progress, rows.notes)
    else:
        rows = _read(data, labels, how, parent, on_progress)
    if len(rows):
        found = auditing.audit(rows, settings.train.codes)
        tell(on_progress, found.summary(has_teacher=settings.train.has_teacher))
    revision = tracked_revision(Path(data)) if isinstance(data, str | PathLike) else None
    model = fit(rows, settings, on_progress, parent=parent, data_revision=revision)
    track(model, on_progress)
    return model


def evaluate(
    model: Model,
    data: Data,
    labels: Iterable[Any] | None = None,
    *,
    training: Data | None = None,
    training_sheet: str | None = None,
    report: FilePath | None = None,
    language: Literal["auto", "en", "zh"] = "auto",
    learning_curve: bool = False,
    on_progress: OnProgress = print_notes,
    **reading: Unpack[DataOptions],
) -> Evaluation | Unmeasured:
    """Measure a model on labelled rows.

    Args:
        model: A `Classifier`, or the path of one.
        data: The rows, as for `train`. Those that cannot measure the model, such as its own
            training rows, are set aside.
        labels: As for `train`.
        training: The model's training rows. A linear baseline is fitted on them, for comparison.
        training_sheet: Their sheet, if it is not `sheet`.
        report: Where to write an HTML page about the result.
        language: The language of that page. By default, that of the texts.
        learning_curve: Whether the page shows how much more labels would help. Needs `training`.
        on_progress: As for `train`.
        **reading: How to read the rows, as for `train`.

    Returns:
        An `Evaluation`, with `macro_f1`, `accuracy`, `automation`, `metrics.per_class` and
        `set_aside`. If every row is set aside, an `Unmeasured`, whose figures are None.

    Example:
        >>> textcnn.evaluate(clf, ["快递一直没到", "请给我退款"], ["物流", "退款"]).accuracy
        1.0
    """
    if learning_curve and (training is None or not report):
        raise SettingsError("--learning-curve needs --report, and the training rows with --train.")
    if training is not None:
        require_extra("train")
    if report := report and Path(report).expanduser():
        check_output(Path(report), FileKind.REPORT, *_paths(model, data, training))
    classifier = _loaded(model)
    rows = _read(data, labels, reading, classifier, on_progress)
    fitted = _read_training(training, training_sheet, reading, classifier, on_progress)
    result = evaluating.evaluate(classifier, rows, fitted)
    points = []
    tell(on_progress, result.notes)
    if learning_curve and fitted and isinstance(result, Evaluation):
        from textcnn.curation.learning_curve import learning_curve as measure_curve

        points = measure_curve(result, fitted, on_progress)
    if report:
        write_report(Path(report), result, language, points)
        on_progress(Note(f"Wrote {report}."))
    return result


def audit(
    data: Data,
    labels: Iterable[Any] | None = None,
    *,
    suspects: bool = False,
    on_progress: OnProgress = print_notes,
    **reading: Unpack[DataOptions],
) -> Audit:
    """Find what to fix in rows before training on them. They need not have labels yet.

    Args:
        data: The rows, as for `train`.
        labels: As for `train`.
        suspects: Whether to rank the labels that are probably wrong. It takes some seconds.
        on_progress: As for `train`.
        **reading: How to read the rows, as for `train`.

    Returns:
        An `Audit`, with class sizes in `labels`, and `duplicates`, `conflicts` and so on.

    Example:
        >>> textcnn.audit(["很好", "很好", "太慢"], ["好评", "差评", "差评"]).conflicts[0].rows
        [0, 1]
    """
    require_extra("train")
    rows = as_dataset_or_texts(data, labels, reading)
    if not rows.classes:
        rows.notes.append(
            "No labels were found, so only the texts are audited. To start labelling: textcnn "
            "review none"
        )
    tell(on_progress, rows.notes)
    result = auditing.audit(rows)
    if not suspects:
        return result
    from textcnn.curation.suspects import rank_suspects

    return dataclasses.replace(result, suspects=rank_suspects(rows))


def compare(
    old: Model | None,
    new: Model,
    data: Data,
    labels: Iterable[Any] | None = None,
    *,
    protect: Mapping[str, float] | None = None,
    must_pass: Mapping[str, Label] | FilePath | None = None,
    training: Data | None = None,
    training_sheet: str | None = None,
    params: Params = None,
    on_progress: OnProgress = print_notes,
    **reading: Unpack[DataOptions],
) -> Comparison:
    """Decide whether a new model should replace the old one.

    Args:
        old: The model in use, or its path. With None, the rival is a linear baseline.
        new: The candidate, or its path.
        data: Labelled rows, as for `train`. Those that either model trained on are left out.
        labels: As for `train`.
        protect: For some classes, the lowest recall that the new model may have.
        must_pass: Texts with the labels that the new model must give them, or a file of such rows.
        training: Rows to fit the linear baseline on, if `old` is None.
        training_sheet: Their sheet, if it is not `sheet`.
        params: A file like params.yaml to take the `gate` settings from.
        on_progress: As for `train`.
        **reading: How to read the rows, as for `train`.

    Returns:
        A `Comparison`, whose `verdict` is `promote`, `reject` or `inconclusive`.

    Example:
        >>> textcnn.compare(clf, clf, "feedback.csv").verdict
        'inconclusive'
    """
    require_extra("train")
    from textcnn.evaluation.compare import compare as apply_gate
    from textcnn.workflows.stand_ins import gate_on, has_learnt_test_rows

    candidate = _loaded(new)
    if isinstance(must_pass, str | PathLike):
        required = read_dataset(Source(Path(must_pass)).for_model(candidate), checked=True)
        must_pass = dict(zip(required.texts, required.labels, strict=True))
    gate = changed_settings(params).gate
    added = {
        "protect": {**gate.protect, **(protect or {})},
        "must_pass": {**gate.must_pass, **(must_pass or {})},
    }
    settings = changed_settings(params, gate=added)
    gate = settings.gate
    class_map = read_class_map(reading.get("class_map") or settings.data.class_map)
    rival = _loaded(old) if old else None
    prepared = Prepared.around(Path(data)) if isinstance(data, str | PathLike) else None
    if prepared and (prepared.class_map or has_learnt_test_rows(candidate, prepared)):
        prepared = dataclasses.replace(prepared, class_map=class_map or prepared.class_map)
        return gate_on(prepared, rival, candidate, settings, on_progress)
    if settings.data.class_map and not reading.get("class_map"):
        reading["class_map"] = Path(settings.data.class_map)
    rows = _read(data, labels, reading, candidate, on_progress)
    fitted = _read_training(training, training_sheet, reading, candidate, on_progress)
    return apply_gate(rival, candidate, rows, gate, fitted, class_map=class_map)


def _loaded(model: Model) -> Classifier:
    return model if isinstance(model, Classifier) else Classifier.load(model)


def _paths(*inputs: object) -> Sequence[Path]:
    return [Path(given) for given in inputs if isinstance(given, str | PathLike)]


def _read(
    data: Data,
    labels: Iterable[Any] | None,
    reading: DataOptions,
    model: Classifier | None,
    on_progress: OnProgress,
) -> Dataset:
    rows = as_dataset(data, labels, reading, model)
    tell(on_progress, rows.notes)
    return rows


def _read_training(
    data: Data | None,
    sheet: str | None,
    reading: DataOptions,
    model: Classifier,
    on_progress: OnProgress,
) -> Dataset | None:
    if data is None:
        if sheet:
            raise DataError("Leave out --train-sheet: it is for reading --train.")
        return None
    reading = reading | DataOptions(time=None, sheet=sheet or reading.get("sheet"))
    rows = as_dataset(data, None, reading, model, shares_options=not sheet)
    tell(on_progress, rows.notes)
    return rows
