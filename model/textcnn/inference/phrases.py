"""Joining scored tokens into phrases of whole words."""

import numpy as np

from textcnn.base.arrays import Floats1d, Ints1d
from textcnn.base.jit import compiled
from textcnn.text.characters import SYMBOL, UNSPACED
from textcnn.text.scanner import Scan

_JOINS_A_PHRASE = 0.4  # of the score, for each token, of the phrase's strongest word
_PHRASE_ROOM = 6  # characters of a script without spaces; a word of another script takes two


@compiled
def phrases(scan: Scan, firsts: Ints1d, of_tokens: Floats1d) -> tuple[Ints1d, Ints1d, Floats1d]:
    """Grow each phrase from its strongest word. Gives their starts, ends and scores.

    `firsts` is `Words.starts`.
    """
    length = len(firsts) - 1
    scores, sizes, kinds = np.empty(length), firsts[1:] - firsts[:-1], scan.kinds[firsts[:-1]]
    for word in range(length):
        scores[word] = of_tokens[firsts[word] : firsts[word + 1]].sum()
    density, phrase_of = scores / sizes, np.full(length, -1)
    for peak in np.argsort(-np.abs(density)):
        if phrase_of[peak] >= 0:
            continue
        phrase_of[peak], low, high = peak, peak - 1, peak + 1
        room = _PHRASE_ROOM - (sizes[peak] if kinds[peak] == UNSPACED else 2)
        while room > 0 and kinds[peak] != SYMBOL and scores[peak] != 0:
            best, strength = -1, _JOINS_A_PHRASE
            for at in (low, high):
                if 0 <= at < length and phrase_of[at] < 0 and kinds[at] != SYMBOL:
                    if sizes[at] <= room and density[at] / density[peak] >= strength:
                        best, strength = at, density[at] / density[peak]
            if best < 0:
                break
            phrase_of[best] = peak
            low, high = low - (best == low), high + (best == high)
            room -= sizes[best] if kinds[best] == UNSPACED else 2
    starts, ends, totals = np.empty(length, np.int64), np.empty(length, np.int64), np.zeros(length)
    used = 0
    for at in range(length):
        start = scan.origins[scan.first[firsts[at]]]
        # One character can fold to several tokens, as … does; those stay in one span.
        if at == 0 or (phrase_of[at] != phrase_of[at - 1] and start >= ends[used - 1]):
            starts[used] = start
            used += 1
        ends[used - 1] = scan.origins[scan.last[firsts[at + 1] - 1] - 1] + 1
        totals[used - 1] += scores[at]
    return starts[:used], ends[:used], totals[:used]
