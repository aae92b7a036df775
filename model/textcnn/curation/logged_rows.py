"""A log's labelled texts as rows of data, for `merge` and for a training run."""

import dataclasses
from pathlib import Path
from typing import NamedTuple

import numpy as np

from textcnn.curation.selection import row_ids
from textcnn.data.dataset import Dataset
from textcnn.data.origins import LabelOrigin
from textcnn.errors import DataError
from textcnn.evaluation.served import Grader
from textcnn.labels.class_map import ClassMap
from textcnn.labels.metrics import wilson_interval
from textcnn.labels.names import NO_LABEL, Label, same_label
from textcnn.labels.spellings import Spellings
from textcnn.text.damage import DAMAGE
from textcnn.text.fields import with_field_count
from textcnn.traffic.folders import class_map_of, is_log
from textcnn.traffic.table import TrafficTable

_TOLERATED_SHARE = 0.03  # by which labelled answers may be accepted more or less often than all
# A few sound texts look garbled too, so it takes a day on which many do.
_LOOKS_GARBLED = f"coalesce(damage & {1 << DAMAGE.index('mojibake')} > 0, false)"
_IS_GARBLED = f"""({_LOOKS_GARBLED} AND floor(time / 86400) IN (
    SELECT floor(time / 86400) FROM answers GROUP BY ALL HAVING avg({_LOOKS_GARBLED}::INT) > 0.02
))"""
_DECISIONS = """
SELECT version, avg((decision = 'accept')::INT), count(*) FILTER (is_sampled),
    count(*) FILTER (is_sampled AND decision = 'accept')
FROM traffic WHERE is_answered GROUP BY version
"""
# Rows of data have no weights. Where labels follow the decision, it is why a row was picked.
_LABELLED = f"""
SELECT text, truth, version, first_served, CASE WHEN is_ordinary THEN ''
    WHEN is_sampled THEN 'decision ' || decision ELSE picked_for END
FROM traffic JOIN (
    SELECT max(label_order) AS label_order, min(time) AS first_served,
        bool_or(is_sampled AND coalesce(version, '') NOT IN $1) AS is_ordinary
    FROM traffic WHERE truth IS NOT NULL AND text != '' AND NOT {_IS_GARBLED} GROUP BY text_key
) USING (label_order) ORDER BY label_order
"""


class LoggedRow(NamedTuple):
    text: str
    labels: tuple[str, ...]
    time: float  # at which it was first served
    picked_for: str  # empty if it is an ordinary row of the traffic


def labelled_rows(table: TrafficTable, notes: list[str]) -> list[LoggedRow]:
    """Return each labelled text once, with its latest label as its version spells it."""
    notes += table.notes()
    if garbled := table.rows(f"SELECT count(truth) FROM traffic WHERE {_IS_GARBLED}")[0][0]:
        notes.append(f"{garbled:,} labelled text(s) are garbled, and are left out.")
    uneven = ["none"]
    for version, usual, labelled, accepted in table.rows(_DECISIONS):
        low, high = wilson_interval(accepted, labelled, z=3)
        if not (low <= usual <= high or abs(accepted / labelled - usual) < _TOLERATED_SHARE):
            uneven.append(version)
    grader = Grader(table.classes(), class_map_of(table.folder))
    return [
        LoggedRow(text, tuple(grader.spelled(version, truth)), time, why)
        for text, truth, version, time, why in table.rows(_LABELLED, uneven)
    ]


def with_feedback(data: Dataset, log: Path, until: float, class_map: ClassMap) -> Dataset:
    """A text that `data` has already gets its new label. Labels after `until` do not count."""
    if not is_log(log):
        raise DataError(f"{log} is no traffic log. Name the folder that the collector writes to.")
    table = TrafficTable(log, until)
    notes = list(data.notes)
    logged = _as_dataset(labelled_rows(table, notes), data, class_map or class_map_of(log))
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
    notes.append(f"Feedback in {log} adds {len(added):,} row(s), and changes {changed:,}.")
    if textless := table.rows("SELECT count(truth) FROM traffic WHERE NOT has_text")[0][0]:
        notes.append(
            f"{textless:,} labelled text(s) were not stored. The collector needs --keep-text."
        )
    return dataclasses.replace(data, labels=labels, marks=marks, notes=notes).followed_by(added)


def _as_dataset(labelled: list[LoggedRow], data: Dataset, class_map: ClassMap) -> Dataset:
    """Return the rows whose labels fit the data's task, under the names of its classes."""
    spelled = Spellings(classes := data.classes)
    none = data.out_of_scope or data.label_space.out_of_scope or NO_LABEL
    rows: list[LoggedRow] = []
    labels: list[Label] = []
    for row in labelled:
        names = class_map.renamed(map(spelled, row.labels), classes)
        if names is not None and (data.task == "multi" or len(names) <= 1):
            own = tuple(sorted(map(spelled, names)))
            labels.append(own if data.task == "multi" else next(iter(own), none))
            rows.append(row)
    origins = [LabelOrigin.PICKED if row.picked_for else LabelOrigin.UNMARKED for row in rows]
    return Dataset(
        [with_field_count(row.text, len(data.fields) or 1) for row in rows],
        labels,
        list(range(first := max(data.rows, default=0) + 1, first + len(rows))),
        None if data.times is None else np.array([row.time for row in rows]),
        marks=np.array(origins, np.int8),
    )
