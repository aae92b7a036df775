"""A model's scores on rows that may measure it, which is all that thresholds are made from."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textcnn.artifact.sections import HeldOutScores
from textcnn.base.arrays import Bools1d, Ints1d
from textcnn.data.dataset import Dataset, check_labels_fit
from textcnn.errors import DataError
from textcnn.evaluation.evidence import REASONS, Evidence, SetAside, evidence_in, notes_on
from textcnn.evaluation.out_of_fold import fair_scores, stored_scores
from textcnn.evaluation.rule_reach import most_matched
from textcnn.evaluation.sampling import Sampling
from textcnn.inference.classifier import Classifier
from textcnn.labels.decision import RULE, Decisions, LabelArray, Scores
from textcnn.labels.policy import Basis, Policy
from textcnn.labels.rules import Rule
from textcnn.labels.space import LabelSpace


@dataclass(frozen=True)
class HeldOut:
    scores: Scores
    truth: LabelArray
    is_known: Bools1d  # False for a row with a class that the model doesn't have
    sampling: Sampling
    basis: Basis = dataclasses.field(default_factory=Basis)
    set_aside: SetAside = dataclasses.field(default_factory=lambda: dict.fromkeys(REASONS, 0))
    tried_rules: Sequence[Rule] | None = None  # the model's, if the rows' texts were at hand
    untried_share: float = 0.0  # otherwise, the most of the rows that they may match

    @classmethod
    def stored_in(cls, classifier: Classifier, texts: Sequence[str] | None = None) -> "HeldOut":
        """`texts` are those of the stored rows, which only an export has."""
        record = classifier.file.record
        labels = classifier.sections.labels
        stored = record.held_out
        probabilities, signals = stored_scores(classifier)
        if texts is not None:
            signals[:, RULE] = classifier.engine.scores(texts).rules
        groups = stored_groups(stored)
        counts = groups >= 0
        return cls(
            Scores(probabilities[counts], signals[counts]),
            labels.task.unpacked(stored.labels, len(labels))[counts],
            np.ones(counts.sum(), np.bool_),
            Sampling.of(groups, stored.traffic.weights if stored.traffic else None)[counts],
            Basis("traffic" if stored.traffic else "training_file", int(counts.sum())),
            record.provenance.validation.set_aside or dict.fromkeys(REASONS, 0),
            tried_rules=None if texts is None else classifier.sections.rules,
            untried_share=most_matched(classifier) if texts is None else 0.0,
        )

    @classmethod
    def among(cls, classifier: Classifier, data: Dataset) -> "HeldOut":
        labels = classifier.sections.labels
        check_labels_fit(data, labels)
        if not len(evidence := evidence_in(data, classifier)):
            raise DataError(
                f"The model cannot be measured on {data.name}, since every row is set aside. "
                f"{' '.join(notes_on(evidence.set_aside))} Give ordinary rows that it has not "
                "seen, or leave --data out to use the held-out scores in the model."
            )
        return cls.of(classifier, data.take(evidence.places), evidence)

    @classmethod
    def of(cls, classifier: Classifier, rows: Dataset, evidence: Evidence) -> "HeldOut":
        """`rows` are those of `evidence`."""
        labels = classifier.sections.labels
        is_known = {label: not labels.lacking([label]) for label in set(rows.labels)}
        return cls(
            fair_scores(classifier, rows.texts),
            labels.numbers(rows.labels),
            np.array([is_known[label] for label in rows.labels]),
            evidence.sampling,
            Basis("traffic" if rows.is_traffic else "other_file", len(rows)),
            evidence.set_aside,
            classifier.sections.rules,
        )

    @property
    def group_count(self) -> int:
        return self.sampling.group_count

    def decided_by(self, policy: Policy, labels: LabelSpace) -> Decisions:
        return policy.decide(labels, self.scores, self.tried_rules or ())

    def forced(self, labels: LabelSpace) -> Bools1d:
        """The rows whose one label comes from a rule, so that no threshold has a say."""
        forcing = [at for at, rule in enumerate(self.tried_rules or ()) if rule.label]
        return np.isin(self.scores.rules, forcing if labels.task.is_exclusive else [])

    def right(self, labels: LabelSpace, answers: LabelArray) -> Bools1d:
        return labels.task.right(self.truth, answers) & self.is_known


def stored_groups(stored: HeldOutScores) -> Ints1d:
    """Each row's group, or -1 if it is no evidence. In older files, copies show by equal scores."""
    if stored.groups is not None:
        return stored.groups
    scores = np.column_stack([stored.log_probabilities, stored.familiarity])
    return np.unique(scores, axis=0, return_inverse=True)[1]
