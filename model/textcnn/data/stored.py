"""Labelled rows as one stage hands them to the next: JSON Lines with only the chosen columns."""

import dataclasses
import datetime as dt
import json
from pathlib import Path

import numpy as np

from textcnn.base.files import write_text
from textcnn.data.dataset import Dataset
from textcnn.data.origins import (
    LABELLED_BY,
    PICKED_FOR,
    SAMPLING_WEIGHT,
    TIMES_SAMPLED,
    OriginColumns,
    origin_cells,
)
from textcnn.data.table import Row
from textcnn.text.fields import join_fields

_MARKS = (PICKED_FOR, LABELLED_BY)


def save_rows(data: Dataset, path: Path) -> None:
    marked = zip(data.records(), data.origins.tolist(), strict=True)
    records: list[dict[str, object]] = [{**x, **origin_cells(origin)} for x, origin in marked]
    for name, values in (
        (SAMPLING_WEIGHT, data.sampling_weights),
        (TIMES_SAMPLED, data.times_sampled),
    ):
        for at in np.flatnonzero(values != 1):
            records[at][name] = float(values[at])
    for record, time in zip(
        records, [] if data.times is None else data.times.tolist(), strict=False
    ):
        is_dated = np.isfinite(time)
        record["time"] = dt.datetime.fromtimestamp(time, dt.UTC).isoformat() if is_dated else None
    write_text(path, "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))


def load_rows(path: Path) -> Dataset:
    records = list(map(json.loads, path.read_bytes().splitlines()))
    times = [
        dt.datetime.fromisoformat(record["time"]).timestamp() if record["time"] else -np.inf
        for record in records
        if "time" in record
    ]
    names = [
        name
        for name in records[0]
        if name not in ("label", "time", SAMPLING_WEIGHT, TIMES_SAMPLED, *_MARKS)
    ]
    fields = names if len(names) > 1 else ()
    data = Dataset.of(
        (join_fields(map(record.get, fields)) if fields else record["text"] for record in records),
        (x if isinstance(x := record["label"], str) else tuple(x) for record in records),
        fields,
    )
    columns = OriginColumns(picked_for=0, labelled_by=1, holds_model_answers=False)
    marks = [columns.read(Row(0, list(map(record.get, _MARKS)))) for record in records]
    return dataclasses.replace(
        data,
        times=np.array(times) if times else None,
        name=str(path),
        marks=np.array(marks, np.int8) if any(marks) else None,
        weights=np.array([record.get(SAMPLING_WEIGHT, 1.0) for record in records]),
        copies=np.array([record.get(TIMES_SAMPLED, 1.0) for record in records]),
    )


def save_pool(data: Dataset, path: Path) -> None:
    write_text(path, "".join(json.dumps(text) + "\n" for text in data.pool))


def with_saved_pool(data: Dataset, path: Path) -> Dataset:
    """A folder that an earlier release prepared has no such file."""
    lines = path.read_bytes().splitlines() if path.exists() else []
    return dataclasses.replace(data, pool=list(map(json.loads, lines)))
