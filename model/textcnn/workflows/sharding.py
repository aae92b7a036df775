"""Scoring a large file in parallel: cut its texts into shards, score each, and join in order."""

import itertools
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from textcnn.base.files import atomic_path
from textcnn.data.reader import open_table
from textcnn.data.source import Source
from textcnn.data.table import Row
from textcnn.errors import DataError, SettingsError
from textcnn.inference.classifier import Classifier
from textcnn.inference.prediction import Prediction, prediction_from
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
        answers = predict_rows(Classifier.load(model), opened)
        _write_lines(folder / shard.name, (answer.as_dict() for _, answer in answers))


def join_shards(
    model: Path, source: Source, shards: Path, scored: Iterable[Path], output: Path
) -> ScoredFile:
    """`source` is read a second time, and must still have the texts of `shards`."""
    classifier = Classifier.load(model)
    with open_table(source.for_model(classifier), need_label=False) as opened:

        def pairs() -> Iterator[tuple[Row, Prediction]]:
            sides = opened.table.rows_in_step(), _read_lines([shards]), _read_lines(scored)
            for row, cut, answer in itertools.zip_longest(*sides):
                if row is None or cut is None or opened.text_of(row) != cut["text"]:
                    raise DataError(f"{source.name} changed while it was scored. Run it again.")
                yield row, prediction_from(answer)

        return write_predictions(output, opened.table, classifier, pairs())


def _write_lines(path: Path, records: Iterable[object]) -> None:
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def _read_lines(folders: Iterable[Path]) -> Iterator[Any]:
    """`folders` may come in any order: a shard's name gives its place."""
    paths = (path for folder in folders for path in folder.glob("shard-*"))
    for path in sorted(paths, key=lambda path: path.name):
        with path.open("rb") as file:
            yield from map(json.loads, file)
