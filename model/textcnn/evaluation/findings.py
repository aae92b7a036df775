"""What a report shows beyond the metrics: mix-ups, driving phrases, and the automation curve."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from textcnn.errors import SettingsError
from textcnn.evaluation.charts import Point
from textcnn.evaluation.evaluate import Automation, Evaluation
from textcnn.evaluation.held_out import HeldOut
from textcnn.inference.classifier import Classifier
from textcnn.labels.policy import Targets
from textcnn.labels.rules import Ruling
from textcnn.text.fields import split_fields

_EXAMPLE_CHARACTERS = 160
_ROWS_A_CLASS = 300
_WITH_EXAMPLES = 5  # of the mix-ups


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
    examples: list[list[Piece]]  # of the model's own mistakes
    ruled: int  # the rows that a rule gave this label


def highlighted(classifier: Classifier, text: str, label: str) -> list[Piece]:
    """The start of `text`, masked, cut into pieces that cover it."""
    text = classifier.mask(text)
    spans = classifier.explain(text, label=label).spans
    parts = split_fields(text, len(classifier.fields) or 1)
    largest = max((abs(span.score) for span in spans), default=0) or 1
    pieces = list[Piece]()
    for field, part in zip(classifier.fields or [""], parts, strict=True):
        pieces += [Piece(" | ", 0)] if pieces else []
        done = 0
        for span in (span for span in spans if getattr(span, "field", "") == field):
            if span.start >= _EXAMPLE_CHARACTERS:
                pieces.append(Piece("…", 0))
                break
            shown = span.text[:_EXAMPLE_CHARACTERS]
            pieces += [Piece(part[done : span.start], 0), Piece(shown, span.score / largest)]
            done = span.end
    return pieces


def mix_ups(evaluation: Evaluation, most: int = 5) -> list[MixUp]:
    labels, counts = evaluation.metrics.labels, np.array(evaluation.metrics.confusion)[:, :-1]
    truth, predicted = map(evaluation.labels.matrix, (evaluation.truth, evaluation.predicted))
    np.fill_diagonal(counts, 0)
    commonest = list[MixUp]()
    for cell in np.argsort(-counts, axis=None, kind="stable")[
        : min(most, np.count_nonzero(counts))
    ]:
        true, said = divmod(int(cell), len(labels))
        rows = np.flatnonzero(
            truth[:, true] & ~predicted[:, true] & predicted[:, said] & ~truth[:, said]
        )
        giving = [at for at, x in enumerate(evaluation.classifier.rules) if x.label == labels[said]]
        unruled = rows[~np.isin(evaluation.matched_rules[rows], giving)]
        surest = dict.fromkeys(
            evaluation.data.texts[row]
            for row in unruled[np.argsort(-evaluation.confidence[unruled])]
        )
        examples = [
            highlighted(evaluation.classifier, t, labels[said])
            for t in list(surest)[: 3 * (len(commonest) < _WITH_EXAMPLES)]
        ]
        share = len(rows) / int(truth[:, true].sum())
        commonest.append(
            MixUp(labels[true], labels[said], len(rows), share, examples, len(rows) - len(unruled))
        )
    return commonest


def driving_phrases(evaluation: Evaluation, most: int = 10) -> dict[str, list[str]]:
    """For each class, the phrases with the largest total score in the texts that were given it."""
    classifier, phrases = evaluation.classifier, {}
    predicted = evaluation.labels.matrix(evaluation.predicted)
    for at, label in enumerate(classifier.labels):
        totals: dict[str, float] = defaultdict(float)
        for row in np.flatnonzero(predicted[:, at])[:_ROWS_A_CLASS]:
            text = classifier.mask(evaluation.data.texts[row])
            for span in classifier.explain(text, label=label).top(2):
                if any(map(str.isalpha, span.text)) and len(span.text) <= 30:
                    # One Han character is rarely a word, so longer phrases go first.
                    totals[span.text.casefold()] += span.score * (1 if len(span.text) > 1 else 0.3)
        phrases[label] = sorted(totals, key=lambda phrase: -totals[phrase])[:most]
    return phrases


def automation_if_asked(evaluation: Evaluation, precision: float) -> Automation | None:
    """What `textcnn policy --precision` would deliver on these rows; None if it would refuse."""
    from textcnn.evaluation.policy import fit_policy  # It needs SciPy.

    classifier, labels = evaluation.classifier, evaluation.classifier.label_space
    try:
        policy = fit_policy(
            labels,
            HeldOut.stored_in(classifier),
            Targets(precision),
            classifier.rules,
        )
    except SettingsError:
        return None
    decisions = policy.decide(
        labels, classifier.scores(evaluation.data.texts), Ruling(classifier.rules, labels)
    )
    return Automation.of(decisions.accepted, evaluation.right)


def automation_curve(evaluation: Evaluation) -> list[Point]:
    """Precision against the share accepted, as a threshold that is set with hindsight falls."""
    order = np.argsort(-evaluation.confidence, kind="stable")
    precision = np.cumsum(evaluation.right[order]) / np.arange(1, len(order) + 1)
    counts = np.unique(np.ceil(np.linspace(0.05, 1, 96) * len(order)).astype(int))
    return [
        (count / len(order), float(precision[count - 1])) for count in counts.clip(1, len(order))
    ]
