"""A model's thresholds: which answers it accepts, and which it sends to a person."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from textcnn.base.arrays import Floats1d
from textcnn.base.native import call, core
from textcnn.base.wording import Sentence
from textcnn.labels.decision import Decisions, Scores
from textcnn.labels.names import label_key
from textcnn.labels.rules import Rule
from textcnn.labels.space import LabelSpace
from textcnn.labels.tree import flat_lineages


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
class Basis:
    """The labelled rows that thresholds were set on. Unless those are traffic, they are a guess."""

    source: Literal["traffic", "training_file", "other_file", "unrecorded"] = "unrecorded"
    rows: int = 0

    @property
    def is_traffic(self) -> bool:
        return self.source == "traffic"

    @property
    def sentence(self) -> Sentence:
        return Sentence(f"rests_on_{self.source}", {"rows": self.rows})

    def __str__(self) -> str:
        return self.sentence.in_language("en")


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
    basis: Basis | None = None

    @property
    def rests_on(self) -> Basis | None:
        """None if there are no targets. Versions up to 0.3 recorded no basis."""
        return (self.basis or Basis()) if self.targets else None

    @property
    def rests_on_traffic(self) -> bool:
        return bool(self.basis and self.basis.is_traffic)

    def decide(self, labels: LabelSpace, scores: Scores, rules: Sequence[Rule] = ()) -> Decisions:
        """What a model with this policy would decide. core/src/decide.c has the logic."""
        classes = len(labels)
        count = len(scores.probabilities)
        if (scores.probabilities.shape, scores.signals.shape) != ((count, classes), (count, 4)):
            raise ValueError("These scores are not for these classes.")
        parents = len(labels.tree.parents) if labels.tree else 0
        kind = labels.task.is_exclusive, labels.may_be_empty, self.doubts_rules
        out_of_scope = labels.names.index(labels.out_of_scope) if labels.out_of_scope else -1
        facts = np.array([classes, parents, len(rules), *kind, out_of_scope], np.int32)
        tree = labels.tree.lineages if labels.tree else flat_lineages(classes)
        numbers = {name: number for number, name in enumerate(labels.names)}
        effects = np.array(
            [(numbers[x.label] if x.label else -1, x.review) for x in rules], np.int32
        )
        given = (np.ascontiguousarray(x, np.float64) for x in scores)
        answers = np.empty((count, 6), np.int32)
        ranking = np.empty((count, classes), np.int32)
        shown = np.empty((count, classes + parents))
        policy = facts, *tree, self._thresholds(labels), effects
        call(core.tools_decide_on_trial, *policy, *given, count, answers, ranking, shown)
        return Decisions(labels.task.from_ranking(ranking), answers[:, 0], answers[:, 2])

    def _thresholds(self, labels: LabelSpace) -> Floats1d:
        usual = labels.cutoffs or [np.inf if labels.task.is_exclusive else 0.5] * len(labels)
        return np.array([
            *map(self.claim.get, labels.names, usual),
            *(self.accept.get(name, 0.0) for name in labels.names),
            -np.inf if self.least_familiarity is None else self.least_familiarity,
            np.inf if self.accept_parent is None else self.accept_parent,
        ], np.float64)  # fmt: skip

    def as_dict(self) -> dict[str, object]:
        entries = {**vars(self), "targets": self.targets.as_dict(), "basis": None}
        return {
            key: x
            for key, x in entries.items()
            if x or key not in ("accept_parent", "doubts_rules", "basis")
        }
