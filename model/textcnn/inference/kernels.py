"""From code points to logits, in compiled code. Each text is computed on its own."""

import math

import numpy as np

from textcnn.base import simd
from textcnn.base.arrays import AnyArray, Floats2d, Ints1d, Ints2d, Ints3d, Keys1d
from textcnn.base.jit import compiled
from textcnn.inference.tables import CLASS_BLOCK, FILTER_BLOCK, Tables, WordTables
from textcnn.labels.decision import RULE, TOKENS, UNKNOWN_TOKENS
from textcnn.text.hashing import find_rows
from textcnn.text.ngrams import MOST_COUNTED, ngrams, ngrams_between
from textcnn.text.phrase_search import first_phrases
from textcnn.text.scanner import Scan, folded_size, scan_texts
from textcnn.text.vocabulary import UNK, token_ids
from textcnn.text.words import segment

_TOKENS_AT_ONCE = 1 << 14
_TABLE_FIELDS = len(Tables._fields)


@compiled
def pool(
    responses: Ints3d, widths: Ints1d, filter_bias: Ints1d, ids: Ints1d, offsets: Ints1d
) -> Ints2d:
    """relu(bias + best window) for each text and filter, as int16.

    A window's response is the sum of its tokens' table rows. Windows hang over both ends of a text.
    """
    texts, count = len(offsets) - 1, responses.shape[2]
    stride = responses.shape[1] * count
    pooled = np.zeros((texts, len(filter_bias)), np.int16)
    zero = simd.splat(np.int16(0))
    # A text's row addresses, between margins of PAD, whose row is all zeros.
    margin = widths.max() - 1
    longest = 0
    for text in range(texts):
        longest = max(longest, offsets[text + 1] - offsets[text])
    rows = np.zeros(longest + 2 * margin, np.int64)
    for text in range(texts):
        low, length = offsets[text], offsets[text + 1] - offsets[text]
        for at in range(length + margin):
            rows[np.uint64(margin + at)] = ids[np.uint64(low + at)] * stride if at < length else 0
        slab = 0
        for branch in range(len(widths) if length else 0):
            width = widths[branch]
            for block in range(0, count, FILTER_BLOCK):
                column = slab * count + block
                best = simd.splat(np.int16(-16_000))
                for start in range(margin - width + 1, margin + length):
                    total = simd.load(responses, rows[np.uint64(start)] + column)
                    if width > 1:  # Unrolled for the usual widths; the tests are loop-invariant.
                        place = rows[np.uint64(start + 1)] + column + count
                        total = simd.add(total, simd.load(responses, place))
                    if width > 2:
                        place = rows[np.uint64(start + 2)] + column + 2 * count
                        total = simd.add(total, simd.load(responses, place))
                    for part in range(3, width):
                        place = rows[np.uint64(start + part)] + column + part * count
                        total = simd.add(total, simd.load(responses, place))
                    best = simd.maximum(total, best)
                feature = branch * count + block
                best = simd.maximum(simd.add(best, simd.load(filter_bias, feature)), zero)
                simd.store(pooled, text * len(filter_bias) + feature, best)
            slab += width
    return pooled


@compiled
def output_layer(pooled: Ints2d, output: Ints2d, affine: Floats2d, logits: Floats2d) -> None:
    """bias + output . pooled, summed in int32, which compiles to one multiply-add for 16 pairs."""
    for text in range(len(pooled)):
        for label in range(len(output)):
            total = np.int32(0)
            for f in range(pooled.shape[1]):
                total = np.int32(total + np.int32(pooled[text, f]) * np.int32(output[label, f]))
            logits[text, label] = total * affine[0, label] + affine[1, label]


