"""How good the answers were as they were served, judged by the true labels that came back."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from textcnn.base.arrays import Bools1d, Ints1d
from textcnn.evaluation.evidence import share_interval
from textcnn.labels.class_map import ClassMap
from textcnn.labels.metrics import Interval, wilson_interval
from textcnn.labels.names import same_label
from textcnn.labels.space import LabelSpace
from textcnn.text.likeness import near_groups
from textcnn.text.tokenizer import default_tokenizer
from textcnn.traffic.feedback import LabelledRecord

_TOLERATED_SHARE = 0.1  # by which the labelled rows may be accepted more or less often than all


@dataclass(eq=False)
class Day:
    """What one version answered on one day."""

    texts: int = 0
    accepted: int = 0


class Graded(NamedTuple):
    """An answer beside its true label."""

    truth: tuple[str, ...]
    answer: tuple[str, ...]
    is_accepted: bool
    version: str
    text: str  # empty if the log keeps none
    key: int = 0  # of its feedback
    day: Day | None = None  # if it is from a log

    @property
    def is_right(self) -> bool:
        return same_label(self.truth, self.answer)


def groups_of(rows: Sequence[Graded]) -> Ints1d:
    """Near-copies share a number. Where the log keeps no texts, only a repeated id shows a copy."""
    if not rows:
        return np.zeros(0, np.int64)
    alike = near_groups(default_tokenizer().scan([row.text for row in rows]))
    keys = np.array([row.key for row in rows], np.uint64)
    has_text = np.array([bool(row.text) for row in rows])
    return np.unique(np.where(has_text, alike, keys), return_inverse=True)[1]


@dataclass(frozen=True)
class ServedFigures:
    """Of some traffic. A figure is None if nothing bears on it."""

    texts: int
    accepted_share: float | None
    labelled: int
    labelled_share: float | None
    accuracy: float | None
    accuracy_interval: Interval | None
    precision: float | None  # of the answers that were accepted
    precision_interval: Interval | None
    sampled: int | None = None  # of the labelled texts, those that the accuracy is of


@dataclass
class Tally:
    """Some traffic's answers, as far as its figures need them."""

    texts: int = 0
    accepted: int = 0
    graded: list[Graded] = field(default_factory=list)
    corrections: int = 0  # texts that have only a correction, and so are in no figure
    _days: dict[tuple[str, str], Day] = field(default_factory=lambda: defaultdict(Day))

    def add(self, row: LabelledRecord) -> None:
        record = row.record
        if not (record.model and record.decision):  # The answer never reached the collector.
            return
        is_accepted = record.decision == "accept"
        self.texts += 1
        self.accepted += is_accepted
        day = self._days[record.model, _date_of(record.time)]
        day.texts += 1
        day.accepted += is_accepted
        self.corrections += bool(row.latest and not row.measuring)
        if truth := row.measuring:
            answer = tuple(record.labels or filter(None, [record.label]))
            text = record.text or ""
            key = int(truth.key, 16)
            self.graded.append(
                Graded(truth.labels, answer, is_accepted, record.model, text, key, day)
            )

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.texts + other.texts,
            self.accepted + other.accepted,
            self.graded + other.graded,
            self.corrections + other.corrections,
        )

    def picked(self) -> Bools1d:
        """The graded rows that owe their label to their decision, as those of a review queue do.

        Each day is judged alone, and then the rest together, since a day may have few labels.
        """
        picked = np.zeros(len(self.graded), np.bool_)
        by_day = defaultdict[Day | None, list[int]](list)
        for at, row in enumerate(self.graded):
            by_day[row.day].append(at)
        for places in by_day.values():
            picked[places] = _surplus([self.graded[at] for at in places])
        picked[~picked] = _surplus(list(compress(self.graded, ~picked)))
        return picked

    def figures(self) -> ServedFigures:
        right = np.array([row.is_right for row in self.graded], np.bool_)
        accepted = np.array([row.is_accepted for row in self.graded], np.bool_)
        groups = groups_of(self.graded)
        is_sample = ~self.picked()
        return ServedFigures(
            self.texts,
            self.accepted / self.texts if self.texts else None,
            len(right),
            len(right) / self.texts if self.texts else None,
            *_share(right[is_sample], groups[is_sample]),
            *_share(right[accepted], groups[accepted]),
            int(is_sample.sum()),
        )


