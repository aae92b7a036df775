"""What is timed, and how a timing is reported."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import Bench
from textcnn import Classifier
from textcnn.data.dataset import Dataset

SETS = ("thucnews", "banking77", "banking77+csldcp+trec")  # 10, 77 and 150 classes


class Timing(NamedTuple):
    interface: str
    microseconds: float  # a text
    beside: str
    theirs: float
    most: float | None = None  # the ratio that is aimed at


@dataclass(frozen=True)
class Case:
    model: Classifier
    path: Path  # of the model
    training: Dataset
    test: Dataset
    folder: Path  # for scratch files

    @classmethod
    def of(cls, bench: Bench, name: str, folder: Path) -> "Case":
        def joined(side: str) -> Dataset:
            parts = [bench.rows(part, side) for part in name.split("+")]
            texts = [" ".join(text.split())[:120] for part in parts for text in part.texts]
            return Dataset.of(texts, (label for part in parts for label in part.labels))

        if not (path := bench.model_path("default", name, 0)).exists():
            bench.train(joined("train")).save(path)
        return cls(Classifier.load(path), path.resolve(), joined("train"), joined("test"), folder)

    def texts(self, count: int) -> list[str]:
        spread = self.test.texts[:: max(len(self.test) // count, 1)]
        return list(itertools.islice(itertools.cycle(spread), count))
