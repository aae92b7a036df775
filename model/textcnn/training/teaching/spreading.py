"""The light teacher: it spreads a few labels, or just the classes' names, over all the texts."""

import numpy as np
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import softmax
from sklearn.linear_model import Ridge

from textcnn.base.arrays import Floats2d, Ints1d
from textcnn.training.teaching.text_space import TextSpace, standardised

_RIDGE = 0.5
_ROWS_WORTH_A_NAME = 3
_ROUNDS = 5
_SHRINKAGE = 0.2
_WORDS_SHARE = 0.35
_FIRST_SCORES_SHARE = 0.2  # in every round, so that the classes cannot wander off
_USUAL_CONFIDENCE = 0.9
_AGREEMENT_POWER = 1.3  # from validation rows of ten data sets
_MOST_AGREEMENT = 0.95


def fitted_scores(space: TextSpace, rows: Ints1d, targets: Floats2d) -> Floats2d:
    """Of a linear model of the labelled rows, for every text. `targets` are those of `rows`."""
    ridge = Ridge(_RIDGE).fit(space.vectors[rows], targets)
    return np.asarray(ridge.predict(space.vectors), np.float32)


def spread(space: TextSpace, rows: Ints1d, targets: Floats2d, described: Ints1d) -> Floats2d:
    """Logits for every text, from rounds that each learn from a larger share of the surest texts.

    `described` has the class number of each column of `space.like_names`.
    """
    first = scores = standardised(
        space.smoothed(_first_scores(space, rows, targets, described), 0.5)
    )
    by_names = max(0.0, 1 - len(rows) / (_ROWS_WORTH_A_NAME * targets.shape[1]))
    for share in np.linspace(0.4, 0.9, _ROUNDS) - 0.1 * by_names:
        taken = _surest(scores, share, evenness=by_names / 2)
        # Few labels count as much as half of the guesses, but not in counting words.
        taken[rows] = targets * max(1, taken.sum() / 2 / max(len(rows), 1))
        by_meaning = standardised(_discriminant(space.main_axes, taken))
        taken[rows] = targets * 3
        by_words = standardised(_naive_bayes(space.words, taken))
        together = standardised((1 - _WORDS_SHARE) * by_meaning + _WORDS_SHARE * by_words)
        scores = (1 - _FIRST_SCORES_SHARE) * together + _FIRST_SCORES_SHARE * first
    return as_logits(space.smoothed(scores, 0.3))


def likely_accuracy(
    logits: Floats2d, space: TextSpace, rows: Ints1d, targets: Floats2d, described: Ints1d
) -> float:
    """Guess how often `spread` is right, from how often it agrees with its first scores."""
    first = _first_scores(space, rows, targets, described)
    by_chance = 1 / logits.shape[1]
    agreement = (float((first.argmax(1) == logits.argmax(1)).mean()) - by_chance) / (1 - by_chance)
    skill = float(np.clip(agreement, 0.1, _MOST_AGREEMENT) ** _AGREEMENT_POWER)
    return by_chance + (1 - by_chance) * skill


def as_logits(scores: Floats2d) -> Floats2d:
    """Scaled until the likeliest class has the usual probability, on average."""
    scores = standardised(scores)
    sample = scores[:: len(scores) // 2_000 + 1]

    def excess(scale: float) -> float:
        return float(softmax(sample * scale, 1).max(1).mean() - _USUAL_CONFIDENCE)

    return scores * float(brentq(excess, 0, 100, xtol=0.01) if excess(100) > 0 else 100)


def _first_scores(space: TextSpace, rows: Ints1d, targets: Floats2d, described: Ints1d) -> Floats2d:
    """The more labels a class has, the less its name counts."""
    scores = np.zeros((len(space.vectors), targets.shape[1]), np.float32)
    if (targets != targets[:1]).any():
        scores = standardised(fitted_scores(space, rows, targets))
    trust = _ROWS_WORTH_A_NAME / (_ROWS_WORTH_A_NAME + targets.sum(0)[described])
    scores[:, described] = (1 - trust) * scores[:, described] + trust * space.like_names
    return scores


def _surest(scores: Floats2d, share: float, evenness: float) -> Floats2d:
    """1 for the texts where each class leads by most. With an `evenness` of 1, equally many."""
    second, best = np.sort(scores)[:, -2:].T
    leads = scores - np.where(scores == best[:, None], second[:, None], best[:, None])
    sizes = (np.bincount(scores.argmax(1), minlength=scores.shape[1]) + 1.0) ** (1 - evenness)
    taken = np.zeros_like(scores)
    for label, quota in enumerate(sizes / sizes.sum() * len(scores) * share):
        taken[np.argsort(-leads[:, label], kind="stable")[: int(quota) + 1], label] = 1
    return taken


def _discriminant(points: Floats2d, taken: Floats2d) -> Floats2d:
    """Linear discriminant analysis of weighted rows, with equal priors."""
    sizes = taken.sum(0) + 1e-6
    means = taken.T @ points / sizes[:, None]
    scatter = (points.T * taken.sum(1)) @ points - (means.T * sizes) @ means
    even = (np.trace(scatter) / len(scatter) + 1e-6) * np.eye(len(scatter), dtype=np.float32)
    weights = np.linalg.solve((1 - _SHRINKAGE) * scatter + _SHRINKAGE * even, means.T)
    return np.asarray((points @ weights - (means * weights.T).sum(1) / 2) * sizes.sum())


def _naive_bayes(words: sparse.csr_matrix, taken: Floats2d) -> Floats2d:
    """Each text is scored by the counts of others, or its rare words would only echo its guess."""
    scores = np.zeros_like(taken)
    for part in range(4):
        asked = np.arange(len(taken)) % 4 == part
        counts = words[~asked].T @ taken[~asked]
        totals = counts.sum(0) + 1e-6
        scores[asked] = words[asked] @ np.log(counts * (totals.mean() / totals) + 0.1)
    return scores
