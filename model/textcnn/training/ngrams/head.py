"""The linear head: an SVM and naive Bayes on the same n-grams, folded into one weight a class."""

import copy
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from textcnn.base.arrays import Bools1d, Floats1d, Floats2d, Ints1d, Keys1d
from textcnn.labels.space import LabelSpace
from textcnn.labels.task import Task
from textcnn.text.fields import field_salt
from textcnn.text.ngrams import MOST_COUNTED, SKIP, count_weights, ngrams
from textcnn.text.scanner import Scan
from textcnn.text.tokenizer import owners
from textcnn.training.calibration import Mix
from textcnn.training.ngrams.thinning import Thinning, row_blocks, whole_bytes

_SVM_C = 0.7
_BAYES_SMOOTHING = 0.2
_RATIO_SMOOTHING = 0.5
_RATIO_FLOOR = 0.3
_MOST_WEIGHTS = 18_000_000  # features x classes in one fit, which bounds its memory


@dataclass(frozen=True)
class KeyedRows:
    """A row of numbers for each of some n-gram keys."""

    keys: Keys1d  # (n,) uint32, distinct
    rows: Floats2d  # (n, columns)

    def aligned(self, keys: Keys1d) -> Floats2d:
        """The row of each of `keys`, or zeros."""
        result = np.zeros((len(keys), self.rows.shape[1]), np.float32)
        _, theirs, ours = np.intersect1d(keys, self.keys, assume_unique=True, return_indices=True)
        result[theirs] = self.rows[ours]
        return result


@dataclass(frozen=True)
class NgramHead:
    """Linear models on one set of features, to be weighed against each other on held-out rows."""

    matrix: "NgramMatrix"
    rows: Ints1d  # of the matrix, that it was fitted to
    columns: Ints1d  # of the matrix
    idf: Floats1d  # (features,)
    frequency: Ints1d  # (features,) rows that have it
    weights: dict[str, Floats2d]  # name: (features, classes), with the idf multiplied in
    intercepts: dict[str, Floats1d]  # name: (classes,)

    @property
    def keys(self) -> Keys1d:
        return self.matrix.keys[self.columns]

    def features(self, rows: Ints1d) -> sparse.csr_matrix:
        times = self.matrix.times[rows][:, self.columns]
        return _unit_rows(times, self.idf, self.matrix.views[self.columns]).astype(np.float32)

    def logits(self, rows: Ints1d) -> dict[str, Floats2d]:
        features = self.features(rows)
        return {
            name: features @ part + self.intercepts[name] for name, part in self.weights.items()
        }

    def folded(self, mix: Mix) -> tuple[Floats2d, Floats1d]:
        weights = np.zeros_like(self.weights["svm"])
        for name, part in self.weights.items():
            for block in row_blocks(part):
                weights[block] += np.float32(mix.weights[name]) * part[block]
        intercept = np.sum([mix.weights[x] * part for x, part in self.intercepts.items()], axis=0)
        return weights, intercept

    def fits_in(self, size: int) -> bool:
        return whole_bytes(*self.weights["svm"].shape) <= size

    def within(self, size: int, mix: Mix) -> "NgramHead":
        """If it is over `size` bytes, fitted again without the n-grams that matter least."""
        thinning = Thinning.within(size, self.folded(mix)[0], self.frequency, may_drop=True)
        useful = np.asarray(thinning.kept.any(1))
        useful[self.frequency.argmax()] = True  # A model needs one feature.
        return self if useful.all() else self.matrix.fit(self.rows, self.columns[useful])


