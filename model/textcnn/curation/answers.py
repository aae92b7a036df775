"""What `merge` takes its answers from: a review workbook, a log with feedback, or a table."""

import dataclasses
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from textcnn.base.file_kinds import FileKind, kind_of
from textcnn.curation.candidates import row_ids
from textcnn.curation.logged_rows import labelled_texts
from textcnn.curation.workbook import Answer, NoReviewError, Review, read_review
from textcnn.data.dataset import read_dataset
from textcnn.data.origins import CORRECTION, RANDOM, LabelOrigin, only_model_answers
from textcnn.data.source import Source
from textcnn.errors import DataError
from textcnn.labels.names import NO_LABEL, names_of
from textcnn.traffic.folders import is_log
from textcnn.traffic.table import TrafficTable

_REASONS: dict[int, str] = {LabelOrigin.RANDOM: RANDOM, LabelOrigin.PICKED: CORRECTION}


class _Labelled(NamedTuple):
    text: str
    labels: tuple[str, ...]
    picked_for: str
    weight: float
    copies: float


def read_answers(source: Source, data: Source, notes: list[str]) -> Review:
    """`data` is what they are to be merged into."""
    path = source.path
    fields = data.asked("text") if len(data.asked("text")) > 1 else ()
    if is_log(path):
        return _as_review(_from_log(path, notes), fields, data.task)
    if path.is_file() and kind_of(path) is FileKind.REVIEW:
        return read_review(path)
    try:
        with suppress(NoReviewError):  # A review may have been saved in another form.
            return read_review(path, source.encoding)
        source = dataclasses.replace(source, text=source.text or fields or None, task=data.task)
        rows = read_dataset(source, checked=True)
    except DataError as error:
        raise DataError(
            re.sub(r"--(?=text|label\b(?!-)|encoding)", "--answers-", str(error))
        ) from error
    notes += rows.notes
    by_people = [at for at, origin in enumerate(rows.origins) if origin != LabelOrigin.MODEL]
    if not by_people:
        raise only_model_answers(source.name)
    if left_out := len(rows) - len(by_people):
        notes.append(f"{left_out:,} row(s) of {path} were labelled by a model, and are left out.")
    weights, copies = rows.sampling_weights.tolist(), rows.times_sampled.tolist()
    reasons = [_REASONS.get(int(origin), "") for origin in rows.origins]
    labelled = (
        _Labelled(rows.texts[at], names_of(rows.labels[at]), reasons[at], weights[at], copies[at])
        for at in by_people
    )
    return _as_review(labelled, fields, data.task)


def _from_log(log: Path, notes: list[str]) -> list[_Labelled]:
    if not (rows := labelled_texts(TrafficTable(log), notes)):
        raise DataError(
            f"No text of {log} has a true label. Load some with `textcnn feedback`. The log must "
            "also keep texts."
        )
    return [_Labelled(row.text, row.labels, row.picked_for, row.weight, row.copies) for row in rows]


def _as_review(labelled: Iterable[_Labelled], fields: tuple[str, ...], task: str | None) -> Review:
    """Of a text's labels, the last counts."""
    rows = list(labelled)
    ids = row_ids([row.text for row in rows])
    last = {key: row.labels for key, row in zip(ids, rows, strict=True)}
    task = task or ("multi" if any(len(row.labels) > 1 for row in rows) else None)
    answers: dict[str, Answer] = {}
    for number, (key, row) in enumerate(zip(ids, rows, strict=True), 1):
        answer = Answer(key, row.text, _cell(last[key]), "", row.picked_for, number, *row[3:])
        answers[key] = answers[key].joined(answer) if key in answers else answer
    return Review(list(answers.values()), fields, task, [])


def _cell(names: tuple[str, ...]) -> str:
    return (
        names[0]
        if len(names) == 1
        else json.dumps(names, ensure_ascii=False)
        if names
        else NO_LABEL
    )
