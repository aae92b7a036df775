"""Finding the first of many phrases that a text has, as whole tokens."""

from collections.abc import Sequence

import numpy as np

from textcnn.base.arrays import Ints1d
from textcnn.base.native import call, core
from textcnn.text.scanner import Scan


def first_phrases(phrases: Scan, equals: Sequence[bool], texts: Scan) -> Ints1d:
    """For each text, the lowest number of a phrase that it has, or -1.

    A phrase whose entry in `equals` is true must be the whole text.
    """
    numbers = np.empty(texts.texts, np.int32)
    wanted = phrases.pointers(), np.array(equals, np.bool_), phrases.texts
    call(core.tools_first_phrases, *wanted, texts.pointers(), texts.texts, numbers)
    return numbers
