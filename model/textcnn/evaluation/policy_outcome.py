"""What a model's thresholds do to held-out rows, as `textcnn policy` reports it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from textcnn.base.display import Block, Displayable, Grid, Line, percent
from textcnn.evaluation.policy import HeldOut, lower_bound
from textcnn.inference.classifier import Classifier
from textcnn.labels.metrics import Interval, wilson_interval

_CLASSES_LISTED = 20


@dataclass(frozen=True)
class PolicyOutcome(Displayable):
    classifier: Classifier
    rows: int
    share_accepted: float
    share_accepted_interval: Interval
    precision: float | None
    precision_lower_bound: float
    recall: Mapping[str, float]  # of the classes that have a threshold of their own

    @classmethod
    def of(cls, classifier: Classifier, held_out: HeldOut) -> "PolicyOutcome":
        truth, decisions = held_out.truth, classifier.decide(held_out.scores)
        labels, accepted = classifier.label_space, int(decisions.accepted.sum())
        right = int((held_out.right(labels, decisions.labels) & decisions.accepted).sum())
        classes = labels.task.measure(
            truth[held_out.in_scope], decisions.labels[held_out.in_scope], labels.names
        ).per_class
        return cls(
            classifier,
            len(truth),
            accepted / len(truth),
            wilson_interval(accepted, len(truth)),
            right / accepted if accepted else None,
            float(lower_bound(right, accepted)),
            {
                x: recall
                for x in classifier.policy.claim
                if (recall := classes[x].recall) is not None
            },
        )

    def as_dict(self) -> dict[str, Any]:
        policy = self.classifier.policy
        thresholds = dict.fromkeys(self.classifier.labels, 0.0) | {**policy.accept, **policy.claim}
        return {
            "version": self.classifier.version,
            "targets": policy.targets.as_dict(),
            "thresholds": thresholds,
            "claim": policy.claim,
            "accept": policy.accept,
            **{name: value for name, value in vars(self).items() if name != "classifier"},
        }

    def blocks(self) -> list[Block]:
        policy = self.classifier.policy
        classes = [
            [name, *(percent(x.get(name)) for x in (policy.claim, policy.accept, self.recall))]
            for name in self.classifier.labels
        ]
        if len(classes) > _CLASSES_LISTED:  # Those without a threshold of their own are all alike.
            usual = Counter(tuple(row[1:]) for row in classes).most_common(1)[0][0]
            classes = [*(x for x in classes if tuple(x[1:]) != usual), ["(all others)", *usual]]
        low, high = map(percent, self.share_accepted_interval)
        return [
            Grid(
                ["class", "becomes the label from", "is accepted from", "recall"],
                classes,
                [1, 2, 3],
            ),
            Line(
                f"On {self.rows:,} held-out rows, {percent(self.share_accepted)} are accepted "
                f"({low} to {high}), with precision {percent(self.precision)} (at least "
                f"{percent(self.precision_lower_bound)}, with 95% confidence)."
            ),
        ]
