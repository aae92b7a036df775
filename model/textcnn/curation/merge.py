"""Bringing reviewed labels back into a data file."""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from textcnn.base.display import Block, Displayable, Grid, Line, percent
from textcnn.base.file_kinds import FileKind
from textcnn.base.files import check_output
from textcnn.curation.selection import row_ids
from textcnn.curation.workbook import Answer, read_answers
from textcnn.data.output.copies import ChangedRow, write_copy
from textcnn.data.reader import OpenTable, open_table
from textcnn.data.table import Row, Source, Table
from textcnn.errors import DataError
from textcnn.labels.metrics import Interval, wilson_interval
from textcnn.labels.names import distinct_labels, label_key
from textcnn.traffic.reading import is_log

_CORRECTION_KEYS = ("row", "from", "to")


class Correction(NamedTuple):
    row: int
    before: str
    after: str


@dataclass(frozen=True)
class LiveAccuracy:
    """How often the model's suggestion was right, on the rows that were drawn at random."""

    accuracy: float
    interval: Interval
    rows: int
    unanswered: int


@dataclass
class Merge(Displayable):
    answered: int = 0
    unanswered: int = 0
    confirmed: int = 0  # rows of the data that already had the answer
    labelled: int = 0  # rows of the data that had no label
    added: int = 0  # reviewed texts that were not in the data
    changed: list[Correction] = field(default_factory=list)
    new_labels: list[str] = field(default_factory=list)
    live_accuracy: LiveAccuracy | None = None
    notes: list[str] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        changed = [dict(zip(_CORRECTION_KEYS, row, strict=True)) for row in self.changed]
        return dataclasses.asdict(self) | {"changed": changed}

    def blocks(self) -> list[Block]:
        blocks: list[Block] = [
            Line(
                f"{len(self.changed)} label(s) changed, {self.labelled} filled in, "
                f"{self.confirmed} confirmed, {self.added} row(s) added; "
                f"{self.unanswered} not answered."
            )
        ]
        if self.changed:
            blocks.append(Grid(_CORRECTION_KEYS, self.changed[:20]))
        if self.new_labels:
            names = ", ".join(self.new_labels)
            blocks.append(Line(f"New classes: {names}. Check that none is a typing mistake."))
        if live := self.live_accuracy:
            low, high = map(percent, live.interval)
            figures = f"{percent(live.accuracy)} ({low} to {high})"
            blocks.append(Line(f"Live accuracy, from {live.rows} random rows: {figures}."))
            if live.unanswered:
                warning = (
                    "random rows have no answer; if they were the hard ones, that is too high."
                )
                blocks.append(Line(f"{live.unanswered} {warning}"))
        return blocks


def merge(source: Source, workbook: Path, output: Path) -> Merge:
    """Write `source` to `output` with the answers applied to every copy of each reviewed text."""
    check_output(output, FileKind.TABLE, source.path, source.label_names, workbook)
    answers = read_answers(workbook)
    given = _by_id([answer for answer in answers if answer.label], workbook)
    answered = sum(bool(answer.label) for answer in answers)
    result = Merge(answered, len(answers) - answered, live_accuracy=_live_accuracy(answers))
    if is_log(source.path):
        _write(
            OpenTable(source, Table(["text", "label"], iter(())), 0, 1, None), given, output, result
        )
        return result
    with open_table(source, need_label=False) as opened:
        opened = opened.with_any_label([x for a in answers for x in (a.label, a.suggestion) if x])
        _write(opened, given, output, result)
        result.notes[:0] = opened.notes
    return result


def _by_id(answers: list[Answer], workbook: Path) -> dict[str, Answer]:
    if lost := [answer.row for answer in answers if not (answer.id or answer.text.strip())]:
        raise DataError(f"Row {lost[0]} of {workbook} has an answer, but neither an id nor a text.")
    if not answers:
        raise DataError(f"The answer column of {workbook} is empty. Fill it in, and save the file.")
    given: dict[str, Answer] = {}
    for answer, of_text in zip(answers, row_ids([a.text for a in answers]), strict=True):
        first = given.setdefault(answer.id or of_text, answer)
        if label_key(first.label) != label_key(answer.label):
            raise DataError(
                f"Rows {first.row} and {answer.row} of {workbook} are the same text, answered "
                f"'{first.label}' and '{answer.label}'. Make them agree."
            )
    return given


def _live_accuracy(answers: list[Answer]) -> LiveAccuracy | None:
    drawn = [answer for answer in answers if answer.is_random]
    agree = [label_key(a.label) == label_key(a.suggestion) for a in drawn if a.label]
    if not agree:
        return None
    right, rows = sum(agree), len(agree)
    return LiveAccuracy(right / rows, wilson_interval(right, rows), rows, len(drawn) - rows)


def _write(opened: OpenTable, given: dict[str, Answer], output: Path, result: Merge) -> None:
    table, rows = opened.table, list(opened.table.rows_in_step())
    current = [opened.label_of(row).strip() for row in rows]
    known = distinct_labels(filter(None, current + [a.suggestion for a in given.values()]))
    labels = distinct_labels([*known, *(answer.label for answer in given.values())])
    result.new_labels = labels[len(known) :]
    spelling = {label_key(label): label for label in labels}
    cells = _label_cells(opened, rows, labels)
    place = len(table.columns) if opened.label is None else opened.label

    ids, changed = row_ids([opened.text_of(row) for row in rows]), list[ChangedRow]()
    for row, before, key in zip(rows, current, ids, strict=True):
        after = spelling[label_key(given[key].label)] if key in given else before
        differs = label_key(before) != label_key(after)
        changed.append((row, {place: cells[label_key(after)]} if differs else {}))
        if differs and before:
            result.changed.append(Correction(row.number, before, after))
        result.labelled += differs and not before
        result.confirmed += key in given and not differs
    present = set(ids)
    additions = [
        {opened.text: answer.text, place: cells[label_key(answer.label)]}
        for key, answer in given.items()
        if key not in present
    ]
    result.added = len(additions)
    if not table.has_header:
        names = {opened.text: "text", opened.label: "label"}
        table = dataclasses.replace(
            table, columns=[names.get(at, name) for at, name in enumerate(table.columns)]
        )
    new_columns = ["label"] if opened.label is None else []
    result.notes += write_copy(table, new_columns, changed, output, additions)


def _label_cells(opened: OpenTable, rows: list[Row], labels: list[str]) -> dict[str, Any]:
    """What to write for each label's key: a number, if that is how the file writes the label."""
    cells: dict[str, Any] = {label_key(label): label for label in labels}
    cells |= {label_key(name): number for number, name in opened.label_names.items()}
    for row in rows:
        if opened.label is not None and not isinstance(cell := row.cells[opened.label], str):
            cells[label_key(opened.label_of(row))] = cell
    return cells
