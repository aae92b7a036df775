"""From scored tokens to the spans of an explanation, which never part a word."""

import numpy as np

from textcnn.base.arrays import Bytes1d, Floats1d, Ints1d
from textcnn.base.jit import compiled
from textcnn.text.characters import CODE_MASK, SYMBOL, UNSPACED
from textcnn.text.scanner import Scan
from textcnn.text.words import UNKNOWN_COST, Words

_JOINS_A_PHRASE = 0.4  # of the score of the phrase's strongest part
_PHRASE_ROOM = 6  # characters of a script without spaces; a word of another script takes two
# Neighbouring characters that are this rare as words of their own are likelier to be a new word.
_NEW_WORD_COST, _NEW_WORD_LENGTH = 140, 3


@compiled
def _unit_starts(scan: Scan, words: Words, costs: Bytes1d) -> Ints1d:
    """As `Words.starts`, with what the lexicon cannot know joined up: new words, and 3.5%."""
    starts, used, last_cost = np.empty(len(words.starts), np.int64), 0, 0
    for word in range(len(words.entries)):
        at, entry = words.starts[word], words.entries[word]
        is_alone = words.starts[word + 1] == at + 1 and scan.kinds[at] == UNSPACED
        cost = (np.int64(costs[entry]) if entry >= 0 else UNKNOWN_COST) if is_alone else 0
        joins = (
            cost > 0
            and last_cost > 0
            and cost + last_cost >= _NEW_WORD_COST
            and at - starts[used - 1] < _NEW_WORD_LENGTH
        )
        if at and scan.last[at - 1] == scan.first[at]:
            before, here = (
                scan.chars[scan.last[at - 1] - 1] & CODE_MASK,
                scan.chars[scan.first[at]] & CODE_MASK,
            )
            joins |= (48 <= before <= 57 and here in (37, 46)) or (
                before == 46 and 48 <= here <= 57
            )
        if not joins:
            starts[used] = at
            used += 1
        last_cost = cost
    starts[used] = len(scan.hashes)
    return starts[: used + 1]


@compiled
def phrases(
    scan: Scan, words: Words, costs: Bytes1d, of_tokens: Floats1d
) -> tuple[Ints1d, Ints1d, Floats1d]:
    """The starts, ends and scores of the spans.

    Where the model has a lexicon, each Chinese word is a span. Other words, and the characters of
    a model without one, are joined into phrases, each of which grows from its strongest part.
    """
    firsts = _unit_starts(scan, words, costs) if len(costs) else words.starts
    length = len(firsts) - 1
    scores, kinds = np.empty(length), scan.kinds[firsts[:-1]]
    for word in range(length):
        scores[word] = of_tokens[firsts[word] : firsts[word + 1]].sum()
    stays_alone = (kinds == SYMBOL) | ((kinds == UNSPACED) & (len(costs) > 0))
    phrase_of = np.full(length, -1)
    for peak in np.argsort(-np.abs(scores)):
        if phrase_of[peak] >= 0:
            continue
        phrase_of[peak], low, high = peak, peak - 1, peak + 1
        room = _PHRASE_ROOM - (1 if kinds[peak] == UNSPACED else 2)
        while room > 0 and not stays_alone[peak] and scores[peak] != 0:
            best, strength = -1, _JOINS_A_PHRASE
            for at in (low, high):
                if 0 <= at < length and phrase_of[at] < 0 and not stays_alone[at]:
                    if scores[at] / scores[peak] >= strength:
                        best, strength = at, scores[at] / scores[peak]
            if best < 0:
                break
            phrase_of[best] = peak
            low, high = low - (best == low), high + (best == high)
            room -= 1 if kinds[best] == UNSPACED else 2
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
