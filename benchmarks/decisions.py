"""Precision targets, out-of-scope texts, suspect labels, choosing rows to review, and the gate."""

import functools
from typing import Any

import numpy as np

from benchmarks.harness import Bench, arguments, bench_from, met, on_all_rows, sample
from textcnn.base.progress import ignore
from textcnn.curation.candidates import Candidate
from textcnn.curation.selection import select
from textcnn.curation.suspects import rank_suspects
from textcnn.data.dataset import Dataset
from textcnn.data.reader import open_table
from textcnn.data.source import Source
from textcnn.evaluation.compare import compare
from textcnn.inference.classifier import Classifier
from textcnn.labels.policy import Targets
from textcnn.settings import GateSettings
from textcnn.workflows.thresholds import set_thresholds

_SETS = ("thucnews", "waimai", "banking77")


def _with_targets(classifier: Classifier, **targets: Any) -> Classifier:
    return set_thresholds(classifier, Targets(**targets), None, ignore).classifier


def precision(bench: Bench, name: str, seed: int) -> dict[str, float]:
    result = on_all_rows(
        _with_targets(bench.default_model(name, seed), precision=0.95), bench.rows(name, "test")
    )
    ranked = result.right[np.argsort(-result.confidence, kind="stable")]
    hindsight = np.flatnonzero(np.cumsum(ranked) >= 0.95 * np.arange(1, len(ranked) + 1))[-1] + 1
    accepted = result.accepted
    return {"precision": result.right[accepted].mean(), "of_hindsight": accepted.sum() / hindsight}


def out_of_scope(bench: Bench) -> dict[str, float]:
    classifier = bench.default_model("clinc")
    with open_table(Source(bench.data / "clinc/out_of_scope.csv"), need_label=False) as opened:
        strangers = [opened.text_of(row) for row in opened.table.rows]
    ordinary = bench.rows("clinc", "test").texts
    shipped = _with_targets(classifier, keep_in_scope=0.95)
    floor = np.quantile(classifier.engine.scores(ordinary).familiarity, 0.05)
    return {
        "caught_keeping_95": np.mean(classifier.engine.scores(strangers).familiarity < floor),
        "policy_keeps": np.mean([p.decision == "accept" for p in shipped.predict(ordinary)]),
        "policy_catches": np.mean([p.decision == "review" for p in shipped.predict(strangers)]),
    }


def suspects(bench: Bench) -> float:
    """The share of flipped labels that rank in the top 5%, with 5% flipped."""
    rows = bench.rows("thucnews")
    random = np.random.default_rng(0)
    flipped = random.permutation(len(rows))[: len(rows) // 20]
    labels = list(rows.labels)
    classes = rows.classes
    for at in flipped:
        labels[at] = str(random.choice([name for name in classes if name != labels[at]]))
    top = rank_suspects(Dataset.of(rows.texts, labels))[: len(flipped)]
    return float(np.isin([suspect.row - 1 for suspect in top], flipped).mean())


def review(bench: Bench, name: str, seed: int) -> dict[str, float]:
    rows = bench.rows(name)
    test = bench.rows(name, "test")
    order = np.random.default_rng(seed).permutation(len(rows))
    start = order[:1_000]
    pool = order[1_000:]
    first = bench.train(rows.take(start), seed=seed)
    picks = select(first, (Candidate(rows.texts[at]) for at in pool), 500, 0, seed)
    place = {rows.texts[at]: at for at in pool}
    base = on_all_rows(first, test).macro_f1
    return {
        way: on_all_rows(bench.train(rows.take(np.append(start, added)), seed=seed), test).macro_f1
        - base
        for way, added in (("chosen", [place[pick.text] for pick in picks]), ("random", pool[:500]))
    }


def gate(bench: Bench) -> dict[str, str]:
    rows = bench.rows("thucnews")
    test = bench.rows("thucnews", "test")
    full = bench.default_model("thucnews")
    shuffled = Dataset.of(rows.texts, np.random.default_rng(0).permutation(rows.labels).tolist())
    tenth = bench.train(sample(rows, len(rows) // 10, 0))
    noise = bench.train(shuffled)
    pairs = {
        "all rows over a tenth": (tenth, full), "a tenth over all rows": (full, tenth),
        "itself": (full, full), "shuffled labels, as a first model": (None, noise),
        "all rows, as a first model": (None, full),
    }  # fmt: skip
    return {name: compare(*pair, test, GateSettings()).verdict for name, pair in pairs.items()}


def stored(bench: Bench, name: str, *task: Any) -> Any:
    work = {work.__name__: work for work in (precision, out_of_scope, suspects, review, gate)}[name]
    return bench.once(
        "decisions/" + "-".join(map(str, (name, *task))), functools.partial(work, bench, *task)
    )


def main() -> None:
    bench = bench_from(arguments(__doc__).parse_args())
    tasks = [("out_of_scope",), ("suspects",), ("gate",)]
    tasks += [("review", name, seed) for seed in range(3) for name in _SETS]
    bench.each(stored, tasks + [("precision", name, seed) for seed in range(10) for name in _SETS])
    rows = []
    for name in _SETS:
        runs = [stored(bench, "precision", name, seed) for seed in range(10)]
        reached = sum(run["precision"] >= 0.95 for run in runs)
        share = min(run["of_hindsight"] for run in runs)
        rows += [
            [f"{name}: seeds that reach precision 0.95", "≥ 9 of 10", reached, met(reached >= 9)],
            [
                f"{name}: accepted, as a share of hindsight's (worst seed)",
                "≥ 80%",
                f"{share:.0%}",
                met(share >= 0.8),
            ],
        ]
    scope = stored(bench, "out_of_scope")
    flipped_share = stored(bench, "suspects")
    gains = [stored(bench, "review", name, seed) for seed in range(3) for name in _SETS]
    chosen, random = (100 * np.mean([gain[way] for gain in gains]) for way in ("chosen", "random"))
    caught = scope["caught_keeping_95"]
    rows += [
        [
            "clinc: out-of-scope rows caught, keeping 95% of the others",
            "≥ 70%",
            f"{caught:.0%}",
            met(caught >= 0.7),
        ],
        [
            "clinc: kept and caught at the stored threshold",
            "",
            f"{scope['policy_keeps']:.1%}, {scope['policy_catches']:.0%}",
            "",
        ],
        [
            "thucnews: flipped labels among the top 5% of suspects",
            "≥ 60%",
            f"{flipped_share:.0%}",
            met(flipped_share >= 0.6),
        ],
        [
            "macro-F1 gained by 500 rows from `review`, and by 500 random ones",
            "more",
            f"{chosen:+.1f}, {random:+.1f}",
            met(chosen > random),
        ],
    ]
    rows += [
        [f"thucnews gate: {name}", "", verdict, ""]
        for name, verdict in stored(bench, "gate").items()
    ]
    bench.report("decisions", ["measure", "target", "result", ""], rows)


if __name__ == "__main__":
    main()
