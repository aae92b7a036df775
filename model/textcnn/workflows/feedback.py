"""Joining a table of final labels to a traffic log, and measuring what was served."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from textcnn.base import limits
from textcnn.base.display import Block, Displayable, Grid, Line, percent
from textcnn.data.dataset import list_rows
from textcnn.data.dates import read_times
from textcnn.data.origins import LabelOrigin, only_model_answers
from textcnn.data.planning.columns import best_named, place_of
from textcnn.data.planning.layout import open_rows
from textcnn.data.reader import with_plan
from textcnn.data.side_tables.class_map import read_class_map
from textcnn.data.source import Source
from textcnn.data.table import cell_text
from textcnn.errors import DataError
from textcnn.evaluation.served import ServedFigures, ServedQuality, served_quality
from textcnn.labels.metrics import Interval
from textcnn.labels.names import label_key, names_of
from textcnn.traffic.feedback import Feedback, TrueLabel
from textcnn.traffic.reading import is_log

_DAYS_SHOWN = 14


@dataclass(frozen=True)
class FeedbackOutcome(Displayable):
    matched: int
    unmatched_rows: list[int]
    changed: int
    quality: ServedQuality
    notes: list[str]

    def as_dict(self) -> dict[str, Any]:
        overall, by_version, by_day, corrections, surplus, _ = self.quality
        return {
            "matched": self.matched,
            "unmatched": len(self.unmatched_rows),
            "unmatched_rows": self.unmatched_rows,
            "changed": self.changed,
            **dataclasses.asdict(overall),
            "set_aside": {"picked": corrections + surplus},
            "by_version": {name: dataclasses.asdict(x) for name, x in by_version.items()},
            "by_day": {day: dataclasses.asdict(x) for day, x in by_day.items()},
        }

    def blocks(self) -> list[Block]:
        overall, by_version, by_day, corrections, surplus, _ = self.quality
        missing = f" ({list_rows(self.unmatched_rows)})" if self.unmatched_rows else ""
        blocks: list[Block] = [
            Line(
                f"{self.matched:,} row(s) matched the log, and {len(self.unmatched_rows):,} did "
                f"not{missing}. {self.changed:,} label(s) are new or changed."
            )
        ]
        if corrections:
            blocks.append(
                Line(f"{corrections:,} text(s) have only a correction, which cannot measure.")
            )
        if surplus:
            blocks.append(
                Line(
                    f"{surplus:,} label(s) are left out of the accuracy, since the texts with one "
                    "decision have labels far more often than those with the other. Label some "
                    "texts that are drawn by chance from all of the traffic."
                )
            )
        if not overall.labelled:
            return [
                *blocks,
                Line("The served answers are unmeasured. Give labels of ordinary rows."),
            ]
        parts = {"all": overall, **by_version, **dict(list(by_day.items())[-_DAYS_SHOWN:])}
        header = ["served", "texts", "labelled", "accuracy", "precision of accepted"]
        return [*blocks, Grid(header, [_cells(name, x) for name, x in parts.items()], [1, 2])]


def _cells(name: str, figures: ServedFigures) -> list[str]:
    def shown(share: float | None, interval: Interval | None) -> str:
        return (
            f"{percent(share)} ({' to '.join(map(percent, interval))})"
            if share is not None and interval
            else "–"
        )

    return [
        name,
        f"{figures.texts:,}",
        percent(figures.labelled / figures.texts),
        shown(figures.accuracy, figures.accuracy_interval),
        shown(figures.precision, figures.precision_interval),
    ]


def load_feedback(
    log: Path, source: Source, id_column: str | None, *, are_corrections: bool
) -> FeedbackOutcome:
    if not is_log(log):
        raise DataError(f"{log} is no traffic log. Name the folder that `serve --log` writes to.")
    notes: list[str] = []
    given = _read(source, id_column, notes, are_corrections=are_corrections)
    feedback = Feedback(log)
    added = feedback.add(list(given.values()))
    if not added.matched:
        notes.append(
            "No row matched. Ids must be those that the requests had, in the column that --id "
            "names. Texts can match only if the log keeps texts, and several --text must be in the "
            "order of the model's fields."
        )
    rows = list(given)
    unmatched = sorted(rows[at] for at in added.unmatched)
    quality = served_quality(feedback.joined(notes), read_class_map(source.class_map))
    if strange := quality.never_served:
        notes.append(
            f"No answer in the log has the label(s) {', '.join(strange[:10])}, so those rows count "
            "as wrong. If they are the model's classes under other names, give --class-map."
        )
    return FeedbackOutcome(added.matched, unmatched, added.changed, quality, notes)


def _read(
    source: Source, id_column: str | None, notes: list[str], *, are_corrections: bool
) -> dict[int, TrueLabel]:
    """Each under its row's number, the latest last."""
    known_names = [*source.asked("text"), id_column or "id"]  # These mark the header.
    with open_rows(dataclasses.replace(source, text=known_names)) as (layout, table):
        named_id = [name for name in table.columns if label_key(name) == "id"]
        has_text = bool(source.text or len(best_named(table, "text")) == 1)
        if not id_column and named_id and has_text:  # It may be the file's own numbering.
            notes.append("Rows are matched by text. If the requests had these ids, give --id id.")
        elif not id_column and not has_text:
            if not named_id:
                raise DataError(
                    f"In {source.name}, no column is clearly the id or the text. Its columns are "
                    f"{', '.join(table.columns[:40])}: choose one with --id, or with --text."
                )
            id_column = named_id[0]
        id_place = None if id_column is None else place_of(id_column, table, source, "id")
        if id_place is not None:
            notes.append(f"{source.name}: id from column '{table.columns[id_place]}'.")
        if not has_text:  # A plan needs a text column, and the id stands in for it.
            source = dataclasses.replace(source, text=id_column)
        opened = with_plan(source, layout, table, need_label=True)
        if opened.origin_columns.holds_model_answers:
            raise only_model_answers(source.name)
        given: dict[int, TrueLabel] = {}
        dates = []
        left_out = []
        for row in table.rows:
            label = opened.label_of(row)
            if label is None or (origin := opened.origin_of(row)) == LabelOrigin.MODEL:
                left_out.append(row.number)
                continue
            name = None if id_place is None else cell_text(row.cells[id_place]).strip()
            text = opened.text_of(row) if has_text else None
            is_picked = are_corrections or origin == LabelOrigin.PICKED
            given[row.number] = TrueLabel(names_of(label), name, text, is_picked)
            dates.append(None if opened.plan.time is None else row.cells[opened.plan.time])
            if len(given) > limits.LABELLED_ROWS:
                raise DataError(
                    f"{source.name} is past the limit of {limits.LABELLED_ROWS:,} rows."
                )
        notes += opened.notes if has_text else opened.notes[1:]
    if left_out:
        notes.append(
            f"{len(left_out):,} row(s) lack a person's label or a text: {list_rows(left_out)}."
        )
    rows = list(given)
    order = np.argsort(read_times(dates, rows, source.name), kind="stable")
    return {rows[at]: given[rows[at]] for at in order}
