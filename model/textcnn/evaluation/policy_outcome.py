"""What a model's thresholds do to held-out rows, as `textcnn policy` reports it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from textcnn.base.display import Block, Displayable, Grid, Line, percent
from textcnn.evaluation.bounds import RunningTally, lower_bound
from textcnn.evaluation.evidence import SetAside, notes_on
from textcnn.evaluation.held_out import HeldOut
from textcnn.inference.classifier import Classifier
from textcnn.labels.metrics import Interval
from textcnn.labels.policy import Basis

_CLASSES_LISTED = 20
_TO_MEASURE = (
    "Real traffic often does worse. Serve with --log, label the spot checks, and give that log "
    "to `textcnn policy` with --data."
)
_UNTRIED = (
    "The rules may match up to {:.1%} of the texts, and these figures assume the worst of that. "
    "To try them on real rows, give --data."
)


@dataclass(frozen=True)
class PolicyOutcome(Displayable):
    classifier: Classifier
    rows: int
    groups: int
    set_aside: SetAside
    # The most of the rows that untried rules may match. The figures assume the worst of them.
    untried_share: float
    share_accepted: float | None  # None if there are no rows
    share_accepted_interval: Interval
    precision: float | None
    precision_lower_bound: float
    recall: Mapping[str, float]  # of the classes that have a threshold of their own

    @classmethod
    def of(cls, classifier: Classifier, held_out: HeldOut) -> "PolicyOutcome":
        labels = classifier.sections.labels
        decisions = classifier.sections.decide(held_out.scores)
        accepted = decisions.accepted
        untried = held_out.untried_share
        right = held_out.right(labels, decisions.labels)[accepted]
        sampling = held_out.sampling
        taken, hits = sampling.weights[accepted].sum(), sampling.weights[accepted] @ right
        lost = min(untried * sampling.weights.sum(), hits)
        tally = RunningTally.of(right, sampling[accepted])
        tally = tally.without_hits(untried * held_out.group_count)
        low, high = sampling.interval(accepted)
        has = labels.matrix(held_out.truth).T
        got = labels.matrix(decisions.labels).T
        claimed = {name: labels.number_of(name) for name in classifier.sections.policy.claim}
        return cls(
            classifier,
            len(accepted),
            held_out.group_count,
            held_out.set_aside,
            untried,
            max(sampling.share(accepted) - untried, 0) if len(accepted) else None,
            (max(low - untried, 0), high),
            float((hits - lost) / (taken - lost)) if taken > lost else None,
            float(lower_bound(tally.hits[-1:], tally.groups[-1:]).max(initial=0)),
            {
                name: sampling[has[at]].share(got[at, has[at]])
                for name, at in claimed.items()
                if has[at].any()
            },
        )

    def as_dict(self) -> dict[str, Any]:
        policy = self.classifier.sections.policy
        thresholds = dict.fromkeys(self.classifier.labels, 0.0) | {**policy.accept, **policy.claim}
        return {
            "version": self.classifier.version,
            "targets": policy.targets.as_dict(),
            "thresholds": thresholds,
            "rests_on": policy.rests_on and vars(policy.rests_on),
            "claim": policy.claim,
            "accept": policy.accept,
            **{name: value for name, value in vars(self).items() if name != "classifier"},
        }

    def blocks(self) -> list[Block]:
        policy = self.classifier.sections.policy
        classes = [
            [name, *(percent(x.get(name)) for x in (policy.claim, policy.accept, self.recall))]
            for name in self.classifier.labels
        ]
        for row in classes:
            row[2] = "never" if row[0] == self.classifier.sections.labels.out_of_scope else row[2]
        if len(classes) > _CLASSES_LISTED:  # Those without a threshold of their own are all alike.
            usual = Counter(tuple(row[1:]) for row in classes).most_common(1)[0][0]
            classes = [*(x for x in classes if tuple(x[1:]) != usual), ["(all others)", *usual]]
        low, high = map(percent, self.share_accepted_interval)
        basis = policy.rests_on or Basis()
        share, precision = percent(self.share_accepted), percent(self.precision)
        measured = f"Of those, {share} are accepted ({low} to {high}), with precision {precision}"
        sure = f"at least {percent(self.precision_lower_bound)}, with 95% confidence"
        guessed = f"Of those, {share} are accepted, with precision {precision}."
        return [
            Grid(
                ["class", "becomes the label from", "is accepted from", "recall"],
                classes,
                [1, 2, 3],
            ),
            Line(str(basis)),
            Line(f"{measured} ({sure})." if basis.is_traffic else f"{guessed}\n{_TO_MEASURE}"),
            *map(Line, notes_on(self.set_aside)),
            *[Line(_UNTRIED.format(self.untried_share))] * (self.untried_share >= 0.001),
        ]
