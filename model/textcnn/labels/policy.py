"""A model's thresholds: which answers it accepts, and which it sends to a person."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from textcnn.base.arrays import Floats2d, Ints1d
from textcnn.labels.decision import LOW_CONFIDENCE, Decisions, Scores
from textcnn.labels.names import label_key
from textcnn.labels.rules import Ruling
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

    def __str__(self) -> str:
        return json.dumps(self.as_dict(), ensure_ascii=False)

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
    # In a tree, the parent of a label that is not accepted is named from this probability up.
    accept_parent: float | None = None
    # Set if a precision was promised on rows that the rules could not be tried on.
    doubts_rules: bool = False

    def thresholds(self, labels: LabelSpace) -> Floats2d:
        """(3, classes): the claims, the floors for accepting, and the least familiarity."""
        least = -np.inf if self.least_familiarity is None else self.least_familiarity
        usual = labels.cutoffs or [np.inf if labels.task.is_exclusive else 0.5] * len(labels)
        rows = [
            [self.claim.get(name, cutoff), self.accept.get(name, 0.0), least]
            for name, cutoff in zip(labels.names, usual, strict=True)
        ]
        return np.array(rows, np.float64).T.copy()

    def decide(self, labels: LabelSpace, scores: Scores, ruling: Ruling | None = None) -> Decisions:
        decisions = labels.decide(scores, self.thresholds(labels))
        return (
            ruling.applied(scores, decisions, trusted=not self.doubts_rules)
            if ruling
            else decisions
        )

    def sure_parents(self, labels: LabelSpace, scores: Scores, decisions: Decisions) -> Ints1d:
        """For each text whose label is unsure, the number of a parent that is sure. Else -1."""
        if not (tree := labels.tree) or self.accept_parent is None:
            return np.full(len(decisions.reasons), -1)
        first = (scores.probabilities + labels.matrix(decisions.labels)).argmax(1)
        of_parents = labels.task.of_groups(scores.probabilities, tree.members)
        parents = tree.surest_parents(of_parents, first, self.accept_parent)
        return np.where(decisions.reasons == LOW_CONFIDENCE, parents, -1)

    def as_dict(self) -> dict[str, object]:
        entries = {**vars(self), "targets": self.targets.as_dict()}
        return {
            key: x
            for key, x in entries.items()
            if x or key not in ("accept_parent", "doubts_rules")
        }
