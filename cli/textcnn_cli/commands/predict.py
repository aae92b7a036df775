"""predict, explain, info and export."""

import dataclasses
import sys
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import textcnn
from textcnn.base.display import percent
from textcnn.base.file_kinds import FileKind
from textcnn.base.files import check_output
from textcnn.data.source import DataOptions, Source
from textcnn.errors import TextCNNError, require_extra
from textcnn.text.fields import readable
from textcnn_cli import options
from textcnn_cli.data_options import reads_data, reads_texts, refuse_without_data
from textcnn_cli.output import answer, err, notes, out, print_json, printable, show_notes

if TYPE_CHECKING:
    from textcnn.inference.prediction import Prediction


class Method(StrEnum):
    exact = "exact"
    gradcam = "gradcam"


class ExportFormat(StrEnum):
    onnx = "onnx"
    torchscript = "torchscript"
    mar = "mar"
    html = "html"
    slim = "slim"
    mlflow = "mlflow"


@reads_texts
def predict(
    model: options.Model,
    texts: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[TEXT]...", help="With none and no --file, standard input is read."
        ),
    ] = None,
    file: Annotated[
        Path | None, typer.Option(metavar="DATA", help="A table, or a text on each line.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write .csv, .tsv, .xlsx, .jsonl or .parquet."),
    ] = None,
    top: Annotated[
        int | None, typer.Option(min=0, metavar="K", help="Give only the K likeliest classes.")
    ] = None,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Classify texts, or every row of a file.

    Example: `textcnn predict tickets.textcnn --file new.xlsx -o labelled.xlsx`
    """
    from textcnn.inference.prediction import predictions_in
    from textcnn.workflows.scoring import open_texts, predict_rows, write_predictions

    if texts and file:
        raise TextCNNError("Give texts or --file, not both.")
    if not texts and not file and sys.stdin.isatty():
        raise TextCNNError("Give a text to classify, or --file DATA, or pipe lines in.")
    if output:
        check_output(output, FileKind.TABLE, model, file)
    classifier = textcnn.Classifier.load(model)
    with open_texts(classifier, texts or [], Source(file or Path("-"), **reading)) as opened:
        if output:
            scored = write_predictions(output, opened, classifier.engine.predict, top)
            notes(scored.notes)
            if as_json:
                print_json({"output": str(output), **dataclasses.asdict(scored)})
            else:
                out(f"Wrote {scored.rows:,} rows to {output}; {scored.review:,} need review.")
        else:
            for rows, answers in predict_rows(classifier.engine.predict, opened):
                said = zip(map(opened.text_of, rows), predictions_in(answers), strict=True)
                _print_predictions(said, as_json, top)
        notes([] if texts else opened.notes)


def _print_predictions(
    answers: Iterable[tuple[str, "Prediction"]], as_json: bool, top: int | None
) -> None:
    for text, prediction in answers:
        if as_json and top is not None:
            ranked = sorted(prediction.probabilities.items(), key=lambda pair: -pair[1])
            print_json(prediction.as_dict() | {"probabilities": dict(ranked[:top])})
        elif as_json:
            print_json(prediction.as_dict())
        else:
            decision = prediction.decision + (
                f" ({prediction.reason})" if prediction.reason else ""
            )
            decision += f", by the rule {prediction.rule}" if prediction.rule else ""
            if parent := getattr(prediction, "sure_parent", None):
                decision += f", under {parent}"
            cells = (
                ", ".join(prediction.labels) or "-",
                percent(prediction.confidence),
                decision,
                readable(text),
            )
            print(*map(printable, cells), sep="\t")


@reads_data
def explain(
    model: options.Model,
    typed: Annotated[
        str,
        typer.Argument(metavar="TEXT", help="The text to explain, or a JSON object of its fields."),
    ],
    method: Annotated[
        Method, typer.Option(help="exact scores add up to the logit.")
    ] = Method.exact,
    for_label: Annotated[
        str | None, typer.Option("--for", help="Explain this class, not the predicted one.")
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(metavar="TRAIN", help="Also list the training rows that taught this."),
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="How many of those rows.")] = 10,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Show which phrases decided a text's label.

    Example: `textcnn explain tickets.textcnn "快递三天了还没到"`
    """
    from textcnn.workflows.scoring import typed_texts

    classifier = textcnn.Classifier.load(model)
    refuse_without_data(data, reading)
    (text,) = typed_texts(classifier, [typed])
    explanation = classifier.explain(text, method=method.value, label=for_label)
    if not data:
        answer(explanation, as_json)
        return
    require_extra("train")
    from textcnn.curation.teaching import ExplanationWithRows, teaching_rows
    from textcnn.data.given import as_dataset

    rows = as_dataset(data, None, reading, classifier)
    label = explanation.label
    examples = teaching_rows(classifier, text, label, rows, top, show_notes) if label else []
    answer(ExplanationWithRows(explanation, examples), as_json)


def info(model: options.Model, as_json: options.Json = False) -> None:
    """Show what a model holds and where it came from.

    Example: `textcnn info tickets.textcnn`
    """
    answer(textcnn.Classifier.load(model).info(), as_json)


def export(
    model: options.Model,
    form: Annotated[
        ExportFormat,
        typer.Option(
            "--format", help="mar is for TorchServe; html is one offline page; slim is for clients."
        ),
    ],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="A file. For mlflow, or mar on KServe, a folder."),
    ],
    name: Annotated[str, typer.Option(help="For mar: the model's name in URLs.")] = "textcnn",
    as_json: options.Json = False,
) -> None:
    """Convert a model for another runtime.

    Example: `textcnn export tickets.textcnn --format onnx -o tickets.onnx`
    """
    classifier = textcnn.Classifier.load(model)
    gap = None
    if form is ExportFormat.mar:
        from textcnn_serving.torchserve.archive import write_archive, write_layout

        write = write_archive if output.suffix.lower() == ".mar" else write_layout
        files = write(classifier, output, name)
    elif form is ExportFormat.mlflow:
        from textcnn.export.mlflow_model import export_mlflow

        export_mlflow(classifier, output)
        files = [output]
    elif form in (ExportFormat.html, ExportFormat.slim):
        from textcnn.export.for_clients import export_page, export_slim

        files = [output]
        if form is ExportFormat.html:
            export_page(classifier, output)
        else:
            export_slim(classifier, output, model)
    else:
        require_extra("onnx" if form is ExportFormat.onnx else "train")
        from textcnn.export.portable import export_portable

        vocabulary, gap = export_portable(
            classifier, "onnx" if form is ExportFormat.onnx else "torchscript", output
        )
        files = [output, vocabulary]
    held = {
        "thresholds": classifier.sections.policy.targets or classifier.sections.labels.cutoffs,
        "rules": classifier.sections.rules,
    }
    left_out = [name for name, present in held.items() if present and gap is not None]
    if left_out:
        err(
            "This export gives only probabilities. "
            f"It cannot hold the model's {' or '.join(left_out)}.",
            "yellow",
        )
    if as_json:
        print_json(
            {"files": list(map(str, files)), "largest_difference": gap, "left_out": left_out}
        )
        return
    out(f"Wrote {', '.join(map(str, files))}.")
    if gap is not None:
        out(f"Its probabilities are within {gap:.1e} of the native ones. See docs/library.md.")
