"""Labelled rows as a Python caller gives them: a path, a DataFrame, records, or two lists.

Rows in memory are cleaned and checked exactly as those of a file are. They are numbered from 0.
"""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from os import PathLike
from pathlib import Path
from typing import Any

from textcnn.data.dataset import Dataset, dataset_of
from textcnn.data.formats.parquet import python_values
from textcnn.data.plan import Layout
from textcnn.data.planning.columns import has_labels
from textcnn.data.planning.known_labels import KnownClasses
from textcnn.data.planning.labels import plan_labels
from textcnn.data.reader import OpenTable, open_table, with_plan
from textcnn.data.source import DataOptions, ModelShape, Source
from textcnn.data.table import Table
from textcnn.data.unpacking import on_disk
from textcnn.errors import DataError
from textcnn.labels.names import Label
from textcnn.text.text_lists import as_text_list, is_null

FilePath = str | PathLike[str]
DataFrame = Any  # of pandas or Polars, neither of which is imported here
Data = FilePath | Dataset | DataFrame | Iterable[str] | Iterable[Mapping[str, Any]]
_OPTION_TYPES = {"label_names": Path, "class_map": Path, "header_row": int, "no_header": bool}


def as_dataset(
    data: Data,
    labels: Iterable[Any] | None,
    reading: DataOptions,
    model: ModelShape | None = None,
    *,
    shares_options: bool = False,
) -> Dataset:
    """With `labels`, `data` is the texts. Without, it has both, and `reading` names the columns."""
    if isinstance(data, Dataset):
        return data
    with _opener(data, labels, reading, model, shares_options=shares_options)(
        need_label=True
    ) as opened:
        return dataset_of(opened)


def as_dataset_or_texts(
    data: Data, labels: Iterable[Any] | None, reading: DataOptions, model: ModelShape | None = None
) -> Dataset:
    """As `as_dataset`, but rows that have no labels at all are taken too. They have no classes."""
    if labels is not None or isinstance(data, Dataset):
        return as_dataset(data, labels, reading, model)
    data = _named_if_column(data)
    if isinstance(data, str | PathLike) and str(data) == "-":  # It may have to be read twice.
        with ExitStack() as stack:
            return as_dataset_or_texts(on_disk(Source(Path("-")), stack), None, reading, model)
    opener = _opener(data, None, reading, model)
    source = _source(reading)
    try:
        with opener(need_label=not source.lacks_labels) as opened:
            return dataset_of(opened)
    except DataError:
        if source.label or source.label_names:
            raise
        with suppress(DataError), opener(need_label=False) as opened:
            if not has_labels(opened.table, opened.source.classes):
                rows = dataset_of(opened)
                if len(opened.table.columns) > len(opened.plan.texts):
                    rows.notes.append("No column is taken as the label. To name one, give --label.")
                return rows
        raise


def as_labelled_and_pool(
    data: Data, labels: Iterable[Any] | None, reading: DataOptions, classes: Sequence[str]
) -> Dataset:
    """For rows of which few or none have a label. Only a column that holds `classes` is taken."""
    if labels is not None or isinstance(data, Dataset):
        return as_dataset(data, labels, reading)
    opener = _opener(_named_if_column(data), None, reading, None)
    with opener(need_label=False, known=KnownClasses(classes)) as opened:
        return dataset_of(opened, checked=True, as_pool=True)


def _named_if_column(data: Data) -> Data:
    is_column = isinstance(data, list | tuple) or len(getattr(data, "shape", ())) == 1
    has_records = is_column and any(isinstance(cell, Mapping) for cell in _cells(data))
    return {"text": data} if is_column and not has_records else data


def read_labels(labels: Iterable[Any], task: str | None) -> tuple[str, list[Label | None]]:
    """The task and the labels of a list, or of a DataFrame of levels or of 0/1 columns."""
    table = _table(*_label_columns(labels))
    source = Source(Path(), task=task, title="the labels")
    plan = plan_labels(table, (), range(len(table.columns)), source)
    return plan.task, [plan.meanings[plan.columns.read(row, source.name)] for row in table.rows]