@compiled
def add_ngram_head(tables: Tables, rows: Ints1d, offsets: Ints1d, logits: Floats2d) -> None:
    """`rows` has the table row of each n-gram of each text, or -1."""
    table, lists, classes = tables.ngram_rows, tables.ngram_lists, logits.shape[1]
    first, width, most = len(table) - 1, table.shape[1], 0
    for text in range(len(logits)):
        most = max(most, offsets[text + 1] - offsets[text])
    slots = 64
    while slots < 8 * min(most, first + len(tables.list_starts)):
        slots *= 2
    # An open-address set. An entry names its text, so earlier texts' entries count as empty.
    met, mask = np.full(slots, -1, np.int64), np.uint64(slots - 1)
    times, distinct = np.zeros(slots, np.int32), np.empty((2, most + 1), np.int64)
    weights, sums = np.empty(most + 1, np.float32), np.empty(width, np.float32)
    for text in range(len(logits)):
        count, floor = 0, text << 32
        for i in range(offsets[text], offsets[text + 1]):
            row = np.int64(rows[np.uint64(i)])
            entry, at = floor + row + 1, np.uint64(row) & mask
            while (met[at] >= floor) & (met[at] != entry):
                at = (at + np.uint64(1)) & mask
            distinct[0, np.uint64(count)] = at
            count += (met[at] != entry) & (row >= 0)
            times[at] = times[at] * (met[at] == entry) + 1
            met[at] = entry
        whole = listing = 0
        for i in range(count):  # Rows of the table come first, and the lists fill from the end.
            at = np.uint64(distinct[0, i])
            row = met[at] - floor - 1
            place = whole if row < first else count - 1 - listing
            whole, listing = whole + (row < first), listing + (row >= first)
            distinct[1, place], weights[place] = (
                row,
                tables.count_weights[min(times[at], MOST_COUNTED)],
            )
        for block in range(0, width, CLASS_BLOCK):
            total = simd.splat(np.float32(0))
            for i in range(whole):
                loaded = simd.load(table, distinct[1, i] * width + block)
                total = simd.add(total, simd.multiply(simd.splat(weights[i]), loaded))
            simd.store(sums, block, total)
        squares, shared = sums[classes], np.float32(0)
        for i in range(whole):
            if weights[i] != 1:
                squares += (
                    weights[i] * (weights[i] - np.float32(1)) * table[distinct[1, i], classes]
                )
        for i in range(whole, count):
            start, weight = tables.list_starts[distinct[1, i] - first], weights[i]
            squares += weight * weight * lists[start]
            shared += weight * lists[start + 1]
            for pair in range(start + 2, tables.list_starts[distinct[1, i] - first + 1], 2):
                sums[np.uint64(lists[pair])] += weight * lists[pair + 1]
        if squares > 0:
            scale = 1 / math.sqrt(squares)
            for label in range(classes):
                logits[text, label] += (sums[label] + shared) * scale


@compiled
def sum_heads(
    tables: Tables,
    ids: Ints1d,
    offsets: Ints1d,
    rows: Ints1d,
    row_offsets: Ints1d,
    logits: Floats2d,
) -> None:
    """Fill `logits` from each text's token ids and the table rows of its n-grams."""
    pooled = pool(tables.responses, tables.widths, tables.filter_bias, ids, offsets)
    output_layer(pooled, tables.output, tables.affine, logits)
    add_ngram_head(tables, rows, row_offsets, logits)


@compiled
def pool_words(tables: WordTables, scan: Scan, known: Ints1d) -> Ints2d:
    """The word network's features. In `known`, the tokens of words that it knows cease to be UNK."""
    words = segment(scan, tables.slots, tables.costs)
    ids = tables.ids[words.entries]
    for word in range(len(ids)):
        for at in range(words.starts[word], words.starts[word + 1] if ids[word] != UNK else 0):
            known[at] = UNK + 1
    return pool(tables.responses, tables.widths, tables.filter_bias, ids, words.offsets)


@compiled
def _salted(keys: Keys1d, salt: np.uint32) -> Keys1d:
    return keys ^ salt if salt else keys


