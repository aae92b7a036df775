"""Phrases that overrule the model: they force a label, or send the text to a person."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textcnn.base.arrays import Bools1d
from textcnn.labels.decision import ACCEPTED, BY_RULE, NO_KNOWN_TOKEN, Decisions, Scores
from textcnn.labels.space import LabelSpace


@dataclass(frozen=True)
class Rule:
    phrase: str
    equals: bool  # whether the phrase must be the whole text, and not only occur in it
    label: str | None
    review: bool


class Ruling:
    """What a model's rules do to its decisions."""

    def __init__(self, rules: Sequence[Rule], labels: LabelSpace) -> None:
        self._labels = labels
        numbers = {name: number for number, name in enumerate(labels.names)}
        # The last entry of each is for a text that no rule matched.
        self._forced = np.array([*(numbers[x.label] if x.label else -1 for x in rules), -1])
        self._reviews = np.array([*(rule.review for rule in rules), False])

    def replaces(self, scores: Scores) -> Bools1d:
        """The texts whose one label comes from a rule, so that no threshold has a say."""
        return np.asarray((self._forced[scores.rules] >= 0) & self._labels.task.is_exclusive)

    def applied(self, scores: Scores, decisions: Decisions, *, trusted: bool) -> Decisions:
        """Unless the rules are `trusted`, an answer that they change goes to review."""
        matched, labels = scores.rules, self._labels
        forced, answers, reasons = (
            self._forced[matched],
            decisions.labels.copy(),
            decisions.reasons.copy(),
        )
        if len(rows := np.flatnonzero(forced >= 0)):
            answers[rows] = labels.task.with_class(answers[rows], forced[rows])
            labels.drop_implied_parents(answers)
            if trusted:
                reasons[self.replaces(scores) | ((forced >= 0) & (reasons == NO_KNOWN_TOKEN))] = (
                    ACCEPTED
                )
            else:
                reasons[~labels.task.right(decisions.labels, answers)] = BY_RULE
        reasons[self._reviews[matched]] = BY_RULE
        return Decisions(answers, reasons)
