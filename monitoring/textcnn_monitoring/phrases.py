"""Phrases that a window repeats and the training rows never had."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textcnn.base.arrays import Bools1d, Ints1d
from textcnn.inference.classifier import Classifier
from textcnn.inference.fingerprints import in_bloom_filter
from textcnn.text.characters import DIGIT, LETTER, UNSPACED
from textcnn.text.likeness import exact_groups, near_groups
from textcnn.text.ngrams import PAIR, TOKEN, ngrams
from textcnn.text.scanner import Scan
from textcnn.text.tokenizer import owners, spans
from textcnn_monitoring.signals import ALPHA

_FEWEST_TEXTS = 3
_AGREEMENT = 0.75  # A phrase grows while this share of its occurrences go on the same way.
_COHESION = 0.15  # Dice's coefficient
_SURGE_SHARE = 0.15  # of the window; a smaller class is too noisy a measure
_LONGEST = 12  # tokens
_MOST_PHRASES = 20
_MOST_SEEDS = 300


@dataclass(frozen=True)
class Phrase:
    phrase: str
    count: int  # different texts that have it


def emerging_phrases(
    classifier: Classifier, texts: Sequence[str], classes: Ints1d
) -> tuple[list[Phrase], Bools1d]:
    """The phrases, commonest first, and which texts have one too frequent to be chance."""
    scan = classifier.sections.text.scan(texts)
    text_of = owners(scan.offsets)
    grams = ngrams(scan)
    gram_text = owners(grams.offsets)
    first = scan.offsets[gram_text] + grams.tokens
    last = first + (grams.kinds == PAIR)
    inside = (
        np.isin(grams.kinds, (TOKEN, PAIR))
        & (grams.tokens >= 0)
        & (last < scan.offsets[gram_text + 1])
    )
    keys = grams.keys[inside]
    first = first[inside]
    last = last[inside]
    wordy = np.isin(scan.kinds, (LETTER, UNSPACED))
    # One Han character is no phrase; if it is new, so are the pairs that hold it.
    seeds = wordy[first] & wordy[last] & ((last > first) | (scan.kinds[first] == LETTER))
    seeds &= ~in_bloom_filter(classifier.file.record.drift_reference.seen_ngrams, keys)
    keys = keys[seeds]
    first = first[seeds]
    last = last[seeds]
    distinct, seed_of = np.unique(keys, return_inverse=True)

    def texts_with_each_seed(groups: Ints1d) -> Ints1d:
        pairs = np.unique(seed_of * len(texts) + groups[text_of[first]])
        return np.bincount(pairs // len(texts), minlength=len(distinct))

    exact, near = (
        np.unique(key(scan), return_inverse=True)[1] for key in (exact_groups, near_groups)
    )
    striking = texts_with_each_seed(near) >= _beyond_chance(classifier, classes)
    flagged = np.zeros(len(texts), np.bool_)
    flagged[text_of[first[striking[seed_of]]]] = True

    counts = texts_with_each_seed(exact)
    phrases = list[Phrase]()
    # Common characters meet in new pairs by accident. A word's characters mostly occur together.
    _, token_of, frequency = np.unique(scan.hashes, return_inverse=True, return_counts=True)
    apart = np.ones(len(distinct))
    apart[seed_of] = (frequency[token_of[first]] + frequency[token_of[last]]) / 2
    counts[~striking & (counts < _COHESION * apart)] = 0
    starts, ends = spans(scan)
    covered = np.zeros(len(scan.hashes), np.bool_)
    for seed in np.argsort(-counts, kind="stable")[
        : min(_MOST_SEEDS, (counts >= _FEWEST_TEXTS).sum())
    ]:
        low, high = first[seed_of == seed], last[seed_of == seed]
        if np.mean(covered[low] | covered[high]) > 0.5:
            continue
        low, high = _grow(scan, text_of, low, high)
        covered[np.concatenate([low + step for step in range(high[0] - low[0] + 1)])] = True
        written = Counter(
            texts[text_of[a]][starts[a] : ends[b]] for a, b in zip(low, high, strict=True)
        )
        phrases.append(Phrase(written.most_common(1)[0][0][:60], len(set(exact[text_of[low]]))))
    return sorted(phrases, key=lambda phrase: -phrase.count)[:_MOST_PHRASES], flagged


def _beyond_chance(classifier: Classifier, classes: Ints1d) -> int:
    """The fewest texts in which an unseen n-gram must turn up for chance not to explain it.

    If nothing changed, an n-gram's k occurrences all miss the training rows with probability
    share ** k. By Zipf's law about 1 / (k (k - 1)) of all n-grams occur k times. A class
    that has surged repeats its own n-grams as often as it would in a larger window.
    """
    usual = classifier.file.record.drift_reference.population["predicted"]
    ours, theirs = (
        np.bincount(x + 1, minlength=len(classifier.labels) + 1)[1:] / len(x)
        for x in (classes, usual)
    )
    has_surged = (ours >= _SURGE_SHARE) & (theirs > 0)
    rows = len(classes) * float(np.max(ours[has_surged] / theirs[has_surged], initial=1))
    share = rows / (rows + classifier.file.record.provenance.validation.fitted_rows)
    known = max(len(classifier.file.record.drift_reference.seen_ngrams), classifier.info().ngrams)
    count = _FEWEST_TEXTS
    while known / (count * (count - 1)) * share**count / (1 - share) > ALPHA:
        count += 1
    return count


def _grow(scan: Scan, text_of: Ints1d, low: Ints1d, high: Ints1d) -> tuple[Ints1d, Ints1d]:
    """Lengthen the occurrences low..high of a seed, to the right and then to the left."""
    for step in (1, -1):
        while high[0] - low[0] + 1 < _LONGEST:
            beside = (high if step > 0 else low) + step
            place = beside.clip(0, len(text_of) - 1)
            usable = (place == beside) & (text_of[place] == text_of[low])
            usable &= np.isin(scan.kinds[place], (LETTER, UNSPACED, DIGIT))
            tokens, counts = np.unique(scan.hashes[place[usable]], return_counts=True)
            if counts.max(initial=0) < max(_AGREEMENT * len(low), _FEWEST_TEXTS):
                break
            agree = usable & (scan.hashes[place] == tokens[counts.argmax()])
            low, high = low[agree] + min(step, 0), high[agree] + max(step, 0)
    return low, high
