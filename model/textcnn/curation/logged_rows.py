"""Adding a log's labelled texts to rows in memory, as `merge` adds them to a file."""

import dataclasses
from pathlib import Path

import numpy as np

from textcnn.curation.selection import row_ids
from textcnn.data.dataset import Dataset
from textcnn.data.origins import LabelOrigin
from textcnn.errors import DataError
from textcnn.evaluation.served import labelled_in
from textcnn.labels.class_map import ClassMap
from textcnn.labels.names import Label, label_key, same_label
from textcnn.text.fields import with_field_count
from textcnn.traffic.feedback import Feedback, LabelledRecord
from textcnn.traffic.reading import is_log


def with_feedback(data: Dataset, log: Path, until: float, class_map: ClassMap) -> Dataset:
    """A text that `data` has already gets its new label. Labels after `until` do not count."""
    if not is_log(log):
        raise DataError(f"{log} is no traffic log. Name the folder that the collector writes to.")
    labelled = labelled_in(Feedback(log, until).joined([]))
    logged = _as_rows([row for row in labelled if row.record.text], data, class_map)
    own_ids = row_ids(data.texts)
    place = {name: at for at, name in enumerate(row_ids(logged.texts))}
    labels = list(data.labels)
    marks = data.origins.copy()
    for row, name in enumerate(own_ids):
        if name in place and not same_label(labels[row], logged.labels[place[name]]):
            labels[row] = logged.labels[place[name]]
            marks[row] = logged.origins[place[name]]
    added = logged.take(np.array([place[x] for x in sorted(place.keys() - set(own_ids))], int))
    changed = sum(old != new for old, new in zip(data.labels, labels, strict=True))
    notes = [*data.notes, f"Feedback in {log} adds {len(added):,} row(s), and changes {changed:,}."]
    if textless := sum(not row.record.text for row in labelled):
        notes.append(
            f"{textless:,} labelled text(s) were not stored. The collector needs --keep-text."
        )
    return dataclasses.replace(data, labels=labels, marks=marks, notes=notes).followed_by(added)


def _as_rows(labelled: list[LabelledRecord], data: Dataset, class_map: ClassMap) -> Dataset:
    """Each text once, with its latest label, and the time at which it first came."""
    spelling = {label_key(name): name for name in data.classes}
    texts = [with_field_count(row.record.text or "", len(data.fields) or 1) for row in labelled]
    found = sorted(
        (row.latest.time, -row.record.time, name, text, row.latest.labels, bool(row.measuring))
        for row, text, name in zip(labelled, texts, row_ids(texts), strict=True)
        if row.latest
    )
    latest: dict[str, tuple[str, Label, float, LabelOrigin]] = {}
    for _, negated_time, name, text, given, may_measure in found:
        names = class_map.renamed(given)
        if names is not None and (data.task == "multi" or len(names) == 1):
            spelled = tuple(sorted(spelling.setdefault(label_key(x), x) for x in names))
            origin = LabelOrigin.UNMARKED if may_measure else LabelOrigin.PICKED
            latest[name] = (
                text,
                spelled if data.task == "multi" else spelled[0],
                -negated_time,
                origin,
            )
    rows = list(latest.values())
    return Dataset(
        [row[0] for row in rows],
        [row[1] for row in rows],
        [max(data.rows, default=0) + 1 + at for at in range(len(rows))],
        None if data.times is None else np.array([row[2] for row in rows]),
        marks=np.array([row[3] for row in rows], np.int8),
    )
