"""Explanations in words, how faithful they are, teaching rows, and what rules cost."""

import functools
import time
from typing import Any

import jieba
import numpy as np

from benchmarks.harness import Bench, arguments, bench_from, best_seconds, sample
from textcnn.base.progress import ignore
from textcnn.curation.teaching import teaching_rows
from textcnn.data.dataset import Dataset
from textcnn.inference.classifier import Classifier
from textcnn.labels.rules import Rule

_SETS = ("thucnews", "kuake_qic", "shopping", "waimai")


def phrases(bench: Bench, name: str) -> dict[str, float]:
    classifier = bench.default_model(name)
    whole = []
    lengths = []
    drops = []
    deleted = []
    for text in sample(bench.rows(name, "test"), 1_000, 0).texts:
        why = classifier.explain(text)
        edges = {0, *(end for _, _, end in jieba.tokenize(text))}
        if why.label is None or not (top := why.top(3)):
            continue
        whole += [{span.start, span.end} <= edges for span in top]
        lengths += [len(span.text) for span in top]
        rest = classifier.predict([text[: top[0].start] + text[top[0].end :]])[0]
        drops.append(why.probability - rest.probabilities[why.label])
        deleted.append(len(top[0].text))
    return {
        "whole": np.mean(whole),
        "length": np.mean(lengths),
        "drop": np.sum(drops) / np.sum(deleted),
    }


def teachers(bench: Bench, name: str) -> dict[str, float]:
    """A trial plants three copies of a test text, each less a third, under a wrong label."""
    rows = bench.rows(name)
    test = sample(bench.rows(name, "test"), 30, 1)
    random = np.random.default_rng(0)
    wrong = [str(random.choice([x for x in rows.classes if x != label])) for label in test.labels]
    planted = [
        (text[: part * len(text) // 3] + text[(part + 1) * len(text) // 3 :], label)
        for text, label in zip(test.texts, wrong, strict=True)
        for part in range(3)
    ]
    data = Dataset.of([x for x, _ in planted] + rows.texts, [x for _, x in planted] + rows.labels)
    classifier = bench.train(data)
    found = []
    start = time.perf_counter()
    for at, (text, answer) in enumerate(
        zip(test.texts, classifier.predict(test.texts), strict=True)
    ):
        if answer.label == wrong[at]:
            listed = teaching_rows(classifier, text, wrong[at], data, 5, ignore)
            found.append(any((x.row - 1) // 3 == at for x in listed))
    return {
        "flipped": len(found),
        "found": sum(found),
        "seconds": (time.perf_counter() - start) / len(found),
    }


def rules(bench: Bench, name: str) -> dict[str, float]:
    """A thousand phrases of three to six characters from training rows, so that some match."""
    plain = bench.default_model(name)
    texts = bench.rows(name, "test").texts
    random = np.random.default_rng(0)
    cuts = (
        x[random.integers(max(len(x) - 5, 1)) :][: random.integers(3, 7)]
        for x in sample(bench.rows(name), 1_000, 0).texts
    )
    ruled = Classifier(
        plain.file.with_policy(
            plain.sections.policy, tuple(Rule(x, False, plain.labels[0], False) for x in cuts)
        )
    )
    ways = {
        "batch": lambda model: model.predict(texts),
        "one text": lambda model: [model.predict([text]) for text in texts[:2_000]],
        "probabilities": lambda model: model.predict_proba(texts),
    }
    rounds = [
        [
            [best_seconds(functools.partial(work, x), 2) for x in (plain, ruled)]
            for work in ways.values()
        ]
        for _ in range(7)
    ]
    return {
        way: after / before - 1
        for way, (before, after) in zip(ways, np.min(rounds, axis=0), strict=True)
    }


def stored(bench: Bench, work: Any, name: str) -> Any:
    return bench.once(f"explanations/{work.__name__}-{name}", functools.partial(work, bench, name))


def main() -> None:
    parser = arguments(__doc__)
    works = {work.__name__: work for work in (phrases, teachers, rules)}
    parser.add_argument("--parts", nargs="+", default=list(works), choices=list(works))
    parsed = parser.parse_args()
    bench = bench_from(parsed)
    for part in parsed.parts:
        runs = bench.each(stored, [(works[part], name) for name in _SETS])
        bench.report(
            part, ["", *_SETS], ([key, *(f"{run[key]:.3g}" for run in runs)] for key in runs[0])
        )


if __name__ == "__main__":
    main()
