"""Bringing reviewed labels back into a data file."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from textcnn.curation.selection import row_ids
from textcnn.curation.workbook import Answer, read_answers
from textcnn.data.dataset import label_of
from textcnn.data.reader import OpenTable, open_table
from textcnn.data.table import Source, Table
from textcnn.data.writer import unique_names, write_table
from textcnn.errors import DataError
from textcnn.evaluation.metrics import wilson_interval
from textcnn.evaluation.unseen import merged_labels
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
    check_output(output, source.path, workbook)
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
        result.notes += opened.notes
    return result


def _by_id(answers: list[Answer], workbook: Path) -> dict[str, Answer]:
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
    columns, rows, name = list(opened.table.columns), list(opened.table.rows), opened.source.name
    place = len(columns) if opened.label is None else opened.label
    if opened.label is None:
        columns = unique_names([*columns, "label"])
    if not opened.table.has_header:
        columns[opened.text], columns[place] = "text", "label"
    cells = [[*row.cells, ""][: len(columns)] for row in rows]
    current = [
        label_of(own[place], row.number, name).strip() for own, row in zip(cells, rows, strict=True)
    ]
    known = merged_labels(list(filter(None, current + [a.suggestion for a in given.values()])))
    labels = merged_labels(known, [answer.label for answer in given.values()])
    spelling = {label_key(label): label for label in labels}
    result.new_labels = labels[len(known) :]
    ids = row_ids([opened.text_of(row) for row in rows])
    for row, own, before, key in zip(rows, cells, current, ids, strict=True):
        if key not in given:
            continue
        after = spelling[label_key(given[key].label)]
        if label_key(before) == label_key(after):
            result.confirmed += 1
            continue
        own[place] = after
        if before:
            result.changed.append({"row": row.number, "from": before, "to": after})
        else:
            result.labelled += 1

    def additions() -> Iterator[list[Any]]:
        present = set(ids)
        for answer in (answer for key, answer in given.items() if key not in present):
            result.added += 1
            new = [""] * len(columns)
            new[opened.text], new[place] = answer.text, spelling[label_key(answer.label)]
            yield new

    write_table(output, columns, itertools.chain(cells, additions()))
