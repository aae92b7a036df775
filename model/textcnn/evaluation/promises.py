"""Whether a new model keeps what the thresholds of the old one promised."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from textcnn.base.arrays import Bools1d
from textcnn.labels.metrics import Metrics, wilson_interval
from textcnn.labels.names import label_key
from textcnn.labels.policy import Targets
from textcnn.labels.rules import Rule

_ONE_SIDED_95 = 1.645


class Miss(NamedTuple):
    sentence: str
    is_certain: bool  # False if chance could explain it


def dropped_targets(old: Targets, new: Targets) -> list[str]:
    """A sentence for each target of `old` that `new` lacks, or sets lower."""
    recall, by_hand = _by_key(new.recall), _by_key(new.threshold)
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
    return [
        f"The old model has {target} among its targets, and the new one drops it."
        for target in lost
    ]


def missed_targets(old: Targets, right_if_accepted: Bools1d, metrics: Metrics) -> Iterator[Miss]:
    """The targets of `old` that the new model's answers to some rows fall short of."""
    if old.precision:
        right, accepted = int(right_if_accepted.sum()), len(right_if_accepted)
        yield from _miss("precision", old.precision, right, accepted)
    classes = {label_key(name): figures for name, figures in metrics.per_class.items()}
    for name, target in old.recall.items():
        figures = classes[label_key(name)]
        caught = round((figures.recall or 0) * figures.support)
        yield from _miss(f"recall for '{name}'", target, caught, figures.support)


def _miss(what: str, target: float, hits: int, rows: int) -> Iterator[Miss]:
    if not rows:
        yield Miss(f"There are no rows on which to check the target {what} of {target:g}.", False)
    elif hits / rows < target:
        yield Miss(
            f"The new model's {what} is {hits / rows:.3f} on {rows:,} rows, below the "
            f"target of {target:g}.",
            wilson_interval(hits, rows, _ONE_SIDED_95)[1] < target,
        )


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
