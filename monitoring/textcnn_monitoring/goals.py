"""The shares that true labels should show to be high, such as precision, and how to count them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from textcnn.evaluation.held_out import HeldOut
from textcnn.evaluation.served import Stratum, weighted
from textcnn.inference.classifier import Classifier
from textcnn_monitoring.causes import RECALL_SIGNAL, Cause, Kind
from textcnn_monitoring.signals import Reading
from textcnn_monitoring.wording import say

_TARGET_RISK = 0.05  # of a false alarm in ninety days, for all of a version's targets together
_OTHER_RISK = 0.005
_FEWEST_OF_A_NEW_CLASS = 3  # One or two may be typing errors.


class Goal(NamedTuple):
    """It is missed if its share is under `tested` beyond chance, and under `limit` too."""

    kind: Kind
    name: str
    counts: Callable[[Sequence[Stratum]], tuple[float, float]]  # gives hits and trials
    usual: float
    tested: float
    limit: float
    risk: float = _OTHER_RISK
    label: str = ""  # the classes that it is about

    @property
    def signal(self) -> str:
        return RECALL_SIGNAL + self.label if self.name == "recall" else self.name

    def finding(self, hits: float, trials: float, *, is_missed: bool) -> tuple[Reading, Cause]:
        reading = Reading(hits / trials, self.usual, self.limit if is_missed else None, None)
        if self.name == "new_class":  # People look for the share that is not known.
            reading = Reading(1 - reading.value, 0, None, reading.low and 1 - reading.low)
        detail = say(self.name, share=reading, rows=round(trials), label=self.label)
        return reading, Cause.of(self.kind, self.name, detail)


def goals_of(classifier: Classifier, strata: Sequence[Stratum]) -> Iterator[Goal]:
    """`strata` are all that the version has answered."""
    labels = classifier.sections.labels
    targets = classifier.sections.policy.targets
    risk = _TARGET_RISK / max(1, bool(targets.precision) + len(targets.recall))
    if target := targets.precision:
        yield Goal("promise", "precision", _precise, target, target, target, risk)
    for label, target in targets.recall.items():
        yield Goal(
            "promise", "recall", partial(_recalled, label), target, target, target, risk, label
        )
    if not any(stratum.labelled for stratum in strata):
        return
    if (held_out := HeldOut.stored_in(classifier)).group_count:
        right = held_out.right(
            labels, held_out.decided_by(classifier.sections.policy, labels).labels
        )
        firsts = np.unique(held_out.sampling.groups, return_index=True)[1]
        usual = held_out.sampling[firsts].share(right[firsts])
        at_least, _ = held_out.sampling[firsts].interval(right[firsts])
        accurate = partial(_effective, attrgetter("right"), attrgetter("labelled"))
        yield Goal(
            "confidence", "accuracy", accurate, usual, min(at_least, usual - 0.02), usual - 0.05
        )
    unknown = sum((stratum.unknown for stratum in strata), Counter[str]())
    new = [name for name, count in unknown.most_common() if count >= _FEWEST_OF_A_NEW_CLASS]
    yield Goal(
        "new_class", "new_class", partial(_known, new), 1, 0.99, 0.95, label=", ".join(new[:5])
    )


def _precise(strata: Sequence[Stratum]) -> tuple[float, float]:
    accepted = [stratum for stratum in strata if stratum.is_accepted]
    return sum(own.right for own in accepted), sum(own.labelled for own in accepted)


def _recalled(label: str, strata: Sequence[Stratum]) -> tuple[float, float]:
    return _effective(lambda own: own.found[label], lambda own: own.members[label], strata)


def _known(new: Sequence[str], strata: Sequence[Stratum]) -> tuple[float, float]:
    """Without weights, since a new class shows in the review queue alone too."""
    labelled = sum(stratum.labelled for stratum in strata)
    return max(labelled - sum(own.unknown[name] for own in strata for name in new), 0), labelled


def _effective(
    hits: Callable[[Stratum], int], trials: Callable[[Stratum], int], strata: Sequence[Stratum]
) -> tuple[float, float]:
    """Return weighted counts, scaled to the sample of equal weights that is as precise (Kish)."""
    hit = tried = squares = 0.0
    for answers, own in weighted(strata):
        weight = answers / max(sum(stratum.labelled for stratum in own), 1)
        hit += weight * sum(map(hits, own))
        tried += weight * sum(map(trials, own))
        squares += weight**2 * sum(map(trials, own))
    return (hit * tried / squares, tried * tried / squares) if squares else (0, 0)
