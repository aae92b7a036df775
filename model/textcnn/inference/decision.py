"""From probabilities to a label and a decision. Every runtime decides here."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from textcnn.arrays import Floats, Ints

REASONS = (None, "empty", "no_known_token", "out_of_scope", "several_classes", "low_confidence")


class Scores(NamedTuple):
    probabilities: Floats  # (texts, classes)
    tokens: Floats  # (texts,)
    unknown_tokens: Floats  # (texts,)
    familiarity: Floats  # (texts,) higher for texts more like the training rows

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

    def decide(self, labels: Sequence[str], scores: Scores) -> tuple[Ints, Ints]:
        """For each text, the index of its label (-1 for none) and the index of a reason."""
        probabilities = scores.probabilities
        chosen = probabilities.argmax(1)
        reasons = np.zeros(len(chosen), np.int64)
        several = np.zeros(len(chosen), np.bool_)
        if self.claim:
            claims = np.array([self.claim.get(label, np.inf) for label in labels])
            passing = probabilities >= claims
            # Of several claims, the one that is exceeded by the largest factor wins.
            strength = np.where(passing, probabilities / np.maximum(claims, 1e-12), -1)
            chosen = np.where(passing.any(1), strength.argmax(1), chosen)
            several = passing.sum(1) > 1
        if self.accept:
            floors = np.array([self.accept.get(label, 0.0) for label in labels])
            unsure = probabilities[np.arange(len(chosen)), chosen] < floors[chosen]
            reasons[unsure] = REASONS.index("low_confidence")
        reasons[several] = REASONS.index("several_classes")
        if self.least_familiarity is not None:
            reasons[scores.familiarity < self.least_familiarity] = REASONS.index("out_of_scope")
        unknown = scores.unknown_tokens == scores.tokens
        reasons[unknown], chosen[unknown] = REASONS.index("no_known_token"), -1
        reasons[scores.tokens == 0] = REASONS.index("empty")
        return chosen, reasons
