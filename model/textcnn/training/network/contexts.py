"""Token vectors from the training texts themselves: similar neighbours give similar vectors.

A few thousand labels cannot teach the model every token. With these vectors, what it learns about
one token also applies to tokens that are used in the same way.
"""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from textcnn.base.arrays import Floats2d, Ints1d
from textcnn.text.tokenizer import owners

_REACH = 5  # tokens
_FARTHER_WEIGHT = 0.6  # of tokens that are not adjacent
_SMOOTHING = 0.75  # keeps a rare neighbour from looking like strong evidence


def context_vectors(ids: Ints1d, offsets: Ints1d, tokens: int, dim: int) -> Floats2d:
    """(tokens, at most dim) unit rows, strongest axis first. A token never met gets zeros.

    This is an SVD of positive mutual information (Levy and Goldberg, 2014) between a token and
    what follows it, what precedes it, and what stands near it.
    """
    met, ids = np.unique(ids, return_inverse=True)
    texts = owners(offsets)

    def pairs(distance: int) -> sparse.csr_matrix:
        first = np.flatnonzero(texts[:-distance] == texts[distance:])
        places = ids[first], ids[first + distance]
        return sparse.csr_matrix((np.ones(len(first), np.float32), places), (len(met), len(met)))

    adjacent = pairs(1)
    farther = sum(map(pairs, range(3, _REACH + 1)), pairs(2))
    company = sparse.hstack(
        [
            _surprise(adjacent),
            _surprise(adjacent.T),
            _FARTHER_WEIGHT * _surprise(farther + farther.T),
        ],
        format="csr",
    )
    company.eliminate_zeros()
    if not company.nnz:
        return np.zeros((tokens, 0), np.float32)
    axes, strengths, _ = randomized_svd(
        normalize(company),
        min(dim, len(met)),
        n_iter=2,
        power_iteration_normalizer="LU",
        random_state=0,
    )
    placed = np.diff(company.indptr) > 0
    rows = axes[placed] * np.sqrt(strengths)
    vectors = np.zeros((tokens, rows.shape[1]), np.float32)
    vectors[met[placed]] = normalize(rows - rows.mean(0))
    return vectors


def _surprise(counts: sparse.spmatrix) -> sparse.coo_matrix:
    """The log of how much more often than by chance each pair occurs, or zero."""
    pairs = counts.tocoo(copy=True)
    token_totals = np.bincount(pairs.row, pairs.data)
    neighbour_weights = np.bincount(pairs.col, pairs.data) ** _SMOOTHING
    lift = (
        pairs.data
        * neighbour_weights.sum()
        / (token_totals[pairs.row] * neighbour_weights[pairs.col])
    )
    pairs.data = np.maximum(np.log(lift), 0).astype(np.float32)
    return pairs
