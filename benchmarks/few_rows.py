"""Learning from few rows: accuracy, precision targets, and the first rows to label."""

import functools
from typing import Any

import numpy as np

from benchmarks import accuracy
from benchmarks.harness import NINE, Bench, arguments, bench_from, on_all_rows, sample
from textcnn.base.progress import ignore
from textcnn.curation.first_batch import first_batch
from textcnn.errors import SettingsError
from textcnn.labels.policy import Targets
from textcnn.workflows.thresholds import set_thresholds

_WITH_WORDS = ("thucnews", "kuake_qic", "shopping")
_PARTS = ("10x", "30x", "20x", "precision", "first")


def precision(bench: Bench, name: str, seed: int) -> dict[str, Any]:
    """Empty if `policy` refuses the target."""
    classifier = bench.train(sample(bench.rows(name), 500, seed), seed=seed)
    try:
        strict = set_thresholds(classifier, Targets(0.9), None, ignore).classifier
    except SettingsError:
        return {}
    return vars(on_all_rows(strict, bench.rows(name, "test")).automation)


def first(bench: Bench, name: str, seed: int) -> dict[str, float]:
    rows = bench.rows(name)
    test = bench.rows(name, "test")
    chosen = rows.take(np.sort([x.position for x in first_batch(rows.texts, 100, seed)]))
    ways = {"chosen": chosen, "random": sample(rows, 100, seed)}
    return {way: on_all_rows(bench.train(x, seed=seed), test).macro_f1 for way, x in ways.items()}


def stored(bench: Bench, work: Any, name: str, seed: int) -> Any:
    return bench.once(
        f"few/{work.__name__}-{name}-{seed}", functools.partial(work, bench, name, seed)
    )


def _against_svm(bench: Bench, system: str, count: str, sets: list[str], samples: int) -> None:
    tasks = [
        (f"{x}@{count}", name, seed)
        for x in (system, "svm")
        for name in sets
        for seed in range(samples)
    ]
    ours, theirs = 100 * np.reshape(
        [x["macro_f1"] for x in bench.each(accuracy.measure, tasks)], (2, len(sets), -1)
    ).mean(2)
    lines = {system: ours, "SVM": theirs, "difference": ours - theirs}
    rows = ([name, *(f"{x:.1f}" for x in (*line, line.mean()))] for name, line in lines.items())
    bench.report(f"few-{count}", [f"{count[:-1]} rows a class", *sets, "mean"], rows)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="+", default=_PARTS, choices=_PARTS)
    parser.add_argument("--sets", nargs="+", default=[*NINE, "csldcp-7"])
    parser.add_argument("--samples", type=int, default=5)
    parsed = parser.parse_args()
    bench = bench_from(parsed)
    whole_sets = [name for name in parsed.sets if name in NINE]
    for count in (x for x in ("10x", "30x") if x in parsed.parts):
        _against_svm(bench, "default", count, parsed.sets, parsed.samples)
    if "20x" in parsed.parts:
        _against_svm(bench, "pretrained", "20x", list(_WITH_WORDS), 3)
    if "precision" in parsed.parts:
        rows = []
        for name in whole_sets:
            runs = list(filter(None, bench.each(stored, [(precision, name, x) for x in range(10)])))
            share = f"{np.mean([run['share'] for run in runs]):.0%}" if runs else ""
            rows.append(
                [name, len(runs), sum((run["precision"] or 1) >= 0.9 for run in runs), share]
            )
        bench.report("few-precision", ["set", "promised, of 10", "held", "accepted"], rows)
    if "first" in parsed.parts:
        runs = bench.each(stored, [(first, name, x) for name in whole_sets for x in range(3)])
        means = {way: 100 * np.reshape([x[way] for x in runs], (-1, 3)).mean(1) for way in runs[0]}
        rows = [[way, *(f"{x:.1f}" for x in (*line, line.mean()))] for way, line in means.items()]
        bench.report("few-first", ["100 rows", *whole_sets, "mean"], rows)


if __name__ == "__main__":
    main()
