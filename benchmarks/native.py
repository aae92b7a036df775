"""The core beside fastText: speed, threads, start-up, memory, bindings and bandwidth."""

import ctypes
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import accuracy, peers
from benchmarks.harness import (
    Bench,
    arguments,
    bench_from,
    best_seconds,
    class_numbers,
    fastest,
    sample,
)
from benchmarks.serving import started_server
from benchmarks.speed import peak_mb
from core import build
from textcnn import Classifier
from textcnn.base.native import call
from textcnn.inference.engine import Engine
from textcnn.inference.input_ids import input_ids

_PROGRAMS = Path(__file__).with_name("programs")
_FIRST_ANSWER = {
    "ours": "import sys, textcnn; textcnn.Classifier.load(sys.argv[1]).predict(sys.argv[2:])",
    "fasttext": "import sys, fasttext; fasttext.load_model(sys.argv[1]).predict(sys.argv[2:])",
}
_NO_OP_MODEL = """
import types, textcnn
from textcnn.inference.answers import AnswerNames
engine = types.SimpleNamespace(names=AnswerNames(("a",), (), (), ("",), False))
nothing = types.SimpleNamespace(version="0", labels=["a"], fields=[], engine=engine)
textcnn.Classifier.load = lambda path: nothing
"""
_MARGIN = 15  # of the widest filter that settings allow


def _speed(
    model: Classifier, with_words: Classifier, fasttext: Any, texts: list[str]
) -> dict[str, float]:
    def rival(some: list[str]) -> Any:
        return fasttext.predict(list(map(peers.fasttext_line, some)))

    many = texts * 20
    halves = many[::2], many[1::2]
    with ThreadPoolExecutor(2) as pool:
        seconds = fastest(
            {
                "single": lambda: [model.predict_proba([text]) for text in texts],
                "their single": lambda: [rival([text]) for text in texts],
                "batch": lambda: [model.predict_proba(texts) for _ in range(3)],
                "words": lambda: [with_words.predict_proba(texts) for _ in range(3)],
                "their batch": lambda: [rival(texts) for _ in range(3)],
                "explain": lambda: [model.explain(text) for text in texts[:500]],
                "one": lambda: pool.submit(model.predict_proba, many).result(),
                "two": lambda: list(pool.map(model.predict_proba, halves)),
            },
            12,
        )
    return {
        "one text, µs": 1e6 * seconds["single"] / len(texts),
        "one text, times as fast as fastText": seconds["their single"] / seconds["single"],
        "batch, µs a text": 1e6 * seconds["batch"] / len(texts) / 3,
        "batch, times as fast as fastText": seconds["their batch"] / seconds["batch"],
        "with word vectors, times as fast": seconds["their batch"] / seconds["words"],
        "two threads, times one": seconds["one"] / seconds["two"],
        "an explanation, µs": 1e6 * seconds["explain"] / 500,
    }


def _start(paths: dict[str, Path], text: str) -> dict[str, float]:
    lines = {x: [sys.executable, "-c", _FIRST_ANSWER[x], str(paths[x]), text] for x in paths}
    seconds = fastest(
        {x: lambda line=line: subprocess.run(line, check=True) for x, line in lines.items()}, 12
    )
    return {
        "first answer, ms": 1e3 * seconds["ours"],
        "fastText's first answer, ms": 1e3 * seconds["fasttext"],
        "peak memory, MB": peak_mb(lines["ours"]),
        "fastText's peak memory, MB": peak_mb(lines["fasttext"]),
    }


def _server_start(path: Path) -> dict[str, float]:
    def seconds(patch: str) -> float:
        start = time.perf_counter()
        with started_server(path, "kserve", patch):
            return time.perf_counter() - start

    ours, no_op = np.min([[seconds(""), seconds(_NO_OP_MODEL)] for _ in range(3)], axis=0)
    return {"server's start, times a no-op model's": ours / no_op}


def bindings(path: Path, texts: list[str], folder: Path) -> dict[str, float]:
    (listed := folder / "texts").write_text("\n".join(texts), "utf-8")
    jar = build.build_java(folder / "textcnn.jar")
    model = Classifier.load(path)
    commands = {
        "Java": ["java", "-cp", jar, _PROGRAMS / "Batch.java"],
        "WASM": ["node", _PROGRAMS / "batch.mjs"],
    }
    return {
        f"{name}, times Python's batch time": float(subprocess.check_output([*line, path, listed]))
        / best_seconds(lambda: model.predict_proba(texts), 60)
        for name, line in commands.items()
    }


def _bandwidth(model: Classifier, texts: list[str], folder: Path) -> dict[str, float]:
    options = "-shared", "-fPIC", "-march=native", _PROGRAMS / "bandwidth.c"
    library = ctypes.CDLL(str(build.compile_core(folder / "bandwidth.so", *options)))
    engine = Engine(model.to_bytes())
    ids = input_ids(model.sections, texts)["token_ids"]
    padded = np.concatenate([np.pad(x, (_MARGIN, 0)) for x in (*ids, ids[0][:0])]).astype(np.int32)
    lengths = np.array(list(map(len, ids)), np.int32)
    pooled = np.empty(1 << 16, np.int16)

    def pool() -> int:
        return call(library.pool_texts, engine.model, padded, lengths, len(ids), _MARGIN, pooled)

    def read(size: int) -> float:
        values = np.ones(size // 8, np.uint64)
        passes = max(2**28 // size, 1)
        seconds = best_seconds(lambda: call(library.read_through, values, len(values), passes))
        return size * passes / seconds / 1e9

    sizes = {"L2": 2**18, "L3": 2**23, "memory": 2**29}
    return {"the pooling kernel, GB/s": pool() * lengths.sum() / best_seconds(pool, 20) / 1e9} | {
        f"reading {level} in order, GB/s": read(size) for level, size in sizes.items()
    }


def measure(bench: Bench, name: str) -> dict[str, float]:
    rows = bench.rows(name)
    model = bench.default_model(name)
    accuracy.measure(bench, "pretrained", name, 0)
    with_words = Classifier.load(bench.model_path("pretrained", name, 0))
    texts = [" ".join(x.split()) for x in sample(bench.rows(name, "test"), 3_000, 0).texts]
    fasttext = peers.fit_fasttext(
        rows.texts, class_numbers(rows.labels, rows.classes), 0, tune=False
    )
    with tempfile.TemporaryDirectory() as temporary:
        paths = {"ours": bench.model_path("default", name, 0), "fasttext": Path(temporary, "rival")}
        fasttext.save_model(str(paths["fasttext"]))
        return (
            _speed(model, with_words, fasttext, texts)
            | _start(paths, peers.fasttext_line(texts[0]))
            | _server_start(paths["ours"])
            | bindings(paths["ours"], texts, Path(temporary))
            | _bandwidth(model, texts, Path(temporary))
        )


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--sets", nargs="+", default=["thucnews", "banking77"])
    parsed = parser.parse_args()
    bench = bench_from(parsed)
    runs = [bench.once(f"native/{x}", lambda x=x: measure(bench, x)) for x in parsed.sets]
    rows = ([key, *(f"{run[key]:.3g}" for run in runs)] for key in runs[0])
    bench.report("native", ["measure", *parsed.sets], rows)


if __name__ == "__main__":
    main()
