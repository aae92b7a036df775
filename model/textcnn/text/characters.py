"""The kinds of token, and the table that folds characters. core/src/characters.h defines both."""

from collections.abc import Mapping

import numpy as np

from textcnn.base.arrays import Keys1d
from textcnn.base.native import call, core, utf32

UNICODE_VERSION = "14.0"
CODE_MASK = (1 << 21) - 1  # A folded character has its code point in these bits.
SPACE, LETTER, DIGIT, UNSPACED, SYMBOL, MARK = range(6)
PHONE = 8
ID_NUMBER = 9
EMAIL = 10
SHAPE_NAMES = {PHONE: "<phone>", ID_NUMBER: "<id>", EMAIL: "<email>"}


def character_table(replacements: Mapping[str, str]) -> Keys1d:
    table = np.empty(0x10000, np.uint32)
    old, new = ("".join(side) for side in (replacements, replacements.values()))
    if not len(old) == len(new) == len(replacements):
        raise ValueError("one character must be replaced by one")
    call(core.tools_characters, table, utf32(old), utf32(new), len(old))
    return table
