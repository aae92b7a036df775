"""Scoring a large file in parallel: cut its texts into shards, score each, and join in order."""

import itertools
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from textcnn.data.reader import open_table
from textcnn.data.table import Source
from textcnn.errors import SettingsError
from textcnn.files import atomic_path
from textcnn.inference.classifier import Classifier, Prediction
from textcnn.scoring import predict_rows, write_predictions


def write_shards(source: Source, rows_a_shard: int, folder: Path) -> list[str]:
    """Shards hold texts alone, so the user's other columns are never converted on the way."""
    if rows_a_shard < 1:
        raise SettingsError(f"A shard needs at least one row, not {rows_a_shard}.")
    names = []
    with open_table(source, need_label=False) as opened:
        numbered = enumerate(opened.table.rows)
        for number, rows in itertools.groupby(numbered, lambda pair: pair[0] // rows_a_shard):
            names.append(f"shard-{number:08d}.jsonl")
            _write_lines(folder / names[-1], ({"text": opened.text_of(row)} for _, row in rows))
    return names


def score_shard(model: Path, shard: Path, folder: Path) -> None:
    with open_table(Source(shard), need_label=False) as opened:
        answers = predict_rows(Classifier.load(model), opened)
        _write_lines(folder / shard.name, (answer.as_dict() for _, answer in answers))


def join_shards(
    model: Path, source: Source, folders: Iterable[Path], output: Path
) -> dict[str, int]:
    """`folders` may come in any order: a shard's name gives its place."""
    shards = sorted(
        (path for folder in folders for path in folder.glob("shard-*")), key=lambda p: p.name
    )

    def answers() -> Iterator[Prediction]:
        for shard in shards:
            with shard.open("rb") as file:
                yield from (Prediction(**json.loads(line)) for line in file)

    with open_table(source, need_label=False) as opened:
        pairs = zip(opened.table.rows, answers(), strict=True)
        return write_predictions(output, opened.table.columns, Classifier.load(model).labels, pairs)


def _write_lines(path: Path, records: Iterable[object]) -> None:
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
