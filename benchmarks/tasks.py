"""Several labels, label trees and several text columns, against the SVM and fastText."""

import dataclasses
import functools
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import peers
from benchmarks.harness import Bench, arguments, bench_from, best_seconds, met, on_all_rows
from textcnn.base.progress import ignore
from textcnn.data.dataset import Dataset, read_dataset
from textcnn.data.source import Source
from textcnn.errors import SettingsError
from textcnn.evaluation.baseline import baseline_answers
from textcnn.labels.names import names_of
from textcnn.labels.policy import Targets
from textcnn.text.fields import split_fields
from textcnn.workflows.thresholds import set_thresholds

SETS = ("duee", "goemotions", "nlupp", "trec_tree")
_WAYS = ("first", "second", "joined", "fields")


def ours(bench: Bench, name: str, seed: int) -> dict[str, Any]:
    classifier = bench.default_model(name, seed)
    test = bench.rows(name, "test")
    result = on_all_rows(classifier, test)
    figures = {
        "micro": result.micro_f1,
        "macro": result.macro_f1,
        "bytes": len(classifier.to_bytes()),
    }
    try:
        strict = set_thresholds(classifier, Targets(0.95), None, ignore).classifier
    except SettingsError:  # It refuses to promise that.
        return figures
    return figures | vars(on_all_rows(strict, test).automation)


def svm(bench: Bench, name: str) -> dict[str, float]:
    """As `evaluate` fits it. With one label for each text, it balances all classes together."""
    return _svm_scores(bench.rows(name), bench.rows(name, "test"))


def one_against_rest(bench: Bench, name: str) -> dict[str, float]:
    """Each class is balanced against the rest, and a text gets every class that passes."""
    sides = bench.rows(name), bench.rows(name, "test")
    return _svm_scores(
        *(dataclasses.replace(x, task="multi", labels=list(map(names_of, x.labels))) for x in sides)
    )


def _svm_scores(rows: Dataset, test: Dataset) -> dict[str, float]:
    labels = rows.label_space.extended(test.labels)
    answers = baseline_answers(rows, labels, test.texts)
    metrics = labels.task.measure(labels.numbers(test.labels), answers, labels.names)
    return {"micro": metrics.micro_f1, "macro": metrics.macro_f1}


def times_fasttext(bench: Bench, name: str) -> float:
    """Batch throughput, from raw text to labels."""
    import fasttext

    rows = bench.rows(name)
    texts = bench.rows(name, "test").texts
    classifier = bench.default_model(name)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        for text, label in zip(rows.texts, rows.labels, strict=True):
            print(*(f"__label__{x}" for x in names_of(label)), peers.fasttext_line(text), file=file)
        file.flush()
        rival = fasttext.train_supervised(file.name, loss="ova", epoch=5, **peers.FASTTEXT_OPTIONS)
    theirs = best_seconds(lambda: rival.predict(list(map(peers.fasttext_line, texts)), -1, 0.3), 9)
    return theirs / best_seconds(
        lambda: classifier.sections.decide(classifier.engine.scores(texts)), 9
    )


def columns(bench: Bench, name: str, way: str, seed: int, *, tnews: Path | None = None) -> float:
    if name == "agnews":
        rows, test = (bench.rows(name, side, ["title", "body"]) for side in ("train", "test"))
    else:  # It is small and has no test file, so each seed is one of five folds.
        assert tnews
        everything = read_dataset(Source(tnews, ["sentence", "keywords"], "label_desc"))
        is_test = np.random.default_rng(0).permutation(len(everything)) % 5 == seed
        rows, test = (everything.take(np.flatnonzero(side)) for side in (~is_test, is_test))
    return on_all_rows(bench.train(_given_as(rows, way), seed=seed), _given_as(test, way)).macro_f1


def _given_as(rows: Dataset, way: str) -> Dataset:
    if way == "fields":
        return rows
    part = {"first": slice(1), "second": slice(1, 2), "joined": slice(2)}[way]
    texts = [" ".join(split_fields(text, 2)[part]) for text in rows.texts]
    return dataclasses.replace(rows, texts=texts, fields=())


def stored(bench: Bench, work: Any, *task: Any) -> Any:
    key = "-".join(map(str, (getattr(work, "func", work).__name__, *task)))
    return bench.once(f"tasks/{key}", functools.partial(work, bench, *task))


def _labels_row(bench: Bench, name: str, seeds: range) -> list[str]:
    runs = [stored(bench, ours, name, seed) for seed in seeds]
    is_single = bench.rows(name).task == "single"
    rivals = [stored(bench, work, name) for work in (one_against_rest, svm)[not is_single :]]
    promised = [run for run in runs if run.get("precision") is not None]
    held = sum(run["precision"] >= 0.95 for run in promised)
    share = f", accepting {np.mean([run['share'] for run in promised]):.0%}" if promised else ""
    return [
        name,
        " / ".join(f"{100 * np.mean([run[key] for run in runs]):.1f}" for key in rivals[0]),
        ", ".join(" / ".join(f"{100 * x:.1f}" for x in rival.values()) for rival in rivals),
        f"{max(run['bytes'] for run in runs) / 1e6:.2f}",
        f"{held} of the {len(promised)} that promised it{share}",
    ]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--sets", nargs="*", default=SETS)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument(
        "--tnews", type=Path, help="FewCLUE's tnews rows. Also measures text columns."
    )
    parser.add_argument("--speed", action="store_true", help="on an idle machine")
    parsed = parser.parse_args()
    bench = bench_from(parsed)
    seeds = range(parsed.seeds)
    tasks = [(ours, name, seed) for seed in seeds for name in parsed.sets]
    bench.each(stored, tasks + [(svm, name) for name in parsed.sets])
    header = ["set", "micro / macro-F1", "SVM", "MB", "precision 0.95 holds in"]
    bench.report("tasks", header, [_labels_row(bench, name, seeds) for name in parsed.sets])
    if parsed.speed:
        ratios = {name: stored(bench, times_fasttext, name) for name in parsed.sets}
        rows = [[name, f"{ratio:.1f}", met(ratio >= 2)] for name, ratio in ratios.items()]
        bench.report("tasks-speed", ["set", "times fastText", "at least 2"], rows)
    if parsed.tnews:
        work = functools.partial(columns, tnews=parsed.tnews)
        rows = []
        for name, count in (("agnews", 3), ("tnews", 5)):
            scores = bench.each(
                stored, [(work, name, way, x) for way in _WAYS for x in range(count)]
            )
            means = 100 * np.reshape(scores, (len(_WAYS), -1)).mean(1)
            rows.append([name, *(f"{x:.1f}" for x in means), met(means.argmax() == len(means) - 1)])
        bench.report("columns", ["set", *_WAYS, "fields are best"], rows)


if __name__ == "__main__":
    main()
