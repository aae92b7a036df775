"""Sharing a logit among the tokens of a text, and joining the tokens into phrases."""

import math

import numpy as np

from textcnn.base import simd
from textcnn.base.arrays import AnyArray, Floats1d, Ints1d, Ints2d
from textcnn.base.jit import compiled
from textcnn.inference.kernels import pool, sum_heads
from textcnn.inference.tables import FILTER_BLOCK, Tables
from textcnn.text.characters import SYMBOL, UNSPACED
from textcnn.text.hashing import find_rows
from textcnn.text.ngrams import PAIR, SKIP, Ngrams, ngrams
from textcnn.text.scanner import Scan, folded_size, scan_texts
from textcnn.text.vocabulary import PAD, token_ids

_LAP_BITS = 14
_LAP_MASK = (1 << _LAP_BITS) - 1
_JOINS_A_PHRASE = 0.4  # of the score of the phrase's strongest token
_PHRASE_ROOM = 6  # characters of a script without spaces; a word takes two


@compiled
def add_filter_scores(
    tables: Tables, ids: Ints1d, label: int, field: int, scores: Floats1d
) -> None:
    """Share each filter's part of the logit among its winning window's tokens, as they drove it."""
    responses, count, length = tables.responses, tables.responses.shape[2], len(ids)
    pooled = pool(responses, tables.widths, tables.filter_bias, ids, np.array([0, length]))[0]
    winners = np.empty(count, np.int16)
    laps, slab = np.zeros(count, np.int16), 0  # A position is kept in two int16 lanes.
    for branch in range(len(tables.widths) if length else 0):
        width, base = tables.widths[branch], branch * count
        for block in range(0, count, FILTER_BLOCK):
            best = winner = lap = simd.splat(np.int16(-16_000))
            for start in range(1 - width, length):
                total = simd.splat(np.int16(0))
                for at in range(max(start, 0), min(start + width, length)):
                    place = (ids[at] * responses.shape[1] + slab + at - start) * count + block
                    total = simd.add(total, simd.load(responses, place))
                winner = simd.where_greater(
                    total, best, simd.splat(np.int16(start & _LAP_MASK)), winner
                )
                lap = simd.where_greater(total, best, simd.splat(np.int16(start >> _LAP_BITS)), lap)
                best = simd.maximum(total, best)
            simd.store(winners, block, winner)
            simd.store(laps, block, lap)
        for f in range(count):
            if pooled[base + f] == 0:
                continue
            score = (
                np.float64(pooled[base + f]) * tables.output[label, field * len(pooled) + base + f]
            )
            start = (np.int64(laps[f]) << _LAP_BITS) + winners[f]
            low, high, drive = max(start, 0), min(start + width, length), 0.0
            for at in range(low, high):
                drive += max(responses[ids[at], slab + at - start, f], 0) + 0.01
            score *= tables.affine[0, label] / drive
            for at in range(low, high):
                scores[at] += score * (max(responses[ids[at], slab + at - start, f], 0) + 0.01)
        slab += width


@compiled
def ngram_ends(grams: Ngrams, length: int) -> Ints2d:
    """The first and the last token of each n-gram of one text. The text's edge is no token."""
    ends = np.empty((2, len(grams.keys)), np.int64)
    for i in range(len(grams.keys)):
        kind, left = grams.kinds[i], grams.tokens[i]
        right = left + (kind if kind in (PAIR, SKIP) else 0)
        left, right = (right if left < 0 else left), (left if right >= length else right)
        ends[0, i], ends[1, i] = min(left, length - 1), max(right, 0)
    return ends


@compiled
def ngram_scores(tables: Tables, rows: Ints1d, ends: Ints2d, label: int, length: int) -> Floats1d:
    """Each token's share of what these n-grams add to the logit."""
    scores, classes, order = np.zeros(length), len(tables.output), np.argsort(rows)
    squares, start = 0.0, 0
    while start < len(order):  # An n-gram counts once, so its repeats share its weight.
        row, end = rows[order[start]], start
        while end < len(order) and rows[order[end]] == row:
            end += 1
        if row >= 0:
            squares += tables.ngram_rows[row, classes]
            half = tables.ngram_rows[row, label] / (2 * (end - start))
            for i in range(start, end):
                scores[ends[0, order[i]]] += half
                scores[ends[1, order[i]]] += half
        start = end
    if squares > 0:
        scores /= math.sqrt(squares)
    return scores


