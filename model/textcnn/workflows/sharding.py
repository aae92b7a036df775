"""Scoring a large file in parallel: cut its texts into shards, score each, and join in order."""

import itertools
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from textcnn.base.files import atomic_path
from textcnn.data.reader import open_table
from textcnn.data.source import Source
from textcnn.errors import DataError, SettingsError
from textcnn.inference.answers import Answers
from textcnn.inference.classifier import Classifier
from textcnn.workflows.scoring import ScoredFile, predict_rows, write_predictions


def write_shards(model: Path, source: Source, rows_a_shard: int, folder: Path) -> list[str]:
    """Shards hold texts alone, so the user's other columns are neither stored nor converted."""
    if rows_a_shard < 1:
        raise SettingsError(f"A shard needs at least one row, not {rows_a_shard}.")
    names = []
    with open_table(source.for_model(Classifier.load(model)), need_label=False) as opened:
        numbered = enumerate(opened.table.rows_in_step())
        for number, rows in itertools.groupby(numbered, lambda pair: pair[0] // rows_a_shard):
            names.append(f"shard-{number:08d}.jsonl")
            _write_lines(folder / names[-1], ({"text": opened.text_of(row)} for _, row in rows))
    return names


def score_shard(model: Path, shard: Path, folder: Path) -> None:
    with open_table(Source(shard), need_label=False) as opened:
        chunks = predict_rows(Classifier.load(model).engine.predict, opened)
        _write_lines(folder / shard.name, (row for _, x in chunks for row in x.rows.tolist()))


def join_shards(
    model: Path, source: Source, shards: Path, scored: Iterable[Path], output: Path
) -> ScoredFile:
    """`source` is read a second time, and must still have the texts of `shards`."""
    classifier = Classifier.load(model)
    names = classifier.engine.names
    cut = (line["text"] for line in _read_lines([shards]))
    rows = _read_lines(scored)
    changed = DataError(f"{source.name} changed while it was scored. Run it again.")

    def answer(texts: list[str]) -> Answers:
        if list(itertools.islice(cut, len(texts))) != texts:
            raise changed
        found = np.array(list(itertools.islice(rows, len(texts))), np.float64)
        return Answers(names, found.reshape(len(texts), names.row_width))

    with open_table(source.for_model(classifier), need_label=False) as opened:
        if sum(1 for _ in opened.table.rows_in_step()) != sum(1 for _ in _read_lines([shards])):
            raise changed
        return write_predictions(output, opened, answer, in_order=True)


def _write_lines(path: Path, records: Iterable[object]) -> None:
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def _read_lines(folders: Iterable[Path]) -> Iterator[Any]:
    """`folders` may come in any order: a shard's name gives its place."""
    paths = (path for folder in folders for path in folder.glob("shard-*"))
    for path in sorted(paths, key=lambda path: path.name):
        with path.open("rb") as file:
            yield from map(json.loads, file)
