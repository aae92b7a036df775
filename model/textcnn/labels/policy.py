"""A model's thresholds: which answers it accepts, and which it sends to a person."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from textcnn.base.arrays import Floats2d
from textcnn.labels.decision import Decisions, Scores
from textcnn.labels.names import label_key
from textcnn.labels.space import LabelSpace


@dataclass(frozen=True)
class Targets:
    """What the thresholds were asked to achieve."""

    precision: float | None = None
    recall: Mapping[str, float] = field(default_factory=dict)  # for some classes
    threshold: Mapping[str, float] = field(default_factory=dict)  # set by hand
    keep_in_scope: float | None = None

    def __bool__(self) -> bool:
        return self != Targets()

    def on_top_of(self, earlier: "Targets") -> "Targets":
        """These targets, and those of `earlier` about which these say nothing."""
        named = set(map(label_key, (*self.recall, *self.threshold)))
        recall, threshold = (
            {name: share for name, share in shares.items() if label_key(name) not in named}
            for shares in (earlier.recall, earlier.threshold)
        )
        return Targets(
            self.precision or earlier.precision,
            {**recall, **self.recall},
            {**threshold, **self.threshold},
            self.keep_in_scope or earlier.keep_in_scope,
        )

    def as_dict(self) -> dict[str, float | Mapping[str, float]]:
        """Only what was asked for."""
        return {name: value for name, value in vars(self).items() if value not in (None, {})}


@dataclass(frozen=True)
class Policy:
    """The default accepts the most probable class of every text that has a known token."""

    # A class whose probability reaches its claim becomes the label, even if it is not the top one.
    claim: Mapping[str, float] = field(default_factory=dict)
    # A label is accepted from this probability up.
    accept: Mapping[str, float] = field(default_factory=dict)
    least_familiarity: float | None = None
    targets: Targets = field(default_factory=Targets)

    def thresholds(self, labels: LabelSpace) -> Floats2d:
        """(3, classes): the claims, the floors for accepting, and the least familiarity."""
        least = -np.inf if self.least_familiarity is None else self.least_familiarity
        rows = [[self.claim.get(x, np.inf), self.accept.get(x, 0.0), least] for x in labels.names]
        return np.array(rows, np.float64).T.copy()

    def decide(self, labels: LabelSpace, scores: Scores) -> Decisions:
        return Decisions(*labels.task.decide(scores, self.thresholds(labels)))

    def as_dict(self) -> dict[str, object]:
        return {**vars(self), "targets": self.targets.as_dict()}
