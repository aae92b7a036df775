"""Phrases that a window repeats and the training rows never had."""

from collections import Counter
from collections.abc import Callable, Sequence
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
) -> tuple[Bools1d, Callable[[], list[Phrase]]]:
    """Return which texts have a phrase too frequent to be chance, and a function to list them."""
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

    near = np.unique(near_groups(scan), return_inverse=True)[1]
    striking = texts_with_each_seed(near) >= _beyond_chance(classifier, classes)
    flagged = np.zeros(len(texts), np.bool_)
    flagged[text_of[first[striking[seed_of]]]] = True

    def commonest_first() -> list[Phrase]:
        exact = np.unique(exact_groups(scan), return_inverse=True)[1]
        counts = texts_with_each_seed(exact)
        phrases = list[Phrase]()
        # Common characters meet in new pairs by accident. Those of a word mostly occur together.
        _, token_of, frequency = np.unique(scan.hashes, return_inverse=True, return_counts=True)
        apart = np.ones(len(distinct))
        apart[seed_of] = (frequency[token_of[first]] + frequency[token_of[last]]) / 2
        counts[~striking & (counts < _COHESION * apart)] = 0
        starts, ends = spans(scan)
        by_seed = np.argsort(seed_of, kind="stable")
        bounds = np.append(0, np.cumsum(np.bincount(seed_of)))
        # For each token, the number of its text if a phrase may hold it. The ends are padded.
        holder = np.append(np.where(wordy | (scan.kinds == DIGIT), text_of, -1), -1)
        covered = np.zeros(len(scan.hashes), np.bool_)
        for seed in np.argsort(-counts, kind="stable")[
            : min(_MOST_SEEDS, (counts >= _FEWEST_TEXTS).sum())
        ]:
            own = by_seed[bounds[seed] : bounds[seed + 1]]
            low, high = first[own], last[own]
            if np.mean(covered[low] | covered[high]) > 0.5:
                continue
            low, high = _grow(scan, holder, low, high)
            covered[np.concatenate([low + step for step in range(high[0] - low[0] + 1)])] = True
            places = (column.tolist() for column in (text_of[low], starts[low], ends[high]))
            written = Counter(texts[at][start:end] for at, start, end in zip(*places, strict=True))
            phrases.append(
                Phrase(written.most_common(1)[0][0][:60], len(set(exact[text_of[low]].tolist())))
            )
        return sorted(phrases, key=lambda phrase: -phrase.count)[:_MOST_PHRASES]

    return flagged, commonest_first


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


def _grow(scan: Scan, holder: Ints1d, low: Ints1d, high: Ints1d) -> tuple[Ints1d, Ints1d]:
    """Lengthen the occurrences low..high of a seed, to the right and then to the left."""
    for step in (1, -1):
        while high[0] - low[0] + 1 < _LONGEST:
            beside = (high if step > 0 else low) + step
            usable = np.flatnonzero(holder[beside] == holder[low])
            tokens = scan.hashes[beside[usable]]
            # A token that most of them have is their median.
            agree = usable[tokens == np.sort(tokens)[len(tokens) // 2 :][:1]]
            if len(agree) < max(_AGREEMENT * len(low), _FEWEST_TEXTS):
                break
            low, high = low[agree] + min(step, 0), high[agree] + max(step, 0)
    return low, high
