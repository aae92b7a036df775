"""What every benchmark shares: its arguments, the data sets, stored results, and a stopwatch."""

import argparse
import dataclasses
import json
import multiprocessing
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from textcnn.base.arrays import Ints1d
from textcnn.base.files import write_json, write_text
from textcnn.data.dataset import Dataset, read_dataset
from textcnn.data.source import Source
from textcnn.evaluation.evaluate import measure
from textcnn.evaluation.evaluate_outcome import Evaluation
from textcnn.evaluation.evidence import REASONS, Evidence
from textcnn.evaluation.sampling import Sampling
from textcnn.inference.classifier import Classifier
from textcnn.labels.single_label import SingleLabel
from textcnn.labels.space import LabelSpace
from textcnn.settings import Settings, train_settings

NINE = ("thucnews", "waimai", "hotel", "shopping", "kuake_qic", "ewect", "trec", "mr", "banking77")
macro_f1 = SingleLabel().macro_f1


@dataclass(frozen=True)
class Bench:
    data: Path
    results: Path
    device: str = "cpu"
    jobs: int = 1
    tuning: bool = False

    def rows(self, name: str, side: str = "train", text: Sequence[str] | None = None) -> Dataset:
        """With `tuning`, both sides come from the training file."""
        if self.tuning and side in ("train", "test"):
            rows = dataclasses.replace(self, tuning=False).rows(name, "train", text)
            is_test = np.random.default_rng(7).random(len(rows)) < 0.2
            return rows.take(np.flatnonzero(is_test == (side == "test")))
        path = next((self.data / name).glob(f"{side}.*"))
        return read_dataset(Source(path, text))

    def stored(self, key: str) -> Any:
        path = self.results / f"{key}.json"
        return json.loads(path.read_bytes()) if path.exists() else None

    def once(self, key: str, measure: Callable[[], Any]) -> Any:
        """Measure unless it is stored already, so that a run resumes where it stopped."""
        if self.stored(key) is None:
            write_json(self.results / f"{key}.json", result := measure())
            print(key, json.dumps(result, ensure_ascii=False)[:300], flush=True)
        return self.stored(key)

    def each(self, work: Callable[..., Any], tasks: Iterable[tuple[Any, ...]]) -> list[Any]:
        """`work(self, *task)` for each task, in `jobs` processes."""
        if self.jobs == 1:
            return [work(self, *task) for task in tasks]
        with multiprocessing.get_context("spawn").Pool(self.jobs) as pool:
            return pool.starmap(work, [(self, *task) for task in tasks], chunksize=1)

    def train(self, rows: Dataset, **settings: Any) -> Classifier:
        from textcnn.export.fitting import fit

        return fit(rows, Settings(train=train_settings({"device": self.device, **settings})))

    def model_path(self, system: str, name: str, seed: int) -> Path:
        return self.results / "models" / f"{system}-{name}-{seed}.textcnn"

    def default_model(self, name: str, seed: int = 0) -> Classifier:
        """The default model of a set, shared among the benchmarks."""
        path = self.model_path("default", name, seed)
        if not path.exists():
            self.train(self.rows(name), seed=seed).save(path)
        return Classifier.load(path)

    def report(self, name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        lines = [header, ["---"] * len(header), *rows]
        table = "".join("| " + " | ".join(map(str, line)) + " |\n" for line in lines)
        write_text(self.results / f"{name}.md", table)
        print(f"\n{name}\n{table}", flush=True)


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="has SET/train.* and SET/test.*")
    parser.add_argument("--results", type=Path, default=Path("benchmarks/results"))
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--jobs", type=int, default=1, help="trainings to run at once")
    parser.add_argument(
        "--validate",
        action="store_true",
        help="test on a fifth of the training rows; give it its own --results",
    )
    return parser


def bench_from(parsed: argparse.Namespace) -> Bench:
    return Bench(parsed.data, parsed.results, parsed.device, parsed.jobs, parsed.validate)


def best_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The fastest of some runs, which is the one least disturbed by the rest of the machine."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def fastest(works: dict[str, Any], rounds: int) -> dict[str, float]:
    """They take turns, so that a busy moment does not fall on one alone."""
    times = [[best_seconds(work, 1) for work in works.values()] for _ in range(rounds)]
    return dict(zip(works, np.min(times, axis=0).tolist(), strict=True))


def sample(rows: Dataset, count: int, seed: int) -> Dataset:
    return rows.take(np.sort(np.random.default_rng(seed).permutation(len(rows))[:count]))


def sample_of_each(rows: Dataset, count: int, seed: int) -> Dataset:
    random = np.random.default_rng(seed)
    chosen = [random.permutation(np.flatnonzero(has))[:count] for has in rows.members().T]
    return rows.take(np.sort(np.concatenate(chosen)))


def met(passed: object) -> str:
    return "met" if passed else "**missed**"


def class_numbers(labels: Sequence[str], classes: Sequence[str]) -> Ints1d:
    return LabelSpace(tuple(classes)).numbers(labels)


def on_all_rows(classifier: Classifier, rows: Dataset) -> Evaluation:
    """Peers and published figures use a whole test file, near-copies of training rows included."""
    places = np.arange(len(rows))
    return measure(
        classifier, rows, Evidence(places, Sampling.of(places), dict.fromkeys(REASONS, 0))
    )
