"""What a window's true labels show: lower accuracy, a missed promise, or a new class."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from textcnn.evaluation.held_out import HeldOut
from textcnn.evaluation.served import Graded, groups_of
from textcnn.inference.classifier import Classifier
from textcnn.labels.names import label_key
from textcnn.labels.policy import Targets
from textcnn_monitoring.causes import Cause
from textcnn_monitoring.signals import Reading, Reference, Signal, signal
from textcnn_monitoring.windows import Window
from textcnn_monitoring.wording import say

RECALL_SIGNAL = "recall of "  # followed by the label
_FEWEST_GROUPS = 20
_PROMISE_ALPHA = 0.01  # for all of a version's targets together
_NEW_CLASS_SHARE = 0.05
_FEWEST_OF_A_NEW_CLASS = 3  # One or two may be typing errors.


class LabelTest(NamedTuple):
    name: str
    signal: Signal
    cause: Cause  # if the signal raises an alarm


def label_tests(classifier: Classifier, window: Window) -> list[LabelTest]:
    """A precision is of the accepted rows alone, and a new class shows in picked rows too."""
    sample, unseen = map(_one_of_each_group, (window.sample, window.unseen))
    tests = list(_accuracy(classifier, sample)) if len(sample) >= _FEWEST_GROUPS else []
    if len(unseen) >= _FEWEST_GROUPS:
        tests.append(_new_class(classifier, unseen))
    for version, targets in window.promises.items():
        accepted = [row for row in window.unseen if row.version == version and row.is_accepted]
        tests += _promises(targets, accepted, [x for x in window.sample if x.version == version])
    # Where several versions made one promise, the one that does worst speaks for it.
    tests.sort(key=lambda test: test.signal.alarm)
    return list({test.name: test for test in tests}.values())


def _one_of_each_group(rows: Sequence[Graded]) -> list[Graded]:
    return [rows[at] for at in np.unique(groups_of(rows), return_index=True)[1]]


def _accuracy(classifier: Classifier, rows: Sequence[Graded]) -> Iterator[LabelTest]:
    labels = classifier.sections.labels
    held_out = HeldOut.stored_in(classifier)
    if held_out.group_count:
        usually = held_out.right(
            labels, held_out.decided_by(classifier.sections.policy, labels).labels
        )
        firsts = np.unique(held_out.groups, return_index=True)[1]
        right = np.array([row.is_right for row in rows])
        tested = signal(right, [Reference(usually[firsts])], down=0.05)
        detail = say("accuracy", mean=tested.reading)
        yield LabelTest("accuracy", tested, Cause.of("confidence", "accuracy", detail))


def _new_class(classifier: Classifier, rows: Sequence[Graded]) -> LabelTest:
    known = set(map(label_key, classifier.labels))
    lacking = [[name for name in row.truth if label_key(name) not in known] for row in rows]
    counts = Counter(name for names in lacking for name in names)
    new = [name for name, count in counts.most_common() if count >= _FEWEST_OF_A_NEW_CLASS]
    has_new = np.array([not set(names).isdisjoint(new) for names in lacking])
    tested = Signal.up_to(has_new, _NEW_CLASS_SHARE)
    detail = say("new_class", share=tested.reading.value, labels=", ".join(new[:5]))
    return LabelTest("new_class", tested, Cause.of("new_class", "new_class", detail))


def _promises(
    targets: Targets, accepted: Sequence[Graded], rows: Sequence[Graded]
) -> Iterator[LabelTest]:
    alpha = _PROMISE_ALPHA / max(1, bool(targets.precision) + len(targets.recall))
    if targets.precision and accepted:
        tested = _against(targets.precision, [row.is_right for row in accepted], accepted, alpha)
        detail = say("precision", share=tested.reading, rows=len(accepted))
        yield LabelTest("precision", tested, Cause.of("promise", "precision", detail))
    for label, target in targets.recall.items():
        key = label_key(label)
        if members := [row for row in rows if key in map(label_key, row.truth)]:
            found = [key in map(label_key, row.answer) for row in members]
            tested = _against(target, found, members, alpha)
            detail = say("recall", label=label, share=tested.reading, rows=len(members))
            yield LabelTest(RECALL_SIGNAL + label, tested, Cause.of("promise", "recall", detail))


def _against(target: float, hits: list[bool], rows: Sequence[Graded], alpha: float) -> Signal:
    """The limit is the lowest share that a model which keeps its promise may show by chance."""
    count = len(np.unique(groups_of(rows)))
    low = (float(stats.binom.ppf(alpha, count, target)) - 0.5) / count
    return Signal(np.array(hits), Reading(float(np.mean(hits)), target, low, None))
