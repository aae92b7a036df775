"""What a report shows beyond the metrics: mix-ups, driving phrases, and the automation curve."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from textcnn.errors import SettingsError
from textcnn.evaluation.charts import Point
from textcnn.evaluation.evaluate import Automation, Evaluation
from textcnn.inference.classifier import Classifier
from textcnn.labels.policy import Targets

_EXAMPLE_CHARACTERS = 160
_ROWS_A_CLASS = 300


@dataclass(frozen=True)
class Piece:
    text: str
    strength: float  # from -1, most against the label, to 1, most for it


@dataclass(frozen=True)
class MixUp:
    true: str
    predicted: str
    rows: int
    share: float  # of the true class's rows
    examples: list[list[Piece]]


def highlighted(classifier: Classifier, text: str, label: str) -> list[Piece]:
    """The start of `text`, masked, cut into pieces that cover it."""
    text = classifier.mask(text)
    spans = classifier.explain(text, label=label).spans
    largest = max((abs(span.score) for span in spans), default=0) or 1
    pieces, done = list[Piece](), 0
    for span in spans:
        if span.start >= _EXAMPLE_CHARACTERS:
            return [*pieces, Piece("…", 0)]
        shown = span.text[:_EXAMPLE_CHARACTERS]
        pieces += [Piece(text[done : span.start], 0), Piece(shown, span.score / largest)]
        done = span.end
    return pieces


def mix_ups(evaluation: Evaluation, most: int = 5) -> list[MixUp]:
    truth, predicted, labels = evaluation.truth, evaluation.predicted, evaluation.metrics.labels
    wrong = ~evaluation.right & (predicted >= 0)
    pairs = Counter(zip(truth[wrong].tolist(), predicted[wrong].tolist(), strict=True))
    commonest = []
    for (true, said), count in pairs.most_common(most):
        rows = np.flatnonzero((truth == true) & (predicted == said))
        surest = dict.fromkeys(
            evaluation.data.texts[row] for row in rows[np.argsort(-evaluation.confidence[rows])]
        )
        examples = [highlighted(evaluation.classifier, t, labels[said]) for t in list(surest)[:3]]
        share = count / int((truth == true).sum())
        commonest.append(MixUp(labels[true], labels[said], count, share, examples))
    return commonest


def driving_phrases(evaluation: Evaluation, most: int = 10) -> dict[str, list[str]]:
    """For each class, the phrases with the largest total score in the texts that were given it."""
    classifier, phrases = evaluation.classifier, {}
    for at, label in enumerate(classifier.labels):
        totals: dict[str, float] = defaultdict(float)
        for row in np.flatnonzero(evaluation.predicted == at)[:_ROWS_A_CLASS]:
            text = classifier.mask(evaluation.data.texts[row])
            for span in classifier.explain(text, label=label).top(2):
                if any(map(str.isalpha, span.text)) and len(span.text) <= 30:
                    # One Han character is rarely a word, so longer phrases go first.
                    totals[span.text.casefold()] += span.score * (1 if len(span.text) > 1 else 0.3)
        phrases[label] = sorted(totals, key=lambda phrase: -totals[phrase])[:most]
    return phrases


def automation_if_asked(evaluation: Evaluation, precision: float) -> Automation | None:
    """What `textcnn policy --precision` would deliver on these rows; None if it would refuse."""
    from textcnn.evaluation.policy import HeldOut, fit_policy

    classifier, labels = evaluation.classifier, evaluation.classifier.label_space
    try:
        policy = fit_policy(labels, HeldOut.stored_in(classifier.record), Targets(precision))
    except SettingsError:
        return None
    decisions = policy.decide(labels, classifier.scores(evaluation.data.texts))
    return Automation.of(decisions.accepted, decisions.labels == evaluation.truth)


def automation_curve(evaluation: Evaluation) -> list[Point]:
    """Precision against the share accepted, as a threshold that is set with hindsight falls."""
    order = np.argsort(-evaluation.confidence, kind="stable")
    precision = np.cumsum(evaluation.right[order]) / np.arange(1, len(order) + 1)
    counts = np.unique(np.ceil(np.linspace(0.05, 1, 96) * len(order)).astype(int))
    return [
        (count / len(order), float(precision[count - 1])) for count in counts.clip(1, len(order))
    ]
