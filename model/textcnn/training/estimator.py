"""The classifier as a scikit-learn estimator."""

from collections.abc import Collection, Iterable, Mapping
from os import PathLike
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from textcnn.base.arrays import AnyArray, Floats2d
from textcnn.data.dataset import Dataset
from textcnn.data.given import read_labels
from textcnn.data.table import cell_text
from textcnn.export.fitting import fit
from textcnn.labels.names import Label, class_key, names_of
from textcnn.settings import Settings, train_settings
from textcnn.text.fields import Text, from_caller, plain_texts
from textcnn.text.text_lists import as_text_list, is_null


class TextCNNClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Takes raw texts. A parameter left at None has the default of `params.yaml`.

    `settings` holds any other `train` setting by name. `task` is `single` or `multi`, where `y`
    leaves that in doubt. After `fit`, `classifier_` is the model.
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
        task: str | None = None,
    ) -> None:
        self.task = task
        self.preset = preset
        self.seed = seed
        self.widths = widths
        self.filters = filters
        self.embedding_dim = embedding_dim
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.max_epochs = max_epochs
        self.ngram_head = ngram_head
        self.settings = settings

    def fit(self, X: Iterable[Text], y: Any) -> "TextCNNClassifier":  # noqa: N803
        """`y` has a label or a list of labels for each text, or a 0/1 column for each class."""
        texts, fields = _texts_and_fields(X)
        check_consistent_length(texts, y)
        self.classes_, labels = _classes_and_labels(y, self.task)
        stated = {name: value for name, value in self.get_params().items() if value is not None}
        stated.pop("task", None)
        chosen = train_settings({**stated.pop("settings", {}), **stated})
        self.classifier_ = fit(Dataset.of(texts, labels, fields), Settings(train=chosen))
        known = {name: at for at, name in enumerate(self.classifier_.labels)}
        self._columns = [known.get(_name(x), -1) for x in self.classes_]  # -1 if no row has it
        return self

    def predict_proba(self, X: Iterable[Text]) -> Floats2d:  # noqa: N803
        check_is_fitted(self)
        return self._in_order(self.classifier_.predict_proba(_one_column_as_list(X)))

    def predict(self, X: Iterable[Text]) -> AnyArray:  # noqa: N803
        """The likeliest class, even for a text with no known token. For several, 0/1 columns."""
        check_is_fitted(self)
        model = self.classifier_
        scores = model.engine.scores(plain_texts(_one_column_as_list(X), model.fields))
        if model.sections.labels.task.is_exclusive:
            return np.asarray(self.classes_[self._in_order(scores.probabilities).argmax(1)])
        return self._in_order(model.sections.decide(scores).labels).astype(np.int64)

    def score(self, X: Iterable[Text], y: Any, sample_weight: Any = None) -> float:  # noqa: N803
        """The share of texts that get all of their labels, and no other."""
        said = [self.classes_[row > 0] if np.ndim(row) else [row] for row in self.predict(X)]
        _, truth = _classes_and_labels(y, self.classifier_.task)
        pairs = zip(said, truth, strict=True)
        right = [_keys(answer) == _keys(names_of(label)) for answer, label in pairs]
        return float(np.average(right, weights=sample_weight))

    def _in_order(self, columns: AnyArray) -> AnyArray:
        return np.pad(columns, ((0, 0), (0, 1)))[:, self._columns]

    def save(self, path: str | PathLike[str]) -> None:
        check_is_fitted(self)
        self.classifier_.save(path)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.classifier_tags.multi_label = True
        return tags


def _name(label: Any) -> str:
    """A float is named as it is printed, whatever its precision, and a whole one has no point."""
    return cell_text(float(str(label))) if isinstance(label, float | np.floating) else str(label)


def _keys(labels: Iterable[Any]) -> set[str]:
    return {class_key(_name(label)) for label in labels}


def _one_column_as_list(values: Any) -> Any:
    """scikit-learn's tools hand on a table of one column, which is taken for that column."""
    return np.asarray(values, object)[:, 0] if getattr(values, "shape", ())[1:] == (1,) else values


def _texts_and_fields(values: Any) -> tuple[list[str], list[str]]:
    values = _one_column_as_list(values)
    rows = as_text_list(
        values.to_dict("records") if hasattr(values, "iloc") and values.ndim > 1 else values
    )
    fields = list(rows[0]) if rows and isinstance(rows[0], Mapping) else []
    return [from_caller(row, fields, at) for at, row in enumerate(rows)] if fields else rows, fields


def _read_as_a_file_would_be(y: Any, task: str | None) -> tuple[AnyArray, list[Label]] | None:
    """For strings, and for a DataFrame of levels or of 0/1 columns."""
    columns = list(map(str, getattr(y, "columns", ())))
    cells = y if len(columns) > 1 else _one_column_as_list(y)
    if sparse.issparse(y) or not (len(columns) > 1 or all(isinstance(x, str) for x in cells)):
        return None
    task, read = read_labels(cells, task)
    labels = [label for label in read if label is not None]
    if len(labels) < len(read):
        raise ValueError(f"Row {read.index(None)} of y is blank. Leave it out.")
    names = {name for label in labels for name in names_of(label)}
    return np.array(columns if task == "multi" and names <= set(columns) else sorted(names)), labels


def _classes_and_labels(y: Any, task: str | None) -> tuple[AnyArray, list[Label]]:
    if read := _read_as_a_file_would_be(y, task):
        return read
    given = y.toarray() if sparse.issparse(y) else y
    rows = list(np.asarray(given) if len(getattr(given, "shape", ())) > 1 else given)
    if blank := [at for at, row in enumerate(rows) if is_null(row)]:
        raise ValueError(f"Row {blank[0]} of y is blank. Leave it out.")
    if (
        getattr(given, "shape", ())[1:] == (1,)
        or not isinstance(rows[0], Collection)
        or isinstance(rows[0], str)
    ):
        classes, numbers = np.unique(column_or_1d(given), return_inverse=True)
        return classes, [_name(classes[number]) for number in numbers]
    if (
        len(set(map(len, rows))) == 1
        and len(rows[0]) > 1
        and all(x in (0, 1) for row in rows for x in row)
    ):
        classes = np.arange(len(rows[0]))
        rows = list(map(np.flatnonzero, rows))
    else:
        classes = np.unique([label for row in rows for label in row])
    return classes, [tuple(sorted(map(_name, row))) for row in rows]
