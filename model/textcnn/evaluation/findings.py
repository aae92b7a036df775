"""What a report shows beyond the metrics: mix-ups, the hardest class, and driving phrases."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from textcnn.base.arrays import Ints1d
from textcnn.evaluation.evaluate_outcome import Evaluation
from textcnn.inference.classifier import Classifier
from textcnn.text.fields import split_fields

_EXAMPLE_CHARACTERS = 160
FEWEST_OF_A_CLASS = 10
_ROWS_A_CLASS = 300
_WITH_EXAMPLES = 5  # of the mix-ups


@dataclass(frozen=True)
class Piece:
    text: str
    strength: float  # from -1, most against the label, to 1, most for it


@dataclass(frozen=True)
class MixUp:
    true: str | None  # None if `predicted` was added to labels that were all found
    predicted: str | None  # None if `true` was missed, with no wrong label in its place
    rows: int
    share: float | None  # of the true class's rows
    examples: list[list[Piece]]  # of the model's own mistakes
    ruled: int  # the rows that a rule gave this label


def highlighted(classifier: Classifier, text: str, label: str) -> list[Piece]:
    """The start of `text`, masked, cut into pieces that cover it."""
    text = classifier.sections.text.mask(text)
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
    """The commonest mistakes. Each wrong row has at least one."""
    truth, predicted = map(evaluation.labels.matrix, (evaluation.truth, evaluation.predicted))
    missed = truth & ~predicted
    added = predicted & ~truth
    # A last column stands for no label.
    missed = np.column_stack([missed, ~missed.any(1)])
    added = np.column_stack([added, ~added.any(1)])
    counts = missed.T.astype(np.float32) @ added
    counts[-1, -1] = 0
    names = [*evaluation.labels.names, None]
    commonest = list[MixUp]()
    cells = np.argsort(-counts, axis=None, kind="stable")[: min(most, np.count_nonzero(counts))]
    for true, said in zip(*np.unravel_index(cells, counts.shape), strict=True):
        rows = np.flatnonzero(missed[:, true] & added[:, said])
        label = names[said]
        giving = [
            at
            for at, x in enumerate(evaluation.classifier.sections.rules)
            if label and x.label == label
        ]
        unruled = rows[~np.isin(evaluation.scores.rules[rows], giving)]
        shown = unruled if len(commonest) < _WITH_EXAMPLES else unruled[:0]
        examples = _examples(evaluation, shown, label or names[true] or "")
        share = len(rows) / int(truth[:, true].sum()) if names[true] else None
        commonest.append(
            MixUp(names[true], label, len(rows), share, examples, len(rows) - len(unruled))
        )
    return commonest


def _examples(evaluation: Evaluation, rows: Ints1d, label: str) -> list[list[Piece]]:
    """The three surest of `rows`, explained for `label`."""
    if label not in evaluation.classifier.labels:
        return []
    surest = rows[np.argsort(-evaluation.confidence[rows])]
    texts = list(dict.fromkeys(evaluation.data.texts[row] for row in surest))
    return [highlighted(evaluation.classifier, text, label) for text in texts[:3]]


def driving_phrases(evaluation: Evaluation, most: int = 10) -> dict[str, list[str]]:
    """For each class, the phrases with the largest total score in the texts that were given it."""
    classifier = evaluation.classifier
    phrases = {}
    predicted = evaluation.labels.matrix(evaluation.predicted)
    for at, label in enumerate(classifier.labels):
        totals: dict[str, float] = defaultdict(float)
        for row in np.flatnonzero(predicted[:, at])[:_ROWS_A_CLASS]:
            text = classifier.sections.text.mask(evaluation.data.texts[row])
            for span in classifier.explain(text, label=label).top(2):
                if any(map(str.isalpha, span.text)) and len(span.text) <= 30:
                    # One Han character is rarely a word, so longer phrases go first.
                    totals[span.text.casefold()] += span.score * (1 if len(span.text) > 1 else 0.3)
        phrases[label] = sorted(totals, key=lambda phrase: -totals[phrase])[:most]
    return phrases


def hardest_class(evaluation: Evaluation) -> str | None:
    """Of those with enough different rows, the one whose recall is most surely low."""
    members = evaluation.labels.matrix(evaluation.truth)
    groups = evaluation.evidence.groups
    at_best = {
        name: figures.recall_interval[1]
        for (name, figures), has in zip(
            evaluation.metrics.per_class.items(), members.T, strict=True
        )
        if figures.recall_interval and len(np.unique(groups[has])) >= FEWEST_OF_A_CLASS
    }
    return min(at_best, key=at_best.__getitem__, default=None)
