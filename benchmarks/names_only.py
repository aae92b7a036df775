"""Whether a model that learnt from class names alone is as sure as it is right."""

import dataclasses
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.few_labels import IN_CHINESE
from benchmarks.harness import NINE, Bench, arguments, bench_from, sample
from textcnn.data.output.new_table import write_table

_SETS = (*(name for name in NINE if name != "hotel"), "clinc")
# For the classes whose names are codes, or are not in the texts' language
_DESCRIPTIONS = IN_CHINESE | {
    "angry": "愤怒", "fear": "害怕", "happy": "开心", "neutral": "中性", "sad": "难过",
    "surprise": "惊讶", "ABBR": "abbreviation", "DESC": "definition or explanation",
    "ENTY": "entity", "HUM": "person", "LOC": "location", "NUM": "number", "neg": "a bad film",
    "pos": "a good film",
}  # fmt: skip


def accuracy_and_confidence(bench: Bench, name: str) -> tuple[float, float]:
    pool, test = sample(bench.rows(name), 2_000, 0), bench.rows(name, "test")
    with tempfile.TemporaryDirectory() as folder:
        described = [(label, _DESCRIPTIONS.get(label, "")) for label in test.classes]
        write_table(path := Path(folder, "classes.csv"), ["label", "description"], described)
        unlabelled = dataclasses.replace(pool.take(np.arange(0)), pool=pool.texts)
        answers = bench.train(unlabelled, teacher="auto", classes=str(path)).predict(test.texts)
    right = [answer.label == label for answer, label in zip(answers, test.labels, strict=True)]
    return float(np.mean(right)), float(np.mean([answer.confidence or 0 for answer in answers]))


def main() -> None:
    bench = bench_from(arguments(__doc__).parse_args())
    figures = bench.each(accuracy_and_confidence, [(name,) for name in _SETS])
    figures.append(np.mean(figures, axis=0))
    rows = (
        [title, *(f"{share:.0%}" for share in shares)]
        for title, shares in zip(("accuracy", "confidence"), np.transpose(figures), strict=True)
    )
    bench.report("names-only", ["", *_SETS, "mean"], rows)


if __name__ == "__main__":
    main()