class NgramMatrix:
    """Which rows have which n-grams, and fitting linear models to some of them.

    `parts` is the scan of each field of each row. With several fields, an n-gram is one feature in
    the view of the whole text, and another in the view of its field. `inherited` is an earlier
    model's head.
    """

    def __init__(
        self,
        parts: Scan,
        targets: Floats2d,
        labels: LabelSpace,
        inherited: KeyedRows | None = None,
    ) -> None:
        self._targets = targets
        self._labels = labels
        self._inherited = inherited
        grams = ngrams(parts)
        fields = (len(parts.offsets) - 1) // len(targets)
        row_of, field_of = np.divmod(owners(grams.offsets), fields)
        keys = grams.keys
        kinds = grams.kinds
        if fields > 1:
            salts = np.array([field_salt(field) for field in range(fields)])
            keys = np.append(keys, keys ^ salts[field_of])
            kinds = np.tile(kinds, 2)
            row_of = np.tile(row_of, 2)
        given = [inherited.keys] if inherited else []
        self.keys, columns = np.unique(np.concatenate([keys, *given]), return_inverse=True)
        self._given = np.unique(columns[len(keys) :])
        columns = columns[: len(keys)]
        self.views = np.zeros(len(self.keys), np.int16)
        if fields > 1:
            self.views[columns[len(field_of) :]] = field_of + 1
        self._fewest_rows = np.ones(len(self.keys), np.int8)
        self._fewest_rows[columns[kinds == SKIP]] = 2
        self._fewest_rows[self.views > 0] = 2
        shape = len(targets), len(self.keys)
        self.times = sparse.csr_matrix(
            (np.ones(len(columns), np.float32), (row_of, columns)), shape
        )
        self.times.data = count_weights(True)[np.minimum(self.times.data, MOST_COUNTED).astype(int)]

    def with_targets(self, targets: Floats2d) -> "NgramMatrix":
        changed = copy.copy(self)
        changed._targets = targets
        return changed

    def fit(self, rows: Ints1d, columns: Ints1d | None = None) -> NgramHead:
        times = self.times[rows]
        frequency = np.bincount(times.indices, minlength=len(self.keys))
        if columns is None:
            columns = np.flatnonzero(frequency >= self._fewest_rows)
            commonest = np.argsort(-frequency[columns], kind="stable")
            most = _MOST_WEIGHTS // self._targets.shape[1]
            columns = np.union1d(columns[commonest[:most]], self._given)
        idf = np.log((1 + len(rows)) / (1 + frequency[columns])) + 1
        head = NgramHead(self, rows, columns, idf, frequency[columns], {}, {})
        centred = self._labels.task.centred
        for name, weights, bias in self._models(times[:, columns], rows, columns, idf):
            for block in row_blocks(weights):
                weights[block] = centred(weights[block] * idf[block, None])
            head.weights[name] = weights
            head.intercepts[name] = centred(bias[None])[0]
        return head

    def _models(
        self, times: sparse.csr_matrix, rows: Ints1d, columns: Ints1d, idf: Floats1d
    ) -> Iterator[tuple[str, Floats2d, Floats1d]]:
        """Each one's name, its (features, classes) float32 weights, and its bias."""
        targets = self._targets[rows]
        task = self._labels.task
        in_whole_text = self.views[columns] == 0
        present = times.sign()
        features = _unit_rows(times, idf, self.views[columns]) @ sparse.diags(idf)
        no_bias = np.zeros(targets.shape[1])
        counts = _Counts(present, targets)
        lifts = np.empty((len(columns), targets.shape[1]), np.float32)
        for label in range(targets.shape[1]):
            lifts[:, label] = counts.lift(label) * in_whole_text
        yield "bayes", lifts, no_bias
        if fields := self.views.max(initial=0):
            cost = _SVM_C / (fields + 1)
            yield "fields", *_one_against_rest(features, targets, counts, task, cost)
            features = features @ sparse.diags(in_whole_text.astype(float))
        yield "svm", *_one_against_rest(features, targets, counts, task, _SVM_C)
        levels = self._labels.tree.upper_levels() if self._labels.tree else ()
        for depth, members in enumerate(levels, 1):
            # What is learnt about a parent is added to each class under it.
            above = np.minimum(targets @ members, 1)
            weights, bias = _one_against_rest(
                features, above, _Counts(present, above), task, _SVM_C
            )
            yield f"parents:{depth}", weights @ members.T, members @ bias
        if self._inherited:
            weights = self._inherited.aligned(self.keys[columns])
            weights /= idf[:, None]
            yield "inherited", weights, no_bias

    def pushes(self, rows: Ints1d, label: int, query: int) -> Floats1d:
        """What each of `rows` adds to the score that the SVM of `label` gives to the row `query`.

        An SVM's weights are a sum of its rows, each counted by how hard it was to get right.
        """
        times = self.times[rows]
        targets = self._targets[rows]
        frequency = np.bincount(times.indices, minlength=len(self.keys))
        idf = (np.log((1 + len(rows)) / (1 + frequency)) + 1) * (frequency >= self._fewest_rows)
        sides = np.column_stack([targets[:, label], 1 - targets[:, label]])
        scale = _Counts(times.sign(), sides).scale(0)
        features = _unit_rows(self.times, idf, self.views) @ sparse.diags(idf * scale)
        positive, worth = next(islice(self._labels.task.one_against_rest(targets), label, None))
        weights, intercept = _fit_svm(features[rows], positive, worth, _SVM_C)
        signs = np.where(positive, 1, -1)
        effort = (
            np.maximum(1 - signs * (features[rows] @ weights + intercept), 0.01)
            * worth
            * 2
            * _SVM_C
        )
        return np.asarray(signs * effort * (features[rows] @ features[query].T).toarray()[:, 0])


