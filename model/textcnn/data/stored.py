"""Labelled rows as one stage hands them to the next: JSON Lines with only the chosen columns."""

import datetime as dt
import json
from pathlib import Path

import numpy as np

from textcnn.base.files import write_text
from textcnn.data.dataset import Dataset


def save_rows(data: Dataset, path: Path) -> None:
    records: list[dict[str, str | None]] = [
        {"text": text, "label": label} for text, label in zip(data.texts, data.labels, strict=True)
    ]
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
    return Dataset(
        texts=[record["text"] for record in records],
        labels=[record["label"] for record in records],
        rows=list(range(1, len(records) + 1)),
        times=np.array(times) if times else None,
        name=str(path),
    )