@compiled
def _exact_scores(tables: Tables, scan: Scan, label: int) -> tuple[float, Floats1d]:
    """The logit of `label` for one text, and each token's share of it."""
    ids, grams = token_ids(tables.token_slots, scan.hashes), ngrams(scan)
    rows = find_rows(tables.ngram_slots, grams.keys)
    logits = np.empty((1, len(tables.output)))
    sum_heads(tables, ids, scan.offsets, rows, grams.offsets, logits)
    scores = ngram_scores(tables, rows, ngram_ends(grams, len(ids)), label, len(ids))
    add_filter_scores(tables, ids, label, 0, scores)
    return logits[0, label], scores


def gradcam_scores(tables: Tables, scan: Scan, label: int, field: int) -> Floats1d:
    """Grad-CAM on every branch's feature map, with each window's heat spread over its tokens.

    Max-pooling passes one gradient a filter, so a filter's mean gradient is its output weight
    divided by the number of windows.
    """
    ids = token_ids(tables.token_slots, scan.hashes)
    count, heat, slab = tables.responses.shape[2], np.zeros(len(ids)), 0
    for branch, width in enumerate(tables.widths.tolist()):
        features = slice(branch * count, (branch + 1) * count)
        padded, windows = np.pad(ids, width - 1, constant_values=PAD), len(ids) + width - 1
        of_field = tables.output[label, field * len(tables.filter_bias) :]
        weights = of_field[features] * tables.affine[0, label] / windows
        window_heat = np.empty(windows)
        for start in range(0, windows, 4096):
            stop = min(start + 4096, windows)
            parts = [tables.responses[padded[start + j : stop + j], slab + j] for j in range(width)]
            active = np.maximum(
                np.sum(parts, axis=0, dtype=np.int16) + tables.filter_bias[features], 0
            )
            window_heat[start:stop] = np.maximum(active @ weights, 0)
        heat += np.convolve(window_heat, np.ones(width) / width, "valid")
        slab += width
    return heat


@compiled
def phrases(scan: Scan, scores: Floats1d) -> tuple[Ints1d, Ints1d, Floats1d]:
    """Join tokens into spans, growing each from its strongest token. Gives starts, ends, scores."""
    length = len(scores)
    phrase_of = np.full(length, -1)
    for peak in np.argsort(-np.abs(scores)):
        if phrase_of[peak] >= 0:
            continue
        phrase_of[peak], low, high = peak, peak - 1, peak + 1
        room = _PHRASE_ROOM - (1 if scan.kinds[peak] == UNSPACED else 2)
        while room > 0 and scan.kinds[peak] != SYMBOL and scores[peak] != 0:
            best, strength = -1, _JOINS_A_PHRASE
            for at in (low, high):
                if 0 <= at < length and phrase_of[at] < 0 and scan.kinds[at] != SYMBOL:
                    if scores[at] / scores[peak] >= strength:
                        best, strength = at, scores[at] / scores[peak]
            if best < 0:
                break
            phrase_of[best] = peak
            low, high = low - (best == low), high + (best == high)
            room -= 1 if scan.kinds[best] == UNSPACED else 2
    starts, ends, totals = np.empty(length, np.int64), np.empty(length, np.int64), np.zeros(length)
    used = 0
    for at in range(length):
        start = scan.origins[scan.first[at]]
        # One character can fold to several tokens, as … does; those stay in one span.
        if at == 0 or (phrase_of[at] != phrase_of[at - 1] and start >= ends[used - 1]):
            starts[used] = start
            used += 1
        ends[used - 1] = scan.origins[scan.last[at] - 1] + 1
        totals[used - 1] += scores[at]
    return starts[:used], ends[:used], totals[:used]


@compiled
def exact_spans(
    codes: Ints1d, label: int, index: Ints1d, characters: Ints1d, rules: Ints1d, *tables: AnyArray
) -> tuple[float, Ints1d, Ints1d, Floats1d]:
    """The logit, and the phrases that add up to it, of a text whose characters the table has."""
    size = folded_size(codes, index)
    scan = scan_texts(codes, np.full(1, len(codes)), index, characters, rules, size)
    logit, scores = _exact_scores(Tables(*tables), scan, label)
    starts, ends, totals = phrases(scan, scores)
    return logit, starts, ends, totals
