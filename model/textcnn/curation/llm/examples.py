"""Choosing the labelled rows that a language model is shown beside a text."""

from collections.abc import Sequence

import numpy as np

from textcnn.labels.names import ClassNames
from textcnn.text.likeness import near_groups
from textcnn.text.tokenizer import default_tokenizer
from textcnn.training.ngrams.tfidf import tfidf


class Examples:
    def __init__(self, labelled: Sequence[tuple[str, ClassNames]], asked: Sequence[str]) -> None:
        self._labelled = labelled
        self._count = len(labelled)
        texts = [*(text for text, _ in labelled), *asked]
        self._place = {text: at for at, text in enumerate(texts)}
        scan = default_tokenizer().scan(texts)
        self._words = tfidf(scan)
        self._by_word = self._words[: self._count].T.tocsr()
        self._groups = near_groups(scan)

    def nearest(self, text: str, most: int, *, is_tested: bool) -> list[tuple[str, ClassNames]]:
        """The nearest comes last. A text that tests the model is shown none of its near-copies."""
        at = self._place[text]
        order = np.argsort(-(self._words[at] @ self._by_word).toarray()[0], kind="stable")
        if is_tested:
            order = order[self._groups[order] != self._groups[at]]
        return [self._labelled[row] for row in order[:most][::-1]]
