"""A log's labelled answers as rows of data, each with how it was sampled."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from textcnn.curation.candidates import row_ids
from textcnn.data.dataset import Dataset
from textcnn.data.origins import RANDOM, SPOT_CHECK, LabelOrigin
from textcnn.errors import DataError
from textcnn.evaluation.served import Grader, Stratum, weighted
from textcnn.labels.class_map import ClassMap
from textcnn.labels.names import NO_LABEL, Label, same_label
from textcnn.labels.space import LabelSpace
from textcnn.labels.spellings import Spellings
from textcnn.text.damage import DAMAGE
from textcnn.text.fields import with_field_count
from textcnn.traffic.folders import class_map_of, is_log
from textcnn.traffic.table import TrafficTable

# A few sound texts look garbled too, so it takes a day on which many do.
_LOOKS_GARBLED = f"coalesce(damage & {1 << DAMAGE.index('mojibake')} > 0, false)"
_IS_GARBLED = f"""({_LOOKS_GARBLED} AND floor(time / 86400) IN (
    SELECT floor(time / 86400) FROM answers GROUP BY ALL HAVING avg({_LOOKS_GARBLED}::INT) > 0.02
))"""
_LABELLED = f"""
SELECT text, truth, time, text_key, version, measured_by, decision, CASE
    WHEN NOT is_sampled THEN picked_for WHEN NOT is_answered THEN ''
    WHEN spot_check THEN '{SPOT_CHECK}' ELSE '{RANDOM}' END
