"""Texts as TF-IDF vectors of their tokens and token pairs, for finding those that are alike."""

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from textcnn.text.ngrams import PAIR, TOKEN, ngrams
from textcnn.text.scanner import Scan
from textcnn.text.tokenizer import owners


def tfidf(scan: Scan, fewest_texts: int = 1) -> sparse.csr_matrix:
    """A unit row for each text. An n-gram that under `fewest_texts` have is left out."""
    grams = ngrams(scan)
    used = np.isin(grams.kinds, (TOKEN, PAIR))
    keys, columns = np.unique(grams.keys[used], return_inverse=True)
    counts = sparse.csr_matrix(
        (np.ones(len(columns), np.float32), (owners(grams.offsets)[used], columns)),
        shape=(scan.texts, max(len(keys), 1)),
    )
    is_common = counts.getnnz(0) >= fewest_texts
    return TfidfTransformer(sublinear_tf=True).fit_transform(
        counts[:, is_common] if is_common.any() else counts
    )
