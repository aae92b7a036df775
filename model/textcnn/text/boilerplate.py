"""Dropping the openings and closings that many texts share, such as a tag or a signature.

A text with one is a near-copy of the same text without it, however short that is. But two texts
that differ in theirs are not, since a template can be what gives the label.
"""

from typing import NamedTuple

import numpy as np

from textcnn.base.arrays import Hashes1d, Ints1d
from textcnn.text.hashing import text_hashes

_FEWEST_TEXTS = 8
_LEAST_SHARE = 0.1
_FEWEST_TOKENS = 3  # A shorter one is as likely to be a common word, unless most texts have it.
_LONGEST = 100  # tokens
_MOST = 0.8  # It has not ended while most of its texts agree on the next token.
_LAYERS = 2  # as in 来自iPhone客户端, where only a part is the same in all texts


class Stripped(NamedTuple):
    """Some texts, stored end to end without their boilerplate. Each keeps at least one token."""

    texts: Ints1d  # their numbers. One that has several layers of it is here once for each.
    offsets: Ints1d
    tokens: Hashes1d


def without_boilerplate(offsets: Ints1d, tokens: Hashes1d) -> Stripped:
    """Of texts that are stored end to end, those that have any."""
    _, distinct, copy_of = np.unique(
        text_hashes(offsets, tokens), return_index=True, return_inverse=True
    )
    starts = offsets[distinct]
    sizes = offsets[distinct + 1] - starts
    layers = []
    for step in (1, -1) * _LAYERS:
        cut = _shared_lengths(tokens, starts if step > 0 else starts + sizes - 1, sizes, step)
        starts = starts + cut * (step > 0)
        sizes = sizes - cut
        texts = np.flatnonzero(cut[copy_of])
        layers.append((texts, starts[copy_of[texts]], sizes[copy_of[texts]]))
    texts, starts, sizes = map(np.concatenate, zip(*layers, strict=True))
    kept = np.append(0, np.cumsum(sizes))
    return Stripped(texts, kept, tokens[np.arange(kept[-1]) + np.repeat(starts - kept[:-1], sizes)])


def _shared_lengths(tokens: Hashes1d, edges: Ints1d, sizes: Ints1d, step: int) -> Ints1d:
    """For each text, how many tokens are boilerplate, going by `step` from its edge."""
    lengths = np.zeros_like(sizes)
    fewest = max(_FEWEST_TEXTS, _LEAST_SHARE * len(sizes))
    agreeing = [(np.arange(len(sizes)), 0)]  # some texts, and the number of tokens that they share
    while agreeing:
        texts, shared = agreeing.pop()
        longer = texts[sizes[texts] > shared + 1]
        following = tokens[edges[longer] + step * shared]
        values, counts = np.unique(following, return_counts=True)
        has_ended = counts.max(initial=0) < _MOST * len(texts) or shared == _LONGEST
        if has_ended and (
            shared >= _FEWEST_TOKENS or (shared and len(texts) >= _MOST * len(sizes))
        ):
            lengths[texts] = shared
        else:
            agreeing += [(longer[following == x], shared + 1) for x in values[counts >= fewest]]
    return lengths