def _opener(
    data: Data,
    labels: Iterable[Any] | None,
    reading: DataOptions,
    model: ModelShape | None,
    *,
    shares_options: bool = False,
) -> Callable[..., AbstractContextManager[OpenTable]]:
    """What it gives takes `need_label` and `known`, and may be called twice."""
    if unknown := reading.keys() - DataOptions.__annotations__.keys():
        options = ", ".join(DataOptions.__annotations__)
        raise TypeError(f"'{unknown.pop()}' is not an option. For reading rows: {options}.")
    source = dataclasses.replace(_source(reading), shares_options=shares_options)
    if isinstance(data, str | PathLike):
        if labels is not None:
            raise TypeError("A file has its own labels: name their column, as in label='分类'.")
        source = dataclasses.replace(source, path=Path(data).expanduser())
        return functools.partial(open_table, source.for_model(model))
    if isinstance(labels, str):
        raise TypeError(f"`labels` is a list. To name a column, write label={labels!r}.")
    source = dataclasses.replace(source, title="the data")
    # Unless they are named, the columns of a frame are not all taken: one might be the label.
    is_named = _has_several_columns(data) and bool(
        source.text or (model and model.sections.text.fields)
    )
    names, columns = _columns(data) if labels is None or is_named else _text_columns(data)
    if labels is not None:
        texts = source.text or (None if model and model.sections.text.fields else names)
        label_names, label_cells = _label_columns(labels)
        places = [str(len(names) + number) for number, _ in enumerate(label_names, 1)]
        source = dataclasses.replace(
            source, text=texts if len(names) > 1 else "text", label=places, time=None
        )
        names = names + label_names
        columns = columns + label_cells
    source = source.for_model(model)
    if len(set(map(len, columns))) > 1:
        sizes = ", ".join(f"{len(x):,} in '{n}'" for n, x in zip(names, columns, strict=True))
        raise DataError(f"The columns differ in length: there are {sizes}. Give one for each row.")
    if not columns or not columns[0]:
        raise DataError("The data has no rows.")
    table = _table(names, columns)
    return lambda **wanted: nullcontext(with_plan(source, Layout(), table, **wanted))


def _source(reading: DataOptions) -> Source:
    def typed(name: str, value: Any) -> Any:
        if isinstance(value, Iterable) and not isinstance(value, str):
            return list(map(str, value))
        return _OPTION_TYPES.get(name, str)(value)

    return Source(Path(), **{name: typed(name, x) for name, x in reading.items() if x is not None})


def _table(names: list[str], columns: list[list[Any]]) -> Table:
    return Table.of(names, zip(*columns, strict=True), first=0)


def _has_several_columns(data: Any) -> bool:
    return len(getattr(data, "columns", ())) > 1


def _text_columns(texts: Data) -> tuple[list[str], list[list[Any]]]:
    cells = _cells(texts)
    has_fields = bool(cells) and isinstance(cells[0], Mapping) and len(cells[0]) > 1
    return _columns(cells) if has_fields else (["text"], [cells])


def _label_columns(labels: Iterable[Any]) -> tuple[list[str], list[list[Any]]]:
    return _columns(labels) if _has_several_columns(labels) else (["label"], [_cells(labels)])


def _columns(data: Data) -> tuple[list[str], list[list[Any]]]:
    if hasattr(data, "iloc") and hasattr(data, "columns"):  # pandas, where names may repeat
        positions = range(len(data.columns))
        return list(map(str, data.columns)), [_cells(data.iloc[:, at]) for at in positions]
    if hasattr(data, "get_columns"):  # Polars
        columns = [  # Python cannot hold every date.
            column.dt.to_string() if column.dtype.is_temporal() else column
            for column in data.get_columns()
        ]
        return list(data.columns), list(map(_cells, columns))  # type: ignore[union-attr]
    if hasattr(data, "column_names"):  # Arrow, and Hugging Face's datasets
        return list(data.column_names), [_cells(data[x]) for x in data.column_names]  # type: ignore[index]
    if isinstance(data, Mapping):
        return list(map(str, data)), [_cells(column) for column in data.values()]
    records = list(data)  # type: ignore[arg-type]
    if not all(isinstance(record, Mapping) for record in records):
        raise TypeError("Give the labels too, as a second list, or give a DataFrame or a path.")
    keys = list(dict.fromkeys(key for record in records for key in record))
    return list(map(str, keys)), [_cells([r.get(key) for r in records]) for key in keys]  # type: ignore[union-attr]


def _cells(column: Any) -> list[Any]:
    """Plain Python values, with None for every kind of missing value."""
    is_arrow = hasattr(column, "to_pylist") and hasattr(column, "type")
    return list(map(_plain, python_values(column) if is_arrow else as_text_list(column)))


def _plain(cell: Any) -> Any:
    if type(cell) is str:
        return cell
    for method in ("as_py", "tolist", "to_list"):  # of Arrow, NumPy and Polars
        if hasattr(cell, method):
            cell = getattr(cell, method)()
    return None if is_null(cell) else cell
