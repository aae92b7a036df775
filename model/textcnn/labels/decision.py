"""What a decision is made from, and what it consists of."""

from typing import NamedTuple

import numpy as np

from textcnn.base.arrays import AnyArray, Bools1d, Floats1d, Floats2d, Ints1d

# The labels of some rows. With one for each, they are (rows,) class numbers, with -1 for none.
# With several, they are (rows, classes) Booleans. Only a `Task` looks inside.
LabelArray = AnyArray

TOKENS, UNKNOWN_TOKENS, FAMILIARITY, RULE = range(4)  # the columns of `Scores.signals`


class Scores(NamedTuple):
    probabilities: Floats2d  # (texts, classes)
    signals: Floats2d  # (texts, 4)

    @property
    def tokens(self) -> Floats1d:
        return self.signals[:, TOKENS]

    @property
    def unknown_tokens(self) -> Floats1d:
        return self.signals[:, UNKNOWN_TOKENS]

    @property
    def familiarity(self) -> Floats1d:
        """The scope score: higher for texts that are more like the training rows."""
        return self.signals[:, FAMILIARITY]

    @property
    def rules(self) -> Ints1d:
        """The number of the first rule that matches each text, or -1."""
        return self.signals[:, RULE].astype(np.int64)

    @property
    def oov_rates(self) -> Floats1d:
        return self.unknown_tokens / np.maximum(self.tokens, 1)


class Decisions(NamedTuple):
    labels: LabelArray
    reasons: Ints1d  # as the core numbers them, with 0 for an accepted answer
    parents: Ints1d  # for a text whose label is unsure, the number of a parent that is sure, or -1

    @property
    def accepted(self) -> Bools1d:
        accepted: Bools1d = self.reasons == 0
        return accepted
