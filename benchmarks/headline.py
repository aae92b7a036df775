"""The README's table: the call that it shows, beside fastText at full size and quantised."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import peers
from benchmarks.harness import (
    NINE,
    Bench,
    arguments,
    bench_from,
    class_numbers,
    fastest,
    macro_f1,
    sample,
)
from textcnn.evaluation.baseline import fit_baseline

_KEPT_FEATURES = 40_000


def measure(bench: Bench, name: str) -> dict[str, Any]:
    import fasttext

    rows = bench.rows(name)
    test = bench.rows(name, "test")
    model = bench.default_model(name)
    labels, truth = (class_numbers(x.labels, rows.classes) for x in (rows, test))
    svm = fit_baseline(rows.texts, labels)
    full = peers.fit_fasttext(rows.texts, labels, 0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model")
        lines = Path(folder, "rows")
        pairs = zip(labels, map(peers.fasttext_line, rows.texts), strict=True)
        lines.write_text("".join(f"__label__{label} {line}\n" for label, line in pairs), "utf-8")
        full.save_model(str(path))
        small = fasttext.load_model(str(path))
        options = {"epoch": full.epoch, "lr": full.lr, "verbose": 0, "qnorm": True}
        small.quantize(str(lines), cutoff=_KEPT_FEATURES, retrain=True, thread=11, **options)
        small.save_model(str(path))
        size = path.stat().st_size
    texts = sample(test, 500, 0).texts
    calls = {
        "textcnn": lambda text: model.predict([text])[0].label,
        "SVM": lambda text: svm.predict([text]),
        "fastText": lambda text: full.predict([peers.fasttext_line(text)]),
        "quantised": lambda text: small.predict([peers.fasttext_line(text)]),
    }
    seconds = fastest({x: lambda call=call: list(map(call, texts)) for x, call in calls.items()}, 5)
    return {
        "us": {system: 1e6 * spent / len(texts) for system, spent in seconds.items()},
        "macro_f1": 100 * macro_f1(truth, peers.fasttext_answers(small, test.texts)),
        "MB": size / 1e6,
    }


def main() -> None:
    bench = bench_from(arguments(__doc__).parse_args())
    runs = [bench.once(f"headline/{x}", lambda x=x: measure(bench, x)) for x in NINE]
    table = [
        [
            f"{system}, µs for one text",
            f"{np.exp(np.log([x['us'][system] for x in runs]).mean()):.1f}",
        ]
        for system in runs[0]["us"]
    ]
    table += [
        [f"quantised, {key}", f"{np.mean([x[key] for x in runs]):.1f}"]
        for key in ("macro_f1", "MB")
    ]
    bench.report("headline", ["figure", "mean of the nine"], table)


if __name__ == "__main__":
    main()
