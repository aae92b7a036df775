"""Learning from ten labels a class or from none. The rest of the training file is the pool."""

import dataclasses
import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import (
    NINE,
    Bench,
    arguments,
    bench_from,
    best_seconds,
    macro_f1,
    met,
    on_all_rows,
    sample_of_each,
)
from textcnn.base.files import write_json
from textcnn.data.dataset import Dataset
from textcnn.data.output.new_table import write_table
from textcnn.evaluation.baseline import baseline_answers
from textcnn.text.tokenizer import default_tokenizer
from textcnn.training.teaching.encoder import encoders_for

# The set, the labels a class, and the macro-F1 to reach
TARGETS = {
    ("thucnews", 10): 85,
    ("waimai", 10): 86,
    ("banking77", 8): 85.5,
    ("thucnews", 0): 80,
    ("banking77", 0): 72,
}
# thucnews has English class names. A user would name them in the texts' language.
IN_CHINESE = {
    "finance": "财经", "realty": "房产", "stocks": "股票", "education": "教育", "science": "科技",
    "society": "社会", "politics": "时政", "sports": "体育", "game": "游戏",
    "entertainment": "娱乐",
}  # fmt: skip


def _rows(bench: Bench, name: str, each: int, seed: int) -> tuple[Dataset, Dataset]:
    everything = bench.rows(name)
    few = dataclasses.replace(sample_of_each(everything, each, seed), pool=everything.texts)
    return few, bench.rows(name, "test")


def _score(test: Dataset, answers: Any) -> float:
    return 100 * macro_f1(test.label_space.numbers(test.labels), answers)


def student(bench: Bench, name: str, each: int, seed: int) -> Any:
    def measure() -> dict[str, float]:
        few, test = _rows(bench, name, each, seed)
        start = time.perf_counter()
        with tempfile.TemporaryDirectory() as folder:
            described = [(x, IN_CHINESE.get(x, "")) for x in test.classes]
            write_table(path := Path(folder, "classes.csv"), ["label", "description"], described)
            model = bench.train(few, seed=seed, teacher="auto", classes=None if each else str(path))
        result = {
            "seconds": time.perf_counter() - start,
            "macro_f1": 100 * on_all_rows(model, test).macro_f1,
            "bytes": len(model.file.content),
            "us": 1e6 * best_seconds(lambda: model.predict(test.texts)) / len(test),
        }
        if each:
            result["svm"] = _score(test, baseline_answers(few, test.label_space, test.texts))
            result["alone"] = 100 * on_all_rows(bench.train(few, seed=seed), test).macro_f1
        return result

    return bench.once(f"few-labels/{name}-{each}-{seed}", measure)


def peer(bench: Bench, python: Path, which: str, name: str, each: int) -> Any:
    def measure() -> dict[str, float]:
        few, test = _rows(bench, name, each, 0)
        encoder = next(iter(encoders_for(None, default_tokenizer().scan(few.pool))))
        job = {"peer": which, "encoder": encoder, "texts": few.texts, "labels": few.labels}
        with tempfile.TemporaryDirectory() as folder:
            write_json(asked := Path(folder, "job.json"), job | {"asked": test.texts})
            script = Path(__file__).with_name("few_label_peers.py").resolve()
            line = [python.absolute(), "-P", script, asked, "done.json"]
            subprocess.run(line, cwd=folder, check=True)
            result = json.loads(Path(folder, "done.json").read_bytes())
        answers = test.label_space.numbers(result.pop("answers"))
        return {"macro_f1": _score(test, answers), **result}

    return bench.once(f"few-labels/{which}-{name}", measure)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--samples", type=int, default=5)
    parser.add_argument("--peers", type=Path, help="a Python that has setfit and model2vec")
    parsed = parser.parse_args()
    bench = bench_from(parsed)

    def mean(name: str, each: int) -> dict[str, float]:
        samples = range(parsed.samples if each else 1)
        runs = bench.each(student, [(name, each, seed) for seed in samples])
        return {key: float(np.mean([run[key] for run in runs])) for key in runs[0]}

    scores = {case: mean(*case)["macro_f1"] for case in TARGETS}
    table = [
        [*case, f"{scores[case]:.1f}", x, met(scores[case] >= x)] for case, x in TARGETS.items()
    ]
    bench.report("few-labels", ["set", "labels a class", "macro-F1", "target", ""], table)

    nine = {name: mean(name, 10) for name in NINE}
    columns = ("svm", "alone", "macro_f1")
    nine["mean"] = {key: float(np.mean([x[key] for x in nine.values()])) for key in columns}
    table = [[name, *(f"{x[key]:.1f}" for key in columns)] for name, x in nine.items()]
    gain = nine["mean"]["macro_f1"] - nine["mean"]["svm"]
    table.append(["over the SVM", "", f"{gain:+.1f}", f"target +15: {met(gain >= 15)}"])
    bench.report("few-labels-nine", ["set", "SVM", "no teacher", "teacher"], table)

    table = []
    for name, each in (case for case in TARGETS if case[1] and parsed.peers):
        runs = {"textcnn": student(bench, name, each, 0)}
        runs |= {x: peer(bench, parsed.peers, x, name, each) for x in ("model2vec", "setfit")}
        table += [
            [name, system, f"{x['macro_f1']:.1f}", f"{x['bytes'] / 1e6:.1f}", f"{x['us']:,.0f}"]
            for system, x in runs.items()
        ]
    bench.report("few-labels-peers", ["set", "system", "macro-F1", "MB", "µs a text"], table)


if __name__ == "__main__":
    main()
