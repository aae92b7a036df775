"""Printing. Users' text is never read as markup, and its control codes never reach a terminal."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from textcnn.evaluation.evaluate import Evaluation
    from textcnn.inference.explanation import Explanation

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    return _CONTROL.sub(" ", str(text))


def _console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    return Console(file=stream, highlight=False, width=None if stream.isatty() else 160)


def out(text: str = "", style: str = "") -> None:
    _console().print(Text(printable(text), style), soft_wrap=True)


def err(text: str, style: str = "") -> None:
    _console(stderr=True).print(Text(printable(text), style), soft_wrap=True)


def notes(lines: Iterable[str]) -> None:
    for line in lines:
        err(line, "dim")


def print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False, allow_nan=False))


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def table(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, numbers: Sequence[int] = ()
) -> None:
    """`numbers` are the positions of the columns to align right."""
    grid = Table(box=box.SIMPLE_HEAD, show_header=any(header), pad_edge=False)
    for at, name in enumerate(header):
        grid.add_column(
            Text(printable(name)), justify="right" if at in numbers else "left", overflow="fold"
        )
    for row in rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    _console().print(grid)


def print_evaluation(result: "Evaluation") -> None:
    metrics, baseline = result.metrics, result.baseline
    rows = [
        [name, own.support, *map(percent, (own.precision, own.recall, own.f1))]
        + ([percent(baseline.per_class[name].f1)] if baseline else [])
        for name, own in metrics.per_class.items()
    ]
    header = ["class", "rows", "precision", "recall", "F1"] + ["baseline F1"] * bool(baseline)
    table(header, rows, numbers=range(1, 6))
    if len(metrics.labels) <= 12:
        width = len(metrics.labels) + any(row[-1] for row in metrics.confusion)
        counts = zip(metrics.labels, metrics.confusion, strict=True)
        header = ["true \\ predicted", *metrics.labels, "(none)"][: width + 1]
        table(header, ([name, *row[:width]] for name, row in counts), numbers=range(1, 14))
    models = {"textcnn": metrics, "linear baseline (TF-IDF, SVM)": baseline}
    table(
        [f"on {metrics.rows:,} rows", "accuracy", "macro-F1"],
        ([name, percent(m.accuracy), percent(m.macro_f1)] for name, m in models.items() if m),
        numbers=(1, 2),
    )
    delivered = result.automation
    thresholds = "its thresholds" if result.classifier.model.policy.targets else "no thresholds"
    out(
        f"With {thresholds}, the model accepts {percent(delivered.share)} of these rows, and "
        f"{percent(delivered.precision)} of those are right."
    )


def print_explanation(text: str, explanation: "Explanation") -> None:
    if explanation.label is None:
        out("No label: the text is empty or has no token that the model knows.")
        return
    out(f"{explanation.label} ({explanation.probability:.1%})", "bold")
    spans = explanation.spans
    largest = max((abs(span.score) for span in spans), default=0) or 1
    coloured = Text(printable(text))
    for span in spans:
        if (strength := abs(span.score) / largest) >= 0.15:
            pale = round(235 - 150 * strength)
            colour = f"rgb({pale},235,{pale})" if span.score > 0 else f"rgb(255,{pale},{pale})"
            coloured.stylize(f"black on {colour}", span.start, span.end)
    _console().print(coloured, soft_wrap=True)
    strongest = sorted(spans, key=lambda span: -abs(span.score))
    rows = [[span.text, f"{span.score:+.2f}"] for span in strongest[:8]]
    if explanation.method == "exact":
        if rest := strongest[8:]:
            rows.append([f"({len(rest)} more)", f"{sum(span.score for span in rest):+.2f}"])
        rows += [
            ["(baseline)", f"{explanation.baseline:+.2f}"],
            ["= logit", f"{explanation.logit:+.2f}"],
        ]
    table(["phrase", "score"], rows, numbers=[1])


def announce(message: str, url: str, as_json: bool) -> None:
    """Say that a server is ready."""
    err(f"{message} (Ctrl-C stops it)", "green")
    if as_json:
        print_json({"url": url})
        sys.stdout.flush()
