"""Finding rows that are the same text, or the same template with other values filled in."""

import numpy as np

from textcnn.base.arrays import Hashes1d
from textcnn.base.native import call, core
from textcnn.text.hashing import text_hashes
from textcnn.text.scanner import Scan


def exact_groups(scan: Scan) -> Hashes1d:
    """A key for each row, shared by rows that the tokeniser cannot tell apart."""
    return text_hashes(scan.offsets, scan.hashes)


def near_groups(scan: Scan) -> Hashes1d:
    """A key for each row, shared by near-duplicates: the hash of the group's first template."""
    offsets, tokens = np.empty_like(scan.offsets), np.empty_like(scan.hashes)
    call(core.tools_templates, scan.pointers(), scan.texts, offsets, tokens)
    keys, first, inverse = np.unique(
        text_hashes(offsets, tokens), return_index=True, return_inverse=True
    )
    order = np.argsort(first)
    roots = np.empty(len(keys), np.int32)
    call(core.tools_join_similar, offsets, tokens, first[order], len(keys), roots)
    result: Hashes1d = keys[order][roots][np.argsort(order)][inverse]
    return result
