"""predict, explain, info and export."""

import dataclasses
import sys
from collections.abc import Iterable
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
from textcnn_cli.output import (
    notes,
    out,
    percent,
    print_explanation,
    print_json,
    printable,
    table,
)

if TYPE_CHECKING:
    from textcnn.inference.classifier import Prediction


class Method(StrEnum):
    exact = "exact"
    gradcam = "gradcam"


class Form(StrEnum):
    onnx = "onnx"
    torchscript = "torchscript"
    mar = "mar"


@reads_data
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
        Path | None, typer.Option("--output", "-o", help="Write .csv, .tsv, .xlsx or .jsonl.")
    ] = None,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Classify texts, or every row of a file.

    Example: `textcnn predict tickets.textcnn --file new.xlsx -o labelled.xlsx`
    """
    from contextlib import nullcontext

    from textcnn.data.reader import OpenTable, open_table
    from textcnn.data.table import Row, Source, Table
    from textcnn.inference.classifier import Classifier
    from textcnn.scoring import predict_rows, write_predictions

    if texts and file:
        raise TextCNNError("Give texts or --file, not both.")
    if not texts and not file and sys.stdin.isatty():
        raise TextCNNError("Give a text to classify, or --file DATA, or pipe lines in.")
    if output:
        check_output(output, FileKind.TABLE, model, file, reading["label_names"])
    classifier = Classifier.load(model)
    source = Source(file or Path("-"), **(reading | DataOptions(label_names=None)))
    typed = Table(["text"], (Row(number, [own]) for number, own in enumerate(texts or [], 1)))
    arguments = nullcontext(OpenTable(Source(Path("the arguments")), typed, 0, None, None))
    with arguments if texts else open_table(source, need_label=False) as opened:
        answers = predict_rows(classifier, opened)
        if output:
            scored = write_predictions(output, opened.table, classifier.labels, answers)
            notes(scored.notes)
            if as_json:
                print_json({"output": str(output), **dataclasses.asdict(scored)})
            else:
                out(f"Wrote {scored.rows:,} rows to {output}; {scored.review:,} need review.")
        else:
            _print_predictions(((opened.text_of(row), answer) for row, answer in answers), as_json)
        notes([] if texts else opened.notes)


def _print_predictions(answers: Iterable[tuple[str, "Prediction"]], as_json: bool) -> None:
    for text, answer in answers:
        if as_json:
            print_json(answer.as_dict())
        else:
            decision = answer.decision + (f" ({answer.reason})" if answer.reason else "")
            cells = answer.label or "-", percent(answer.confidence), decision, text
            print(*map(printable, cells), sep="\t")


def explain(
    model: options.Model,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The text to explain.")],
    method: Annotated[
        Method, typer.Option(help="exact scores add up to the logit.")
    ] = Method.exact,
    label: Annotated[
        str | None, typer.Option("--for", help="Explain this class, not the predicted one.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Show which phrases decided a text's label.

    Example: `textcnn explain tickets.textcnn "快递三天了还没到"`
    """
    from textcnn.inference.classifier import Classifier

    explanation = Classifier.load(model).explain(text, method=method.value, label=label)
    if as_json:
        print_json(explanation.as_dict())
    else:
        print_explanation(text, explanation)


def info(model: options.Model, as_json: options.Json = False) -> None:
    """Show what a model holds and where it came from.

    Example: `textcnn info tickets.textcnn`
    """
    from textcnn.inference.classifier import Classifier

    stored = Classifier.load(model).model
    facts = {
        "version": stored.version,
        "format_version": stored.shape_rules.version,
        "bytes": model.stat().st_size,
        "labels": stored.labels,
        "vocabulary": len(stored.vocabulary),
        "codes": list(stored.shape_rules.codes or ()),
        "widths": stored.widths,
        "filters": stored.weights["filters"].shape[1],
        "ngrams": len(stored.weights["ngram_keys"]),
        "policy": dataclasses.asdict(stored.policy) if stored.policy.targets else None,
        **stored.provenance,
    }
    if as_json:
        print_json(facts)
    else:
        table(["", ""], ([name.replace("_", " "), _plain(value)] for name, value in facts.items()))


def _plain(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(
            f"{key}={_plain(own)}" for key, own in value.items() if own not in (None, {})
        )
    if isinstance(value, list):
        return " ".join(map(_plain, value))
    return "-" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


def export(
    model: options.Model,
    form: Annotated[Form, typer.Option("--format", help="mar is for TorchServe.")],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="A file; for mar, a .mar file or a folder for KServe."),
    ],
    name: Annotated[str, typer.Option(help="For mar: the model's name in URLs.")] = "textcnn",
    as_json: options.Json = False,
) -> None:
    """Convert a model for another runtime.

    Example: `textcnn export tickets.textcnn --format onnx -o tickets.onnx`
    """
    from textcnn.inference.classifier import Classifier

    classifier, gap = Classifier.load(model), None
    if form is Form.mar:
        from textcnn_serving.torchserve.archive import write_archive, write_layout

        write = write_archive if output.suffix.lower() == ".mar" else write_layout
        files = write(classifier.model, output, name)
    else:
        require_extra("onnx" if form is Form.onnx else "train")
        from textcnn.training.portable import export_portable

        vocabulary, gap = export_portable(
            classifier, "onnx" if form is Form.onnx else "torchscript", output
        )
        files = [output, vocabulary]
    if as_json:
        print_json({"files": list(map(str, files)), "largest_difference": gap})
        return
    out(f"Wrote {', '.join(map(str, files))}.")
    if gap is not None:
        out(f"Its probabilities are within {gap:.1e} of the native ones. See docs/library.md.")
