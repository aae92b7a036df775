"""A model's answers to some texts, kept in one array. A column becomes a list when it is read."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from textcnn.base.arrays import Floats1d, Floats2d

# The columns that core/python/answers.c writes. Further labels and the probabilities follow.
REASON, RULE_NUMBER, SURE_PARENT, LABEL_COUNT, OOV_RATE, FIRST_LABEL = range(6)


class AnswerNames(NamedTuple):
    """What the numbers in a model's answers stand for."""

    labels: tuple[str, ...]
    parents: tuple[str, ...]
    rules: tuple[str, ...]
    reasons: tuple[str, ...]
    takes_several: bool

    @property
    def first_probability(self) -> int:
        return FIRST_LABEL + (len(self.labels) if self.takes_several else 1)

    @property
    def row_width(self) -> int:
        return self.first_probability + len(self.labels) + len(self.parents)


class Answers:
    """Each column has the name that its entries have in a `Prediction`."""

    def __init__(self, names: AnswerNames, rows: Floats2d) -> None:
        self.names = names
        self.rows = rows

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: slice) -> "Answers":
        answers = Answers(self.names, self.rows[part])
        answers.spot_check = self.spot_check[part]
        return answers

    @cached_property
    def spot_check(self) -> list[bool | None]:
        """A server sets this. It has None for False, since JSON mentions only the chosen ones."""
        return [None] * len(self)

    @cached_property
    def label(self) -> list[str | None]:
        return self._named(FIRST_LABEL, self.names.labels)

    @cached_property
    def labels(self) -> list[list[str]]:
        if not self.names.takes_several:
            return [[] if name is None else [name] for name in self.label]
        names = self.names.labels
        return [[names[number] for number in row] for row in self.label_numbers]

    @property
    def label_numbers(self) -> list[list[int]]:
        most = int(self.rows[:, LABEL_COUNT].max(initial=0))
        rows = self.rows[:, FIRST_LABEL : FIRST_LABEL + most].astype(int).tolist()
        return [[number for number in row if number >= 0] for row in rows]

    @cached_property
    def reason(self) -> list[str | None]:
        return self._named(REASON, (None, *self.names.reasons[1:]))

    @cached_property
    def decision(self) -> list[str]:
        return ["review" if reason else "accept" for reason in self.reason]

    @cached_property
    def rule(self) -> list[str | None]:
        return self._named(RULE_NUMBER, self.names.rules)

    @cached_property
    def sure_parent(self) -> list[str | None]:
        return self._named(SURE_PARENT, self.names.parents)

    @cached_property
    def oov_rate(self) -> list[float]:
        return list(self.rows[:, OOV_RATE].tolist())

    @property
    def class_probabilities(self) -> Floats2d:
        start = self.names.first_probability
        return self.rows[:, start : start + len(self.names.labels)]

    @property
    def parent_probabilities(self) -> Floats2d:
        return self.rows[:, self.names.first_probability + len(self.names.labels) :]

    @property
    def confidences(self) -> Floats1d:
        """The probability of each text's first label, or NaN if it has none."""
        numbers = self.rows[:, FIRST_LABEL].astype(int)
        return np.where(
            numbers < 0, np.nan, self.class_probabilities[np.arange(len(self)), numbers]
        )

    def _named(self, column: int, names: tuple[str | None, ...]) -> list[str | None]:
        numbers = self.rows[:, column].astype(int).tolist()
        return [names[number] if number >= 0 else None for number in numbers]
