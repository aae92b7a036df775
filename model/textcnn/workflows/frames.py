"""Scoring a table that is in memory. Narwhals makes pandas, Polars and Arrow look alike."""

from collections.abc import Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np

from textcnn.data.output.new_table import added_names
from textcnn.data.planning.columns import choose_columns
from textcnn.data.source import Source
from textcnn.data.surveys import NO_ANSWER, answer_in
from textcnn.data.table import SAMPLE_ROWS, Table
from textcnn.errors import DataError
from textcnn.inference.answer_columns import answer_columns
from textcnn.inference.classifier import Classifier
from textcnn.text.fields import join_fields
from textcnn.text.text_lists import is_null

TextColumns = str | int | Sequence[str | int] | None


def with_answers(classifier: Classifier, native: Any, text: TextColumns, top: int | None) -> Any:
    if top is not None and top < 0:
        raise ValueError(f"top is a number of classes, not {top}.")
    if type(native).__name__ == "RecordBatch":  # as Spark hands them out
        import pyarrow

        table = with_answers(classifier, pyarrow.Table.from_batches([native]), text, top)
        arrays = [column.combine_chunks() for column in table.columns]
        return pyarrow.RecordBatch.from_arrays(arrays, schema=table.schema)
    try:
        frame = nw.from_native(native, eager_only=True)
    except TypeError:
        raise TypeError(
            f"Expected a pandas, Polars or Arrow table, not {type(native).__name__}. Collect a "
            "lazy one first. For a list or one column, call predict."
        ) from None
    parts = [_texts_in(frame[:, at]) for at in _text_places(classifier, frame, text)]
    texts = list(map(join_fields, zip(*parts, strict=True))) if classifier.fields else parts[0]
    columns = answer_columns(classifier.engine.predict(texts), top)
    names = added_names(list(map(str, frame.columns)), columns)
    added = (_series(name, x, frame) for name, x in zip(names, columns.values(), strict=True))
    return frame.with_columns(*added).to_native()


def _text_places(classifier: Classifier, frame: nw.DataFrame[Any], text: TextColumns) -> list[int]:
    stated = [text] if isinstance(text, str | int | Integral) else text
    named: list[Any] = list(classifier.fields if stated is None else stated)
    if named and set(named) <= set(frame.columns):
        places = list(map(frame.columns.index, named))
    else:
        head = frame.head(SAMPLE_ROWS)
        columns = (_sample_of(head[:, at]) for at in range(len(frame.columns)))
        source = Source(Path(), list(map(str, named)), title="the table").for_model(classifier)
        sample = Table.of(list(map(str, frame.columns)), zip(*columns, strict=True), first=0)
        places = list(choose_columns(sample, source, need_label=False)[0])
    if len(places) != (wanted := len(classifier.fields) or 1):
        raise DataError(f"The model takes {wanted} text column(s), not {len(places)}.")
    return places


def _sample_of(column: nw.Series[Any]) -> list[Any]:
    if column.dtype.is_temporal():  # It is no text, and may hold dates that Python cannot.
        return [""] * len(column)
    return [None if is_null(cell) else cell for cell in column.to_list()]


def _texts_in(column: nw.Series[Any]) -> list[str]:
    if column.dtype.is_nested():
        raise DataError(f"Column '{column.name}' holds lists or objects, where texts should be.")
    cells = column.to_list()
    if set(map(type, cells)) <= {str} and NO_ANSWER.isdisjoint(cells):
        return cells
    return ["" if is_null(cell) else answer_in(cell) for cell in cells]


def _series(name: str, values: Any, like: nw.DataFrame[Any]) -> nw.Series[Any]:
    if isinstance(values, list):
        return nw.new_series(name, values, nw.String, backend=like.implementation)
    numbers = nw.new_series(name, values, backend=like.implementation)
    return numbers.fill_nan(None) if np.isnan(values).any() else numbers
