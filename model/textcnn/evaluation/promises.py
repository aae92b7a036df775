"""Whether a new model keeps what the thresholds of the old one promised."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from textcnn.base.arrays import Bools1d
from textcnn.evaluation.sampling import Sampling
from textcnn.labels.decision import LabelArray
from textcnn.labels.names import label_key
from textcnn.labels.policy import Targets
from textcnn.labels.rules import Rule
from textcnn.labels.space import LabelSpace

_ONE_SIDED_95 = 1.645


class MissedTarget(NamedTuple):
    label: str | None  # the class whose recall is meant; None for the precision
    target: float
    reached: float | None  # None if there are no rows to check it on
    rows: int
    is_certain: bool  # False if chance could explain it

    @property
    def sentence(self) -> str:
        what = f"recall for '{self.label}'" if self.label else "precision"
        if self.reached is None:
            return f"There are no rows on which to check the target {what} of {self.target:g}."
        return (
            f"The new model's {what} is {self.reached:.3f} on {self.rows:,} rows, below the "
            f"target of {self.target:g}."
        )


def lost_targets(old: Targets, new: Targets) -> list[str]:
    """The targets of `old` that `new` lacks, or sets lower."""
    recall = _by_key(new.recall)
    by_hand = _by_key(new.threshold)
    lost = (
        [f"a precision of {old.precision:g}"]
        if old.precision and old.precision > (new.precision or 0)
        else []
    )
    lost += [
        f"a recall of {share:g} for '{name}'"
        for name, share in old.recall.items()
        if share > recall.get(label_key(name), 0)
    ]
    lost += [
        f"a threshold for '{name}'" for name in old.threshold if label_key(name) not in by_hand
    ]
    if old and old.keep_in_scope != 1 and (new.keep_in_scope == 1 or not (new or lost)):
        lost.append("the out-of-scope test")
    return lost


def dropped_targets(old: Targets, new: Targets) -> list[str]:
    return [
        f"The old model has {target} among its targets, and the new one drops it."
        for target in lost_targets(old, new)
    ]


def missed_targets(
    targets: Targets,
    labels: LabelSpace,
    truth: LabelArray,
    answers: LabelArray,
    accepted: Bools1d,
    sampling: Sampling,
) -> Iterator[MissedTarget]:
    """The targets that a model's answers to some rows fall short of."""
    if targets.precision:
        right = labels.task.right(truth, answers)
        yield from _miss(None, targets.precision, right[accepted], sampling[accepted])
    has = labels.matrix(truth)
    got = labels.matrix(answers)
    for name, target in targets.recall.items():
        number = labels.number_of(name)
        yield from _miss(name, target, got[has[:, number], number], sampling[has[:, number]])


def _miss(
    label: str | None, target: float, hits: Bools1d, sampling: Sampling
) -> Iterator[MissedTarget]:
    if not len(hits):
        yield MissedTarget(label, target, None, 0, is_certain=False)
    elif (share := sampling.share(hits)) < target:
        is_certain = sampling.interval(hits, _ONE_SIDED_95)[1] < target
        yield MissedTarget(label, target, share, len(hits), is_certain)


def _by_key(shares: Mapping[str, float]) -> dict[str, float]:
    return {label_key(name): share for name, share in shares.items()}


def removed_rules(old: Sequence[Rule], new: Sequence[Rule]) -> list[str]:
    """The phrases of the rules that `new` lacks."""
    kept = set(new)
    return [rule.phrase for rule in old if rule not in kept]


def dropped_rules(old: Sequence[Rule], new: Sequence[Rule]) -> list[str]:
    """Another table is someone's choice. No table at all is more often an oversight."""
    if new or not old:
        return []
    return [
        f"The old model has {len(old):,} rule(s), and the new one has none. "
        "Add them with `textcnn rules`."
    ]
