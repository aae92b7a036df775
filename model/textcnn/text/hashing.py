"""The hashes of tokens and texts, and looking keys up. Model files depend on the hashes."""

from collections.abc import Sequence

import numpy as np

from textcnn.base.arrays import Hashes1d, Ints1d
from textcnn.base.native import call, core, end_to_end
from textcnn.text.characters import character_table


def hash_tokens(spellings: Sequence[str]) -> Hashes1d:
    """The hashes that the scanner gives to tokens with these folded spellings."""
    hashes = np.empty(len(spellings), np.uint64)
    call(core.tools_hash_spellings, character_table({}), *end_to_end(spellings), hashes)
    return hashes


def text_hashes(offsets: Ints1d, hashes: Hashes1d, *, as_words: bool = False) -> Hashes1d:
    """One hash a text. Texts that the tokeniser cannot tell apart get the same one."""
    result = np.empty(len(offsets) - 1, np.uint64)
    call(core.tools_text_hashes, offsets, hashes, len(result), int(as_words), result)
    return result


def find_rows(stored: Ints1d, asked: Ints1d) -> Ints1d:
    """The first place of each of `asked` in `stored`, or -1. Only the low 32 bits count."""
    keys, rows = np.unique(stored.astype(np.uint32), return_index=True)
    if not len(keys):
        return np.full(len(asked), -1, np.int32)
    asked = asked.astype(np.uint32)
    places = np.minimum(np.searchsorted(keys, asked), len(keys) - 1)
    return np.where(keys[places] == asked, rows[places], -1).astype(np.int32)
