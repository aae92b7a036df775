"""Where the texts lie, by their meaning and by their words, and which are neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from sklearn.preprocessing import normalize

from textcnn.base.arrays import Floats2d
from textcnn.text.scanner import Scan
from textcnn.training.ngrams.tfidf import tfidf

_AXES = 256
_WHITENING = 0.25  # Without it, a few strong axes, such as length, would choose the neighbours.
_NEIGHBOURS = 10
_SMOOTHING_STEPS = 3
_WORD_MATCH = 0.3  # what a name's words count, against its meaning


class Embedded(NamedTuple):
    """What one encoder gave."""

    texts: Floats2d
    names: Floats2d  # of the described classes
    weight: float


@dataclass(frozen=True)
class TextSpace:
    vectors: Floats2d  # (texts, dimensions), of all encoders side by side
    main_axes: Floats2d  # the same on at most _AXES axes
    words: sparse.csr_matrix  # (texts, n-grams)
    neighbours: sparse.csr_matrix  # (texts, texts), with rows that add up to 1
    like_names: Floats2d  # (texts, described classes), standardised

    @classmethod
    def of(cls, embedded: Sequence[Embedded], scan: Scan) -> "TextSpace":
        """`scan` is of the texts, and then of the names."""
        count = len(embedded[0].texts)
        vectors = normalize(np.hstack([x.weight * _unit(x.texts, x.texts) for x in embedded]))
        strengths, axes = np.linalg.eigh(vectors.T @ vectors)
        kept = min(_AXES, count - 1)
        main = vectors @ axes[:, -kept:]
        whitened = normalize(main / np.maximum(strengths[-kept:], 1e-6) ** _WHITENING)
        words = tfidf(scan, fewest_texts=2)
        like_names = np.zeros((count, 0), np.float32)
        if scan.texts > count:
            matches = (words[:count] @ words[count:].T).toarray()
            like_names = _like_names(embedded, matches)
        return cls(vectors, normalize(main), words[:count], _neighbours(whitened), like_names)

    def smoothed(self, scores: Floats2d, share: float) -> Floats2d:
        """Each text takes `share` of its scores from its neighbours."""
        result = scores
        for _ in range(_SMOOTHING_STEPS):
            result = share * (self.neighbours @ result) + (1 - share) * scores
        return result


def standardised(scores: Floats2d) -> Floats2d:
    """With a mean of 0 for each text, and a spread of 1 over all, so that scores can be added."""
    centred = scores - scores.mean(1, keepdims=True)
    return np.asarray(centred / (centred.std() + 1e-12), np.float32)


def _unit(vectors: Floats2d, around: Floats2d) -> Floats2d:
    return np.asarray(normalize(vectors - around.mean(0)))


def _like_names(embedded: Sequence[Embedded], matches: Floats2d) -> Floats2d:
    """Names are unlike texts, so each is seen both from the other names and from the texts."""
    among_names, among_texts = (
        standardised(
            np.sum(
                [
                    x.weight * _unit(x.texts, x.texts) @ _unit(x.names, getattr(x, side)).T
                    for x in embedded
                ],
                axis=0,
            )
        )
        for side in ("names", "texts")
    )
    scores = standardised(among_names + among_texts) + _WORD_MATCH * standardised(matches)
    return standardised(scores / (scores.std(0) + 1e-12))


def _neighbours(points: Floats2d) -> sparse.csr_matrix:
    """Two texts are neighbours if either is among the other's nearest. A text is its own."""
    count = len(points)
    width = min(_NEIGHBOURS, count // 10) + 1
    everything = torch.from_numpy(points)
    nearest = torch.cat(
        [(x @ everything.T).topk(width).indices for x in torch.split(everything, 500)]
    )
    starts = np.arange(count + 1) * width
    links = sparse.csr_matrix(
        (np.ones(count * width, np.float32), nearest.numpy().ravel(), starts), (count, count)
    )
    return normalize((links + links.T).sign(), "l1")