def _date_of(time: float) -> str:
    return dt.date.fromtimestamp(time).isoformat()


def _surplus(rows: Sequence[Graded]) -> Bools1d:
    """The rows without which the others have their days' share of each decision."""
    accepted = np.array([row.is_accepted for row in rows], np.bool_)
    surplus = np.zeros(len(rows), np.bool_)
    if not (shares := [row.day.accepted / row.day.texts for row in rows if row.day]):
        return surplus
    share = float(np.mean(shares))
    low, high = wilson_interval(int(accepted.sum()), len(rows), z=3)
    if low <= share <= high or abs(accepted.mean() - share) < _TOLERATED_SHARE:
        return surplus
    too_many, wanted = (accepted, share) if accepted.mean() > share else (~accepted, 1 - share)
    room = round((~too_many).sum() * wanted / (1 - wanted))
    surplus[np.random.default_rng(0).permutation(np.flatnonzero(too_many))[room:]] = True
    return surplus


def _share(hits: Bools1d, groups: Ints1d) -> tuple[float | None, Interval | None]:
    return (float(hits.mean()), share_interval(hits, groups)) if len(hits) else (None, None)


class ServedQuality(NamedTuple):
    overall: ServedFigures
    by_version: dict[str, ServedFigures]  # in the order in which they first answered
    by_day: dict[str, ServedFigures]  # by this machine's clock
    corrections: int
    surplus: int  # labelled texts that are left out of the accuracy, for their decision
    never_served: list[str]  # true labels that no answer has


def under_names_of(classes: Sequence[str], tally: Tally, class_map: ClassMap) -> Tally:
    """With the true labels as a model of those classes would give them, where that can be told."""
    truths = {row.truth for row in tally.graded}
    renamed = {truth: class_map.renamed(truth, classes) for truth in truths}
    graded = [
        row._replace(truth=truth)
        for row in tally.graded
        if (truth := renamed[row.truth]) is not None
    ]
    return replace(tally, graded=graded)


def served_quality(
    traffic: Iterable[LabelledRecord], class_map: ClassMap | None = None
) -> ServedQuality:
    class_map = class_map or ClassMap()
    tallies = defaultdict[tuple[str, str], Tally](Tally)  # by version and day
    answered = defaultdict[str, set[str]](set)  # by version
    true: set[str] = set()
    for row in traffic:
        record = row.record
        if not (record.model and record.decision):
            continue
        tallies[record.model, _date_of(record.time)].add(row)
        answered[record.model].update(record.labels or [record.label or ""])
        true.update(row.latest.labels if row.latest else ())
    by_version = defaultdict[str, Tally](Tally)
    by_day = defaultdict[str, Tally](Tally)
    for (version, day), tally in tallies.items():
        renamed = under_names_of(list(answered[version]), tally, class_map)
        by_version[version] += renamed
        by_day[day] += renamed
    names = {name for own in answered.values() for name in own}
    known = LabelSpace((*names, *(new for name in names for new in class_map.successors(name))))
    overall = sum(by_version.values(), Tally())
    return ServedQuality(
        overall.figures(),
        {version: tally.figures() for version, tally in by_version.items()},
        {day: by_day[day].figures() for day in sorted(by_day)},
        overall.corrections,
        int(overall.picked().sum()),
        known.lacking(sorted(true)),
    )


def labelled_in(traffic: Iterable[LabelledRecord]) -> list[LabelledRecord]:
    """The rows that can teach. One that cannot measure too has no `measuring` label."""
    tally = Tally()
    graded: list[int] = []  # the places of its rows
    labelled: list[LabelledRecord] = []
    for row in traffic:
        tally.add(row)
        if len(tally.graded) > len(graded):
            graded.append(len(labelled))
        if row.latest:
            labelled.append(row)
    for at in compress(graded, tally.picked()):
        labelled[at] = labelled[at]._replace(measuring=None)
    return labelled