@compiled
def ngram_rows(
    tables: Tables, scan: Scan, ids: Ints1d, salt: np.uint32
) -> tuple[Ints1d, Ints1d, Ints1d]:
    """The table rows of the n-grams, where each text's begin, and each text's unknown tokens.

    A token is unknown if neither head knows it. A very long text, which always comes alone, goes
    in parts, and each of its rows is kept only as often as it counts.
    """
    texts = len(scan.offsets) - 1
    unknown = np.zeros(texts, np.int64)
    if texts > 1 or len(ids) <= _TOKENS_AT_ONCE:
        grams = ngrams(scan)
        rows = find_rows(tables.ngram_slots, _salted(grams.keys, salt))
        for text in range(texts):
            low, first, count = scan.offsets[text], grams.offsets[text], 0
            for at in range(scan.offsets[text + 1] - low):
                count += (ids[np.uint64(low + at)] == UNK) & (rows[np.uint64(first + at)] < 0)
            unknown[text] = count
        return rows, grams.offsets, unknown
    # The spare last entry takes row -1.
    times = np.zeros(len(tables.ngram_rows) + len(tables.list_starts) - 1, np.int64)
    for begin in range(0, len(ids), _TOKENS_AT_ONCE):
        stop = min(begin + _TOKENS_AT_ONCE, len(ids))
        rows = find_rows(tables.ngram_slots, _salted(ngrams_between(scan, begin, stop).keys, salt))
        for row in rows:
            times[row] = min(times[row] + 1, MOST_COUNTED)
        for at in range(stop - begin):
            unknown[0] += (ids[begin + at] == UNK) & (rows[at] < 0)
    rows = np.repeat(np.arange(len(times) - 1), times[:-1]).astype(np.int32)
    return rows, np.array([0, len(rows)]), unknown


@compiled
def fill_logits(
    codes: Ints1d, lengths: Ints1d, logits: Floats2d, signals: Floats2d, index: Ints1d,
    characters: Ints1d, rules: Ints1d, *arrays: AnyArray,
) -> bool:  # fmt: skip
    """Fill `logits` and the token counts, or give False if the character table lacks a character.

    `arrays` are the fields of `Tables`: Numba takes microseconds to recognise a named tuple.
    """
    size = folded_size(codes, index)
    if size < 0:
        return False
    tables, scan = Tables(*arrays), scan_texts(codes, lengths, index, characters, rules, size)
    ids = token_ids(tables.token_slots, scan.hashes)
    _fill(tables, scan, ids, ids, logits, signals)
    return True


@compiled
def fill_logits_with_words(
    codes: Ints1d, lengths: Ints1d, logits: Floats2d, signals: Floats2d, index: Ints1d,
    characters: Ints1d, rules: Ints1d, *arrays: AnyArray,
) -> bool:  # fmt: skip
    """As `fill_logits`, where the fields of `WordTables` follow those of `Tables`."""
    size = folded_size(codes, index)
    if size < 0:
        return False
    tables, words = Tables(*arrays[:_TABLE_FIELDS]), WordTables(*arrays[_TABLE_FIELDS:])
    scan = scan_texts(codes, lengths, index, characters, rules, size)
    ids = token_ids(tables.token_slots, scan.hashes)
    known, of_words = ids.copy(), np.empty_like(logits)
    output_layer(pool_words(words, scan, known), words.output, words.affine, of_words)
    _fill(tables, scan, ids, known, logits, signals)
    logits += of_words
    return True


@compiled
def _fill(
    tables: Tables, scan: Scan, ids: Ints1d, known: Ints1d, logits: Floats2d, signals: Floats2d
) -> None:
    rows, row_offsets, unknown_tokens = ngram_rows(tables, scan, known, np.uint32(0))
    sum_heads(tables, ids, scan.offsets, rows, row_offsets, logits)
    rules = first_phrases(tables.rule_table, scan)
    for text in range(len(logits)):
        signals[text, RULE] = rules[text]
        signals[text, TOKENS] = scan.offsets[text + 1] - scan.offsets[text]
        signals[text, UNKNOWN_TOKENS] = unknown_tokens[text]
