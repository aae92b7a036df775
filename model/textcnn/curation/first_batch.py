"""Choosing the first texts to label, before there is a model: typical ones, from every topic."""

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from textcnn.base.arrays import Floats2d, Ints1d
from textcnn.text.characters import LETTER, UNSPACED
from textcnn.text.likeness import near_groups
from textcnn.text.scanner import Scan
from textcnn.text.tokenizer import default_tokenizer, owners, spans
from textcnn.training.ngrams.tfidf import tfidf
from textcnn.training.words.lexicon import dictionary

_MOST_TEXTS = 20_000
_AXES = 100
_ROWS_A_GROUP = 10
_PHRASES = 6


class FirstPick(NamedTuple):
    position: int
    group: int  # from 1, the largest first
    phrases: list[str]  # that tell its group from the others


def first_batch(texts: Sequence[str], rows: int, seed: int) -> list[FirstPick]:
    """Up to `rows` texts, group by group. No two are near-duplicates."""
    tokenizer = default_tokenizer()
    random = np.random.default_rng(seed)
    scan = tokenizer.scan(texts)
    distinct = np.unique(near_groups(scan), return_index=True)[1]
    distinct = np.sort(
        random.permutation(distinct[np.diff(scan.offsets)[distinct] > 0])[:_MOST_TEXTS]
    )
    if not len(distinct) or not rows:
        return []
    kept = [texts[at] for at in distinct]
    scan = tokenizer.scan(kept)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):  # about equal points
        points = _points(scan, seed)
        clusters = KMeans(min(rows, len(kept)), n_init=1, random_state=seed).fit(points)
        centres = normalize(clusters.cluster_centers_)
        cluster_of = clusters.labels_
        topics = KMeans(-(-len(centres) // _ROWS_A_GROUP), n_init=5, random_state=seed).fit_predict(
            centres
        )
    typical_first = np.argsort(-np.einsum("ij,ij->i", points, centres[cluster_of]), kind="stable")
    chosen = typical_first[np.unique(cluster_of[typical_first], return_index=True)[1]]
    others = np.setdiff1d(np.arange(len(kept)), chosen)
    chosen = np.append(chosen, random.permutation(others)[: rows - len(chosen)])
    group_of = np.argsort(np.argsort(-np.bincount(topics[cluster_of]), kind="stable"))[
        topics[cluster_of]
    ]
    phrases = _telling_phrases(kept, scan, group_of)
    return [
        FirstPick(int(distinct[at]), int(group_of[at]) + 1, phrases[group_of[at]])
        for at in chosen[np.lexsort((cluster_of[chosen], group_of[chosen]))]
    ]


def _points(scan: Scan, seed: int) -> Floats2d:
    """A unit vector for each text. Texts with like words lie together."""
    features = tfidf(scan)
    axes, strengths, _ = randomized_svd(features, min(_AXES, *features.shape), random_state=seed)
    return np.asarray(normalize(axes * strengths))


def _telling_phrases(texts: Sequence[str], scan: Scan, group_of: Ints1d) -> list[list[str]]:
    """For each group, the words that many of its texts have, and few of the others."""
    words = dictionary().segment(scan)
    (starts, ends) = spans(scan)
    first = words.starts[:-1]
    last = words.starts[1:] - 1
    is_word = (scan.kinds[first] == LETTER) | ((scan.kinds[first] == UNSPACED) & (last > first))
    places = zip(
        *(x[is_word].tolist() for x in (owners(words.offsets), starts[first], ends[last])),
        strict=True,
    )
    sizes = np.bincount(group_of)
    everywhere = Counter[str]()
    counts = [Counter[str]() for _ in sizes]
    for text, word in dict.fromkeys(
        (at, texts[at][start:end].casefold()[:30]) for at, start, end in places
    ):
        counts[group_of[text]][word] += 1
        everywhere[word] += 1

    def telling(inside: Counter[str], size: int) -> list[str]:
        def worth(word: str) -> float:
            outside = (everywhere[word] - inside[word] + 1) / (len(texts) - size + 2)
            return float(inside[word] * np.log(inside[word] / size / outside))

        return sorted(inside, key=worth, reverse=True)[:_PHRASES]

    return list(map(telling, counts, sizes.tolist()))
