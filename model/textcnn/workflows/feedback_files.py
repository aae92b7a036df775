"""Reading a table of final labels, each with an id, a text, or both."""

import dataclasses
import datetime as dt
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from dateutil import tz

from textcnn.base import limits
from textcnn.base.file_kinds import FileKind, kind_of
from textcnn.curation.workbook_words import in_english
from textcnn.data.dataset import list_rows
from textcnn.data.dates import read_times
from textcnn.data.label_syntax import LabelSyntax
from textcnn.data.origins import (
    CORRECTION,
    PICKED_FOR,
    RANDOM,
    LabelOrigin,
    only_model_answers,
    origin_cells,
)
from textcnn.data.planning.columns import best_named, place_of
from textcnn.data.planning.layout import open_rows
from textcnn.data.reader import with_plan
from textcnn.data.source import Source
from textcnn.data.table import Table, cell_text
from textcnn.errors import DataError
from textcnn.labels.names import label_key, names_of
from textcnn.labels.tree import deepest
from textcnn.traffic.matching import TrueLabel

_LONG_NUMBER = re.compile(r"\d{15}(\d+)")  # Excel turns every digit after the fifteenth into 0.


def read_true_labels(
    source: Source, id_column: str | None, notes: list[str], *, are_corrections: bool
) -> dict[int, TrueLabel]:
    """Return each label under its row's number, the latest last."""
    if source.path.is_file() and kind_of(source.path) is FileKind.REVIEW:
        return _from_review(source, notes, are_corrections=are_corrections)
    is_textless = source.asked("text") == ("none",)
    with open_rows(dataclasses.replace(source, header_names=[id_column or "id"])) as (
        layout,
        table,
    ):
        is_saved_review = {"id", "suggestion", "why"} <= set(map(in_english, table.columns))
        if is_saved_review and not (source.label or id_column):
            return _from_review(source, notes, are_corrections=are_corrections)
        has_text = not is_textless and bool(source.text or len(best_named(table, "text")) == 1)
        id_column = id_column or _unstated_id(table, source, has_text, notes)
        id_place = None if id_column is None else place_of(id_column, table, source, "id")
        if id_place is not None:
            notes.append(f"{source.name}: id from column '{table.columns[id_place]}'.")
        if not (has_text or is_textless) and len(table.columns) > 2 + bool(source.time):
            notes.append(
                "No text is checked. If ids can repeat, name the texts' columns with --text."
            )
        if not has_text:  # A plan needs a text column, and the id stands in for it.
            source = dataclasses.replace(source, text=id_column)
        opened = with_plan(source, layout, table, need_label=True, need_text=id_place is None)
        if opened.origin_columns.holds_model_answers:
            raise only_model_answers(source.name)
        labeller = opened.origin_columns.labelled_by
        given: dict[int, TrueLabel] = {}
        id_cells, dates, left_out = [], [], []
        for row in table.rows:
            label = opened.label_of(row)
            if label is None or (origin := opened.origin_of(row)) == LabelOrigin.MODEL:
                left_out.append(row.number)
                continue
            id_cells.append(None if id_place is None else row.cells[id_place])
            dates.append(None if opened.plan.time is None else row.cells[opened.plan.time])
            given[row.number] = TrueLabel(
                tuple(name for name in names_of(label) if name != source.out_of_scope),
                cell_text(id_cells[-1]).strip(),
                opened.text_of(row) if has_text else None,
                CORRECTION if are_corrections else origin_cells(origin).get(PICKED_FOR),
                None if labeller is None else cell_text(row.cells[labeller]).strip() or None,
            )
            if len(given) > limits.LABELLED_ROWS:
                raise DataError(
                    f"{source.name} is past the limit of {limits.LABELLED_ROWS:,} rows."
                )
        notes += opened.notes if has_text else opened.notes[1:]
    if left_out:
        notes.append(
            f"{len(left_out):,} row(s) lack a person's label or a text: {list_rows(left_out)}."
        )
    if _look_cut(id_cells):
        notes.append(
            f"The long ids in {source.name} all end in zeros, as if Excel had cut them to fifteen "
            "digits. A row counts only if its text shows that nothing was lost. Export the ids "
            "again, as text, or leave out --id to match by text."
        )
        for number, stated in given.items():
            given[number] = stated._replace(is_id_cut=bool(_LONG_NUMBER.match(stated.id or "")))
    return _by_time(given, dates, source.name) if source.time else given


def _from_review(
    source: Source, notes: list[str], *, are_corrections: bool
) -> dict[int, TrueLabel]:
    from textcnn.curation.workbook import read_review

    review = read_review(source.path, source.encoding)
    notes += review.notes
    split = LabelSyntax.knowing(review.classes).split
    given = {}
    last_row = max((answer.row for answer in review.answers), default=0)
    for answer in (answer for answer in review.completed() if answer.label):
        names = split(answer.label) if review.task == "multi" else [answer.label]
        picked_for = CORRECTION if are_corrections else RANDOM if answer.is_random else answer.why
        labels = deepest(name for name in names if name != source.out_of_scope)
        given[answer.row + last_row * (not answer.was_asked)] = TrueLabel(
            labels, None, answer.text, picked_for or None
        )
    if not given:
        raise DataError(f"The answer column of {source.name} is empty. Fill it in, and save it.")
    return given


def _unstated_id(table: Table, source: Source, has_text: bool, notes: list[str]) -> str | None:
    named_id = next((name for name in table.columns if label_key(name) == "id"), None)
    if named_id and has_text:  # It may be the file's own numbering.
        notes.append("Rows are matched by text. If the requests had these ids, give --id id.")
    if not (named_id or has_text):
        raise DataError(
            f"In {source.name}, no column is clearly the id or the text. Its columns are "
            f"{', '.join(table.columns[:40])}: choose one with --id, or with --text."
        )
    return None if has_text else named_id


def _look_cut(cells: Sequence[Any]) -> bool:
    """Whether every long number ends in zeros. In text cells, one or two may by chance."""
    long = [
        (cell, own[1]) for cell in cells if (own := _LONG_NUMBER.match(cell_text(cell).strip()))
    ]
    is_telling = len(long) > 2 or any(not isinstance(cell, str) for cell, _ in long)
    return is_telling and not any(ending.strip("0") for _, ending in long)


def _by_time(given: dict[int, TrueLabel], dates: list[Any], name: str) -> dict[int, TrueLabel]:
    """A date alone stands for its whole day, and a time for its whole minute."""
    rows = list(given)
    times = read_times(dates, rows, name, tz.tzlocal())
    dated = {}
    for at in np.argsort(times, kind="stable").tolist():
        end = None
        if times[at] > 0:
            is_date = dt.datetime.fromtimestamp(times[at]).time() == dt.time()
            end = float(times[at]) + (86_400 if is_date else 60) - 0.001
        dated[rows[at]] = given[rows[at]]._replace(time=end)
    return dated