def _unit_rows(times: sparse.csr_matrix, idf: Floats1d, views: Ints1d) -> sparse.csr_matrix:
    """Scaled so that, times `idf`, each view of each row has length 1."""
    features = times.astype(np.float64)
    squares = np.zeros((len(idf), views.max(initial=0) + 1))
    squares[np.arange(len(idf)), views] = idf**2
    lengths = np.sqrt(features.power(2) @ squares + 1e-12)
    features.data /= lengths[owners(features.indptr), views[features.indices]]
    return features


class _Counts:
    """Naive Bayes, a class at a time.

    Counts are scaled to equal class sizes before smoothing, or rare classes would be all prior.
    """

    def __init__(self, present: sparse.csr_matrix, targets: Floats2d) -> None:
        self._classes = targets.shape[1]
        self._of_classes = sparse.csr_matrix(targets.T) @ present  # (classes, features)
        self._totals = np.asarray(present.sum(0), np.float64)[0]

    def _inside_and_outside(self, label: int) -> tuple[Floats1d, Floats1d]:
        counts = self._of_classes[label].toarray()[0].astype(np.float64)
        share = np.clip(counts.sum() / self._totals.sum(), 1e-9, 1 - 1e-9)
        return counts / share, np.maximum(self._totals - counts, 0) / (1 - share)

    def lift(self, label: int) -> Floats1d:
        """The log of how much commoner each feature is in the class than in all rows."""
        inside, _ = self._inside_and_outside(label)
        prior = _BAYES_SMOOTHING * self._classes
        return np.asarray(np.log((inside + prior) / (self._totals + prior)))

    def scale(self, label: int) -> Floats1d:
        """What an SVM multiplies each feature by, from its log ratio to the other classes."""
        inside, outside = self._inside_and_outside(label)
        prior = _RATIO_SMOOTHING * self._classes
        return np.asarray(
            np.sqrt(np.abs(np.log((inside + prior) / (outside + prior))) + _RATIO_FLOOR)
        )


def _fit_svm(
    features: sparse.csr_matrix, positive: Bools1d, weights: Floats1d, cost: float
) -> tuple[Floats1d, float]:
    if positive.all() or not positive.any():
        return np.zeros(features.shape[1]), 1.0 if positive.any() else -1.0
    svm = LinearSVC(C=cost, tol=0.1, dual=True, max_iter=200, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svm.fit(features, positive, sample_weight=weights)
    return svm.coef_[0], svm.intercept_[0]


def _one_against_rest(
    features: sparse.csr_matrix, targets: Floats2d, counts: _Counts, task: Task, cost: float
) -> tuple[Floats2d, Floats1d]:
    """An SVM a class, on features scaled by their naive Bayes ratios (Wang and Manning, 2012)."""
    weights = np.empty((features.shape[1], targets.shape[1]), np.float32)
    intercepts = np.empty(targets.shape[1])
    scaled = features.copy()
    for label, sides in enumerate(task.one_against_rest(targets)):
        scale = counts.scale(label)
        scaled.data = features.data * scale[features.indices]
        coefficients, intercepts[label] = _fit_svm(scaled, *sides, cost)
        weights[:, label] = coefficients * scale
    return weights, intercepts
