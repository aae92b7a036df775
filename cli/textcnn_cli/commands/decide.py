"""evaluate, policy and compare."""

import dataclasses
import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from textcnn.data.table import DataOptions
from textcnn.errors import TextCNNError, require_extra
from textcnn.file_kinds import FileKind
from textcnn.files import check_output
from textcnn_cli import options
from textcnn_cli.data_options import reads_data
from textcnn_cli.output import notes, out, percent, print_evaluation, print_json, table
from textcnn_cli.progress import progress_bars

if TYPE_CHECKING:
    from textcnn.data.dataset import Dataset

Training = Annotated[
    Path | None,
    typer.Option("--train", metavar="DATA", help="The training rows, to fit the linear baseline."),
]
TrainingSheet = Annotated[
    str | None, typer.Option("--train-sheet", help="The sheet of --train, if it is not --sheet.")
]


def _training_rows(
    path: Path | None, sheet: str | None, reading: DataOptions, labels: list[str]
) -> "Dataset | None":
    from textcnn.data.table import Source

    own = reading | DataOptions(time=None, sheet=sheet or reading["sheet"])
    return options.labelled(Source(path, **own), labels) if path else None


class Language(StrEnum):
    auto = "auto"
    en = "en"
    zh = "zh"


@reads_data
def evaluate(
    model: options.Model,
    data: options.Data,
    report: Annotated[Path | None, typer.Option(help="Also write this HTML page.")] = None,
    language: Annotated[
        Language, typer.Option("--language", "--lang", help="The page's language.")
    ] = Language.auto,
    training: Training = None,
    training_sheet: TrainingSheet = None,
    curve: Annotated[
        bool, typer.Option("--learning-curve", help="Add one to the page; needs --train.")
    ] = False,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Measure a model on labelled rows.

    Example: `textcnn evaluate tickets.textcnn test.csv --report report.html`
    """
    from textcnn.data.table import Source
    from textcnn.evaluation.evaluate import evaluate as measure
    from textcnn.evaluation.report import write_report
    from textcnn.inference.classifier import Classifier

    if curve and not (training and report):
        raise TextCNNError("--learning-curve needs --report, and the training rows with --train.")
    if training:
        require_extra("train")
    if report:
        check_output(report, FileKind.REPORT, model, data, training)
    classifier = Classifier.load(model)
    rows = options.labelled(Source(data, **reading), classifier.labels)
    fitted = _training_rows(training, training_sheet, reading, classifier.labels)
    result, points = measure(classifier, rows, fitted), []
    notes(result.notes)
    if curve and fitted:
        from textcnn.curation.learning_curve import learning_curve

        with progress_bars() as on_epoch:
            points = learning_curve(result, fitted, on_epoch)
    if report:
        write_report(report, result, language.value, points)
        notes([f"Wrote {report}."])
    if as_json:
        print_json(result.as_dict())
    else:
        print_evaluation(result)


@reads_data
def policy(
    model: options.Model,
    output: options.Output,
    precision: Annotated[
        float | None, typer.Option(help="Accept as much as possible at this precision.")
    ] = None,
    recall: Annotated[
        list[str] | None, typer.Option(metavar="LABEL=0.9", help="Catch this share of a class.")
    ] = None,
    threshold: Annotated[
        list[str] | None, typer.Option(metavar="LABEL=0.3", help="Set a class's threshold by hand.")
    ] = None,
    keep_in_scope: Annotated[
        float | None,
        typer.Option(
            help=(
                "The share of ordinary texts that pass the out-of-scope test: 0.95 unless set, 1 "
                "for no test."
            )
        ),
    ] = None,
    data: Annotated[
        Path | None, typer.Option(help="Labelled rows to use in place of the held-out scores.")
    ] = None,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Turn targets into thresholds, stored in a new model file.

    Example: `textcnn policy tickets.textcnn --precision 0.95 --recall 投诉=0.9 -o live.textcnn`
    """
    require_extra("train")
    from textcnn.data.table import Source
    from textcnn.evaluation.policy import HeldOut, policy_outcome, with_policy
    from textcnn.inference.classifier import Classifier
    from textcnn.settings import load_settings

    asked = {
        "precision": precision,
        "recall": options.shares(recall, "--recall") or None,
        "threshold": options.shares(threshold, "--threshold") or None,
        "keep_in_scope": keep_in_scope,
    }
    stated = [
        f"export.{k}={json.dumps(v, ensure_ascii=False)}" for k, v in asked.items() if v is not None
    ]
    if not stated:
        raise TextCNNError("Give a target: --precision, --recall, --threshold or --keep-in-scope.")
    targets = load_settings(None, stated).export
    check_output(output, FileKind.MODEL, model, data)
    classifier = Classifier.load(model)
    held_out = HeldOut.stored_in(classifier.model)
    if data:
        rows = options.labelled(Source(data, **reading), classifier.labels)
        held_out = HeldOut.unseen_rows(classifier, rows)
        notes([f"{len(held_out.truth):,} of these {len(rows):,} rows are new to the model."])
    decided = with_policy(classifier.model, held_out, targets)
    decided.save(output)
    outcome = policy_outcome(decided, held_out)
    if as_json:
        print_json({"model": str(output), "version": decided.version, **outcome})
        return
    claim, accept = decided.policy.claim, decided.policy.accept
    table(
        ["class", "becomes the label from", "is accepted from", "recall"],
        (
            [
                name,
                percent(claim.get(name)),
                percent(accept.get(name)),
                percent(outcome["recall"].get(name)),
            ]
            for name in decided.labels
        ),
        numbers=(1, 2, 3),
    )
    low, high = map(percent, outcome["share_accepted_interval"])
    out(
        f"On {outcome['rows']:,} held-out rows, {percent(outcome['share_accepted'])} are accepted "
        f"({low} to {high}), with precision {percent(outcome['precision'])} (at least "
        f"{percent(outcome['precision_lower_bound'])}, with 95% confidence). Wrote {output}."
    )


@reads_data
def compare(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The model in use, or none.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The candidate.")],
    data: options.Data,
    protect: Annotated[
        list[str] | None, typer.Option(metavar="LABEL=0.8", help="A floor for a class's recall.")
    ] = None,
    must_pass: Annotated[
        Path | None, typer.Option(metavar="DATA", help="Labelled texts that NEW must get right.")
    ] = None,
    training: Training = None,
    training_sheet: TrainingSheet = None,
    check: Annotated[bool, typer.Option("--check", help="Exit with 3 unless promoted.")] = False,
    params: options.Params = None,
    overrides: options.Overrides = None,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Decide whether a new model should replace the old one.

    Example: `textcnn compare live.textcnn new.textcnn test.csv --protect 投诉=0.85 --check`
    """
    require_extra("train")
    from textcnn.data.dataset import read_dataset
    from textcnn.data.table import Source
    from textcnn.evaluation.compare import compare as judge
    from textcnn.inference.classifier import Classifier
    from textcnn.settings import load_settings

    stated = list(overrides or [])
    floors = load_settings(params, stated).gate.protect | options.shares(protect, "--protect")
    gate = load_settings(
        params, [*stated, f"gate.protect={json.dumps(floors, ensure_ascii=False)}"]
    ).gate
    candidate = Classifier.load(new)
    current = None if old.lower() == "none" else Classifier.load(old)
    if must_pass:
        required = read_dataset(Source(must_pass), checked=True)
        texts = dict(zip(required.texts, required.labels, strict=True))
        gate = gate.model_copy(update={"must_pass": gate.must_pass | texts})
    rows = options.labelled(Source(data, **reading), candidate.labels)
    fitted = _training_rows(training, training_sheet, reading, candidate.labels)
    result = judge(current, candidate, rows, gate, fitted)
    if as_json:
        print_json(dataclasses.asdict(result))
    else:
        out(
            f"Verdict: {result.verdict}",
            "bold green" if result.verdict == "promote" else "bold red",
        )
        for reason in result.reasons:
            out(f"- {reason}")
        out(
            f"Compared on {result.rows:,} rows; {result.rows_trained_on:,} were left out as "
            "trained on."
        )
        if result.labels_added:
            out(f"New classes: {', '.join(result.labels_added)}.")
        if changed := result.changed:
            out(
                f"{changed['rows']:,} answers changed: {changed['fixed']:,} fixed, "
                f"{changed['broken']:,} broken."
            )
            if examples := changed["examples"][:10]:
                table(list(examples[0]), (list(example.values()) for example in examples))
    if check and result.verdict != "promote":
        raise typer.Exit(3)
