"""The classifier as a scikit-learn estimator."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from textcnn.base.arrays import AnyArray, Floats2d
from textcnn.data.dataset import Dataset
from textcnn.export.fitting import fit
from textcnn.settings import Settings, train_settings
from textcnn.text.text_lists import as_text_list


class TextCNNClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Takes raw texts. A parameter left at None has the default of `params.yaml`.

    `settings` holds any other `train` setting by name. After `fit`, `classifier_` is the model.

    Example:
        >>> estimator = TextCNNClassifier(max_epochs=2).fit(texts, labels)
        >>> estimator.predict(["快递三天了还没到"]).tolist()
        ['物流']
    """

    def __init__(
        self,
        *,
        preset: str | None = None,
        seed: int | None = None,
        widths: tuple[int, ...] | None = None,
        filters: int | None = None,
        embedding_dim: int | None = None,
        dropout: float | None = None,
        learning_rate: float | None = None,
        max_epochs: int | None = None,
        ngram_head: bool | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.preset, self.seed, self.widths, self.filters = preset, seed, widths, filters
        self.embedding_dim, self.dropout, self.learning_rate = embedding_dim, dropout, learning_rate
        self.max_epochs, self.ngram_head, self.settings = max_epochs, ngram_head, settings

    def fit(self, X: Iterable[str], y: Any) -> "TextCNNClassifier":  # noqa: N803
        texts = _texts(X)
        check_consistent_length(texts, y)
        self.classes_, numbers = np.unique(column_or_1d(y), return_inverse=True)
        names = [str(label) for label in self.classes_]
        data = Dataset.of(texts, (names[number] for number in numbers))
        stated = {name: value for name, value in self.get_params().items() if value is not None}
        chosen = train_settings({**stated.pop("settings", {}), **stated})
        self.classifier_ = fit(data, Settings(train=chosen))
        self._columns = self.classifier_.label_space.numbers(names)
        return self

    def predict_proba(self, X: Iterable[str]) -> Floats2d:  # noqa: N803
        check_is_fitted(self)
        return self.classifier_.predict_proba(_texts(X))[:, self._columns]

    def predict(self, X: Iterable[str]) -> AnyArray:  # noqa: N803
        """The most probable class, even for a text with no known token."""
        probabilities = self.predict_proba(X)
        labels: AnyArray = self.classes_[probabilities.argmax(1)]
        return labels

    def save(self, path: str | PathLike[str]) -> None:
        check_is_fitted(self)
        self.classifier_.save(path)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _texts(values: Iterable[str]) -> list[str]:
    """scikit-learn's tools hand on a table of one column, which is taken for that column."""
    if getattr(values, "shape", ())[1:] == (1,):
        values = np.asarray(values, object)[:, 0]
    return as_text_list(values)
