"""Bringing reviewed labels back into a data file."""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from textcnn.curation.selection import row_ids
from textcnn.curation.workbook import Answer, read_answers
from textcnn.data.output.copies import ChangedRow, write_copy
from textcnn.data.reader import OpenTable, open_table
from textcnn.data.table import Row, Source, Table
from textcnn.errors import DataError
from textcnn.evaluation.metrics import wilson_interval
from textcnn.evaluation.unseen import merged_labels
from textcnn.file_kinds import FileKind
from textcnn.files import check_output
from textcnn.text.labels import label_key
from textcnn.traffic.reading import is_log


@dataclass
class Merge:
    answered: int = 0
    unanswered: int = 0
    confirmed: int = 0  # rows of the data that already had the answer
    labelled: int = 0  # rows of the data that had no label
    added: int = 0  # reviewed texts that were not in the data
    changed: list[dict[str, Any]] = field(default_factory=list)
    new_labels: list[str] = field(default_factory=list)
    live_accuracy: dict[str, Any] | None = None
    notes: list[str] = field(default_factory=list)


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


def _live_accuracy(answers: list[Answer]) -> dict[str, Any] | None:
    drawn = [answer for answer in answers if answer.is_random]
    agree = [label_key(a.label) == label_key(a.suggestion) for a in drawn if a.label]
    if not agree:
        return None
    return {
        "accuracy": sum(agree) / len(agree),
        "interval": wilson_interval(sum(agree), len(agree)),
        "rows": len(agree),
        "unanswered": len(drawn) - len(agree),
    }


def _write(opened: OpenTable, given: dict[str, Answer], output: Path, result: Merge) -> None:
    table, rows = opened.table, list(opened.table.rows_in_step())
    current = [opened.label_of(row).strip() for row in rows]
    known = merged_labels(list(filter(None, current + [a.suggestion for a in given.values()])))
    labels = merged_labels(known, [answer.label for answer in given.values()])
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
            result.changed.append({"row": row.number, "from": before, "to": after})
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
