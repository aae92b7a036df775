"""How good the answers were as they were served, judged by the true labels that came back.

Within a version and a decision, the labelled answers stand for all the answers.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from textcnn.labels.class_map import ClassMap
from textcnn.labels.metrics import Interval, wilson_interval
from textcnn.labels.space import LabelSpace
from textcnn.labels.spellings import Spellings

# What `Grader.strata` takes from the table of answers, when it is grouped by all of these
STRATUM_COLUMNS = """version, decision = 'accept', coalesce(damage > 0 OR tokens = 0, false),
    truth, if(truth IS NULL, NULL, answered), is_sampled, count(*)"""
_MOST_UNLABELLED = 0.1  # of the answers, that a decision without any label may have


@dataclass
class Stratum:
    """Counts of the answers that one version gave with one decision."""

    version: str
    is_accepted: bool
    is_damaged: bool  # whether their texts are garbled or empty
    answers: int = 0
    labelled: int = 0
    right: int = 0
    excluded: int = 0  # answers with only a correction, or with a class that was dropped
    members: Counter[str] = field(default_factory=Counter)  # of each class with a recall target
    found: Counter[str] = field(default_factory=Counter)
    unknown: Counter[str] = field(default_factory=Counter)  # true labels that the version lacks


class Grader:
    """Compares answers with true labels. A class is one class, however it is spelled or renamed."""

    def __init__(self, classes: Mapping[str, LabelSpace], class_map: ClassMap) -> None:
        """`classes` are those of each version."""
        self._class_map = class_map
        self._classes = {version: own.names for version, own in classes.items()}
        self._out_of_scope = Spellings(filter(None, (own.out_of_scope for own in classes.values())))
        self._spellings = {version: Spellings(own.names) for version, own in classes.items()}
        self._mapped = Spellings(filter(None, (name for pair in class_map.pairs for name in pair)))
        self._truths: dict[tuple[str, ...], tuple[set[str], list[str]] | None] = {}

    def spelled(self, version: str, names: Iterable[str]) -> list[str]:
        """Return the names as that version, or else the class map, spells them."""
        own = self._spellings.get(version, self._mapped)
        return [own(name if name in own else self._mapped(name)) for name in names]

    def strata(
        self, rows: Iterable[Sequence[Any]], recalled: Collection[str] = ()
    ) -> list[Stratum]:
        """Add up rows of STRATUM_COLUMNS. `recalled` are the classes whose recall is wanted."""
        strata: dict[tuple[str, bool, bool], Stratum] = {}
        for version, is_accepted, is_damaged, truth, answered, is_sampled, count in rows:
            key = version, is_accepted, is_damaged
            stratum = strata.get(key) or strata.setdefault(key, Stratum(*key))
            stratum.answers += count
            if truth is None:
                continue
            if not (is_sampled and (meant := self._meant(version, truth))):
                stratum.excluded += count
            else:
                true, given = meant[0], self._merged(answered)
                stratum.labelled += count
                stratum.right += count * (true == given)
                stratum.unknown.update(dict.fromkeys(meant[1], count))
                for name in recalled:
                    own = self._merged([name])  # empty for the out-of-scope class
                    if own <= true and bool(own) == bool(true):
                        stratum.members[name] += count
                        stratum.found[name] += count * (own <= given and bool(own) == bool(given))
        return [strata[key] for key in sorted(strata)]

    def unknown_to_all(self, names: Iterable[str]) -> list[str]:
        """Return the names that mean no class of any version, or of the class map."""
        known = self._mapped, *self._spellings.values()
        return [name for name in names if not any(name in own for own in known)]

    def _meant(self, version: str, truth: list[str]) -> tuple[set[str], list[str]] | None:
        """Return the true classes, and those that the version lacks. None if one was dropped."""
        if (key := (version, *truth)) not in self._truths:
            classes = self._classes.get(version, ())
            names = self._class_map.renamed(self.spelled(version, truth), classes)
            true = self._merged(self.spelled(version, names or ()))
            lacking = sorted(true - self._merged(classes))
            self._truths[key] = None if names is None else (true, lacking)
        return self._truths[key]

    def _merged(self, names: Iterable[str]) -> set[str]:
        """Return the classes that are in scope, with merged or renamed ones under the new name."""
        in_scope = (name for name in names if name not in self._out_of_scope)
        successors = {name: self._class_map.successors(name) for name in in_scope}
        return {news[0] if len(news) == 1 else name for name, news in successors.items()}


@dataclass(frozen=True)
class ServedFigures:
    """Of some traffic. A figure is None if no label measures it."""

    texts: int
    accepted_share: float | None
    labelled: int
    labelled_share: float | None
    accuracy: float | None
    accuracy_interval: Interval | None
    precision: float | None  # of the answers that were accepted
    precision_interval: Interval | None

    @classmethod
    def of(cls, strata: Sequence[Stratum]) -> "ServedFigures":
        accepted = [stratum for stratum in strata if stratum.is_accepted]
        texts = sum(stratum.answers for stratum in strata)
        labelled = sum(stratum.labelled for stratum in strata)
        return cls(
            texts,
            sum(stratum.answers for stratum in accepted) / texts if texts else None,
            labelled,
            labelled / texts if texts else None,
            *_share_right(strata),
            *_share_right(accepted),
        )


def weighted(strata: Iterable[Stratum]) -> list[tuple[int, list[Stratum]]]:
    """Group the strata by version and decision, each with its number of answers.

    A version is left out if no accepted answer has a label, or no reviewed one although one should.
    """
    groups = defaultdict[tuple[str, bool], list[Stratum]](list)
    answers, labels = Counter[tuple[str, bool]](), Counter[tuple[str, bool]]()
    for stratum in strata:
        groups[key := (stratum.version, stratum.is_accepted)].append(stratum)
        answers[key] += stratum.answers
        labels[key] += stratum.labelled
    unmeasured = set()
    for version, is_accepted in groups:
        own, other = (version, is_accepted), (version, not is_accepted)
        share = answers[own] / (answers[own] + answers[other])
        is_chance = not is_accepted and labels[other] and (1 - share) ** labels[other] > 0.01
        if not labels[own] and share > _MOST_UNLABELLED and not is_chance:
            unmeasured.add(version)
    return [(answers[key], own) for key, own in groups.items() if key[0] not in unmeasured]


def _share_right(strata: Iterable[Stratum]) -> tuple[float | None, Interval | None]:
    """Return the weighted share and its 95% interval, which combines each group's Wilson interval.

    The combination is Zou and Donner's MOVER. A group without labels may be all right or all wrong.
    """
    counts = [
        (size, sum(stratum.right for stratum in own), sum(stratum.labelled for stratum in own))
        for size, own in weighted(strata)
    ]
    if not (total := sum(size for size, _, _ in counts)):
        return None, None
    measured = [(size / total, right, labels) for size, right, labels in counts if labels]
    coverage = sum(size for size, _, labels in counts if labels) / total
    known = sum(weight * right / labels for weight, right, labels in measured)
    share = min(known / coverage, 1.0)
    # The traffic's mix of decisions is a sample too.
    mix = 1.96 * math.sqrt(sum(w * (right / n - share) ** 2 for w, right, n in measured) / total)
    below, above = (
        math.hypot(
            mix, *(w * (wilson_interval(right, n)[end] - right / n) for w, right, n in measured)
        )
        for end in (0, 1)
    )
    return share, (max(known - below, 0), min(known + above + 1 - coverage, 1))