FROM traffic WHERE truth IS NOT NULL AND text != '' AND NOT {_IS_GARBLED} ORDER BY label_order
"""
_ANSWERS = "SELECT version, decision, count(*) FROM answers WHERE is_answered GROUP BY ALL"


class LabelledAnswer(NamedTuple):
    text: str
    labels: tuple[str, ...]  # the true ones, as the version that answered spells them
    time: float
    text_key: int
    version: str
    base_version: str
    decision: str
    picked_for: str
    weight: float = 1.0
    copies: int = 1  # how many random answers had this text

    @property
    def is_random(self) -> bool:
        return self.picked_for in (RANDOM, SPOT_CHECK)


def labelled_answers(table: TrafficTable, notes: list[str]) -> list[LabelledAnswer]:
    """Return them in the order in which their labels came, without weights yet."""
    notes += table.notes()
    if garbled := table.rows(f"SELECT count(truth) FROM traffic WHERE {_IS_GARBLED}")[0][0]:
        notes.append(f"{garbled:,} labelled text(s) are garbled, and are left out.")
    grader = Grader(table.classes(), class_map_of(table.folder))
    return [
        LabelledAnswer(text, tuple(grader.spelled(version, truth)), time, key, version, *rest)
        for text, truth, time, key, version, *rest in table.rows(_LABELLED)
    ]


def with_weights(answers: Sequence[LabelledAnswer], table: TrafficTable) -> list[LabelledAnswer]:
    """Weigh the random answers, so that within a version and a decision they stand for all.

    Each version is a sample of its own, whose largest weight is 1. So a few heavy rows never drown
    out an earlier sample. If a version has labels for only one decision, those are no sample.
    """
    labels = Counter((own.version, own.decision) for own in answers if own.is_random)
    strata = [
        Stratum(version, decision == "accept", False, count, labels[version, decision])
        for version, decision, count in table.rows(_ANSWERS)
    ]
    measured = [stratum for _, own in weighted(strata) for stratum in own if stratum.labelled]
    weights = {}
    for stratum in measured:
        most = max(own.answers / own.labelled for own in measured if own.version == stratum.version)
        weight = stratum.answers / stratum.labelled / most
        weights[stratum.version, stratum.is_accepted] = float(f"{weight:.3g}")

    def weighed(answer: LabelledAnswer) -> LabelledAnswer:
        if weight := weights.get((answer.version, answer.decision == "accept")):
            return answer if weight == 1 else answer._replace(weight=weight)
        return answer._replace(picked_for=f"decision {answer.decision}")

    return [weighed(answer) if answer.is_random else answer for answer in answers]


def labelled_texts(table: TrafficTable, notes: list[str]) -> list[LabelledAnswer]:
    """Return each text once, with its latest label. It is random if any of its answers is."""
    texts: dict[int, LabelledAnswer] = {}
    for answer in with_weights(labelled_answers(table, notes), table):
        if earlier := texts.pop(answer.text_key, None):
            drawn = earlier if earlier.is_random and not answer.is_random else answer
            if earlier.is_random and answer.is_random:
                copies = earlier.copies + 1
                weight = (earlier.weight * earlier.copies + answer.weight) / copies
                drawn = drawn._replace(weight=weight, copies=copies)
            answer = drawn._replace(labels=answer.labels, time=min(answer.time, earlier.time))
        texts[answer.text_key] = answer
    return list(texts.values())


def with_feedback(data: Dataset, log: Path, until: float, class_map: ClassMap) -> Dataset:
    """A text that `data` has already gets its new label. Labels after `until` do not count."""
    if not is_log(log):
        raise DataError(f"{log} is no traffic log. Name the folder that the collector writes to.")
    table = TrafficTable(log, until)
    notes = list(data.notes)
    classes = data.label_space
    if data.out_of_scope:
        classes = dataclasses.replace(
            classes.extended([data.out_of_scope]), out_of_scope=data.out_of_scope
        )
    logged = as_rows(
        labelled_texts(table, notes), classes, data.fields, class_map or class_map_of(log)
    )
    logged = dataclasses.replace(
        logged,
        rows=[max(data.rows, default=0) + row + 1 for row in logged.rows],
        times=None if data.times is None else logged.times,
    )
    own_ids = row_ids(data.texts)
    place = {name: at for at, name in enumerate(row_ids(logged.texts))}
    labels = list(data.labels)
    marks = data.origins.copy()
    weights = data.sampling_weights.copy()
    copies = data.times_sampled.copy()
    marked = set()  # One row stands for a text in the sample, however often the data has it.
    for row, at in ((row, place[name]) for row, name in enumerate(own_ids) if name in place):
        is_changed = not same_label(labels[row], logged.labels[at])
        labels[row] = logged.labels[at] if is_changed else labels[row]
        is_random = logged.origins[at] == LabelOrigin.RANDOM
        if is_random and at not in marked:
            marked.add(at)
            marks[row] = LabelOrigin.RANDOM
            weights[row], copies[row] = logged.sampling_weights[at], logged.times_sampled[at]
        elif is_changed and marks[row] != LabelOrigin.RANDOM:
            marks[row] = LabelOrigin.PICKED if is_random else logged.origins[at]
    added = logged.take(np.array([place[x] for x in sorted(place.keys() - set(own_ids))], int))
    changed = sum(old != new for old, new in zip(data.labels, labels, strict=True))
    notes.append(f"Feedback in {log} adds {len(added):,} row(s), and changes {changed:,}.")
    if textless := table.rows("SELECT count(truth) FROM traffic WHERE NOT has_text")[0][0]:
        notes.append(
            f"{textless:,} labelled text(s) were not stored. The collector needs --keep-text."
        )
    updated = dataclasses.replace(
        data, labels=labels, marks=marks, weights=weights, copies=copies, notes=notes
    )
    return updated.followed_by(added)


def as_rows(
    answers: Sequence[LabelledAnswer],
    classes: LabelSpace,
    fields: Sequence[str],
    class_map: ClassMap,
) -> Dataset:
    """Return the answers whose labels fit the task of `classes`, under the names of those.

    A row's number is its place in `answers`.
    """
    spelled = Spellings(classes.names)
    labels: dict[int, Label] = {}
    for at, answer in enumerate(answers):
        names = class_map.renamed(map(spelled, answer.labels), classes.names)
        if names is not None and not classes.task.is_exclusive:
            labels[at] = tuple(sorted(map(spelled, names)))
        elif names is not None and len(names) <= 1:
            labels[at] = spelled(names[0]) if names else classes.out_of_scope or NO_LABEL
    kept = [answers[at] for at in labels]
    origins = {"": LabelOrigin.UNMARKED, RANDOM: LabelOrigin.RANDOM, SPOT_CHECK: LabelOrigin.RANDOM}
    return Dataset(
        [with_field_count(answer.text, len(fields) or 1) for answer in kept],
        list(labels.values()),
        list(labels),
        np.array([answer.time for answer in kept]),
        task=classes.task_name,
        marks=np.array([origins.get(own.picked_for, LabelOrigin.PICKED) for own in kept], np.int8),
        weights=np.array([answer.weight for answer in kept]),
        copies=np.array([answer.copies for answer in kept], float),
    )
