"""From probabilities to a label and a decision. Every runtime decides here."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from textcnn.arrays import Floats, Ints
from textcnn.jit import compiled

REASONS = (None, "empty", "no_known_token", "out_of_scope", "several_classes", "low_confidence")
_ACCEPTED, _EMPTY, _NO_KNOWN_TOKEN, _OUT_OF_SCOPE, _SEVERAL_CLASSES, _LOW_CONFIDENCE = range(6)
TOKENS, UNKNOWN_TOKENS, FAMILIARITY = range(3)  # the columns of `Scores.signals`


class Scores(NamedTuple):
    probabilities: Floats  # (texts, classes)
    signals: Floats  # (texts, 3)

    @property
    def tokens(self) -> Floats:
        return self.signals[:, TOKENS]

    @property
    def unknown_tokens(self) -> Floats:
        return self.signals[:, UNKNOWN_TOKENS]

    @property
    def familiarity(self) -> Floats:
        """Higher for texts that are more like the training rows."""
        return self.signals[:, FAMILIARITY]

    @property
    def oov_rates(self) -> Floats:
        return self.unknown_tokens / np.maximum(self.tokens, 1)


@dataclass(frozen=True)
class Policy:
    """The default accepts the most probable class of every text that has a known token."""

    # A class whose probability reaches its claim becomes the label, even if it is not the top one.
    claim: dict[str, float] = field(default_factory=dict)
    # A label is accepted from this probability up.
    accept: dict[str, float] = field(default_factory=dict)
    least_familiarity: float | None = None
    targets: dict[str, Any] = field(default_factory=dict)  # what was asked for

    def thresholds(self, labels: Sequence[str]) -> Floats:
        """(3, classes): the claims, the floors for accepting, and the least familiarity."""
        least = -np.inf if self.least_familiarity is None else self.least_familiarity
        rows = [[self.claim.get(x, np.inf), self.accept.get(x, 0.0), least] for x in labels]
        return np.array(rows, np.float64).T.copy()

    def decide(self, labels: Sequence[str], scores: Scores) -> tuple[Ints, Ints]:
        chosen, reasons = decide(*scores, self.thresholds(labels))
        return chosen, reasons


@compiled
def decide(probabilities: Floats, signals: Floats, thresholds: Floats) -> Ints:
    """(2, texts): each text's label, or -1 for none, and its position in REASONS."""
    result = np.empty((2, len(probabilities)), np.int64)
    for text in range(len(probabilities)):
        chosen, claims, strongest = int(probabilities[text].argmax()), 0, -1.0
        for label in range(probabilities.shape[1]):
            if probabilities[text, label] >= thresholds[0, label]:
                claims += 1
                # Of several claims, the one that is exceeded by the largest factor wins.
                strength = probabilities[text, label] / max(thresholds[0, label], 1e-12)
                if strength > strongest:
                    chosen, strongest = label, strength
        if signals[text, UNKNOWN_TOKENS] == signals[text, TOKENS]:
            chosen, reason = -1, _NO_KNOWN_TOKEN if signals[text, TOKENS] else _EMPTY
        elif signals[text, FAMILIARITY] < thresholds[2, chosen]:
            reason = _OUT_OF_SCOPE
        elif claims > 1:
            reason = _SEVERAL_CLASSES
        elif probabilities[text, chosen] < thresholds[1, chosen]:
            reason = _LOW_CONFIDENCE
        else:
            reason = _ACCEPTED
        result[0, text], result[1, text] = chosen, reason
    return result
