"""The rows that the gate tests on, and what it holds against the new model."""

from dataclasses import dataclass, field

from textcnn.data.dataset import Dataset
from textcnn.evaluation.out_of_fold import fair_scores
from textcnn.evaluation.sampling import Sampling
from textcnn.inference.classifier import Classifier
from textcnn.labels.decision import LabelArray
from textcnn.labels.space import LabelSpace


@dataclass
class Objections:
    faults: list[str] = field(default_factory=list)  # any of which rejects the new model
    doubts: list[str] = field(default_factory=list)  # any of which leaves the verdict open


@dataclass(frozen=True)
class Trial:
    """The rows that may measure both models, and the new model's answers to them."""

    rows: Dataset
    labels: LabelSpace  # the classes of both models and of the rows
    truth: LabelArray
    answers: LabelArray
    sampling: Sampling


def answers_of(classifier: Classifier, rows: Dataset, labels: LabelSpace) -> LabelArray:
    chosen = classifier.sections.decide(fair_scores(classifier, rows.texts)).labels
    return labels.translated(chosen, classifier.sections.labels)
