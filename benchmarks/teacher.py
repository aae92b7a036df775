"""A teacher beside all the labels of thucnews, with the demo's titles as unlabelled rows."""

import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.harness import Bench, arguments, bench_from, met, on_all_rows
from textcnn.base.files import write_text
from textcnn.data.dataset import read_dataset
from textcnn.data.source import Source
from textcnn.text.likeness import exact_groups
from textcnn.text.tokenizer import default_tokenizer
from textcnn.workflows.demo import fetch_demo


def measure(bench: Bench) -> dict[str, Any]:
    test = bench.rows("thucnews", "test")
    scan = default_tokenizer().scan
    with tempfile.TemporaryDirectory() as folder:
        fetch_demo(path := Path(folder, "titles.txt"))
        titles = read_dataset(Source(path)).texts
        tested = set(exact_groups(scan(test.texts)))
        kept = [
            t
            for t, key in zip(titles, exact_groups(scan(titles)), strict=True)
            if key not in tested
        ]
        write_text(path, "\n".join(kept))
        start = time.perf_counter()
        helped = {
            "teacher": "auto",
            "pretrained": "auto",
            "unlabelled": str(path),
        }
        student = bench.train(bench.rows("thucnews"), **helped)
    student.save(bench.model_path("teacher", "thucnews", 0))
    return {
        "macro_f1": on_all_rows(student, test).macro_f1,
        "teacher_validation_macro_f1": student.file.record.provenance.outcome.teacher_macro_f1,
        "unlabelled": len(kept),
        "seconds": time.perf_counter() - start,
    }


def main() -> None:
    bench = bench_from(arguments(__doc__).parse_args())
    score = 100 * bench.once("teacher", lambda: measure(bench))["macro_f1"]
    bench.report(
        "teacher", ["macro-F1", "target", ""], [[f"{score:.2f}", "90.6", met(score >= 90.6)]]
    )


if __name__ == "__main__":
    main()
