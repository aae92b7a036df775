"""audit, review and merge."""

import dataclasses
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from textcnn.data.table import DataOptions
from textcnn.errors import require_extra
from textcnn_cli import options
from textcnn_cli.data_options import reads_data
from textcnn_cli.output import notes, out, percent, print_json, table

if TYPE_CHECKING:
    from textcnn.data.audit import Audit

_SHAPES = {"phone": "a phone number", "id": "an ID number", "email": "an e-mail address"}


@reads_data
def audit(
    data: options.Data,
    suspects: Annotated[
        bool, typer.Option("--suspects", help="Also rank the labels that are probably wrong.")
    ] = False,
    top: Annotated[int, typer.Option(min=1, help="How many of each to print; JSON has all.")] = 10,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Say what to fix in labelled data before training on it.

    Example: `textcnn audit tickets.xlsx --suspects`
    """
    require_extra("train")
    from textcnn.data.audit import audit as examine
    from textcnn.data.table import Source

    rows = options.labelled(Source(data, **reading))
    found, ranked = examine(rows), []
    if suspects:
        from textcnn.curation.suspects import rank_suspects

        ranked = rank_suspects(rows)
    if as_json:
        listed = {"suspects": list(map(dataclasses.asdict, ranked))} if suspects else {}
        print_json(dataclasses.asdict(found) | listed)
        return
    _print_audit(found, top)
    if suspects:
        out(f"{len(ranked):,} labels are disputed by models that never saw the row:", "bold")
        table(
            ["row", "label", "suggested", "doubt", "text"],
            ([s.row, s.label, s.suggested, f"{s.score:.2f}", s.text[:60]] for s in ranked[:top]),
        )


def _print_audit(found: "Audit", top: int) -> None:
    from textcnn.data.dataset import list_rows

    out(found.summary()[0], "bold")
    rare = {name: f"rare: {list_rows(rows)}" for name, rows in found.rare_classes.items()}
    table(
        ["class", "rows", "share", ""],
        (
            [name, n, percent(n / found.rows), rare.get(name, "")]
            for name, n in found.labels.items()
        ),
        numbers=(1, 2),
    )
    lengths = ", ".join(f"{name} {size:,}" for name, size in found.lengths.items())
    out(f"Characters: {lengths} (row {found.longest_row}).")
    out("Scripts: " + ", ".join(f"{name} {n:,}" for name, n in found.scripts.items()) + ".")
    for cause, rows in (
        ("No text", found.rows_without_text),
        ("No label", found.rows_without_label),
    ):
        if rows:
            out(f"{cause}, so left out: {len(rows):,} ({list_rows(rows, top)}).")
    for kind, rows in found.personal_data.items():
        out(
            f"Rows that seem to hold {_SHAPES[kind]}, which stays out of the model: {len(rows):,} "
            f"({list_rows(rows, top)})."
        )
    for groups, heading in (
        (found.conflicts, "text(s) have more than one label. Choose one for each:"),
        (found.duplicates, "text(s) are repeated. Copies stay on one side of a split:"),
        (found.near_duplicates, "group(s) of near-duplicates. They stay on one side too:"),
    ):
        if groups:
            out(f"{len(groups):,} {heading}", "bold")
            table(
                ["count", "where", "labels", "text"],
                (
                    [len(g.rows), list_rows(g.rows, 4), ", ".join(g.labels), g.text[:50]]
                    for g in groups[:top]
                ),
            )


@reads_data
def review(
    model: options.Model,
    data: Annotated[
        Path, typer.Argument(metavar="DATA", help="A file, or a traffic log's folder.")
    ],
    output: options.Output,
    rows: Annotated[int, typer.Option(min=0, help="How many rows to choose on merit.")] = 200,
    random: Annotated[int, typer.Option(min=0, help="How many to add at random.")] = 50,
    seed: Annotated[int, typer.Option(min=0, help="For the random rows.")] = 0,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Write a workbook of the rows most worth a person's time.

    Example: `textcnn review tickets.textcnn traffic/ -o review.xlsx`
    """
    require_extra("train")
    from textcnn.curation.selection import read_candidates, select
    from textcnn.curation.workbook import check_review_output, write_review
    from textcnn.data.table import Source
    from textcnn.inference.classifier import Classifier

    check_review_output(output, model, data)
    classifier, remarks = Classifier.load(model), list[str]()
    candidates = read_candidates(Source(data, **reading), classifier.labels, remarks)
    picks = select(classifier, candidates, rows, random, seed)
    notes(remarks)
    write_review(output, picks, classifier.labels)
    kinds = Counter(pick.why for pick in picks)
    if as_json:
        print_json({"output": str(output), "rows": len(picks), "why": kinds})
        return
    out(
        f"Wrote {len(picks)} rows to {output}: "
        f"{', '.join(f'{n} {why}' for why, n in kinds.items())}."
    )
    out(f"Fill in the answer column, then: textcnn merge TRAINING_DATA {output} -o NEW_DATA.csv")


@reads_data
def merge(
    data: options.Data,
    workbook: Annotated[Path, typer.Argument(metavar="WORKBOOK", help="The answered review.")],
    output: options.Output,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Write a copy of DATA with a review's answers: corrections applied, new texts added.

    Example: `textcnn merge tickets.xlsx review.xlsx -o tickets-2.xlsx`
    """
    require_extra("train")
    from textcnn.curation.merge import merge as bring_back
    from textcnn.data.table import Source

    result = bring_back(Source(data, **reading), workbook, output)
    notes(result.notes)
    if as_json:
        print_json(dataclasses.asdict(result))
        return
    out(
        f"Wrote {output}: {len(result.changed)} label(s) changed, {result.labelled} filled in, "
        f"{result.confirmed} confirmed, {result.added} row(s) added; {result.unanswered} not "
        "answered."
    )
    if result.changed:
        table(["row", "from", "to"], (list(change.values()) for change in result.changed[:20]))
    if result.new_labels:
        out(f"New classes: {', '.join(result.new_labels)}. Check that none is a typing mistake.")
    if live := result.live_accuracy:
        low, high = map(percent, live["interval"])
        out(
            f"Live accuracy, from {live['rows']} random rows: {percent(live['accuracy'])} ({low} "
            f"to {high})."
        )
        if live["unanswered"]:
            out(
                f"{live['unanswered']} random rows have no answer; if they were the hard ones, "
                "that is too high."
            )
