"""The commands, from start to exit."""

import subprocess
import sys
from collections.abc import Iterator

import pyarrow
import pyarrow.csv

from benchmarks.harness import fastest, sample
from benchmarks.interfaces.case import Case, Timing
from textcnn.data.output.new_table import write_table

# What a user would write in place of `predict --file`
_WITH_PYARROW = """
import sys, numpy, pyarrow, pyarrow.csv, pyarrow.parquet, textcnn
model, table = textcnn.Classifier.load(sys.argv[1]), pyarrow.csv.read_csv(sys.argv[2])
shares = model.predict_proba(table["text"].to_pylist()).round(6)
added = {
    "predicted_label": pyarrow.array(model.labels).take(shares.argmax(1)),
    "confidence": shares.max(1),
    "decision": pyarrow.repeat("accept", len(table)),
    "reason": pyarrow.nulls(len(table), "string"),
    "oov_rate": numpy.zeros(len(table)),
    **{f"p_{name}": shares[:, at] for at, name in enumerate(model.labels)},
}
table = pyarrow.table({**{name: table[name] for name in table.column_names}, **added})
(pyarrow.csv.write_csv if "csv" in sys.argv[3] else pyarrow.parquet.write_table)(table, sys.argv[3])
"""
_COMMANDS = {
    "audit": "audit rows.csv",
    "train": "train rows.csv -o new.textcnn",
    "evaluate": "evaluate old.textcnn rows.csv",
    "policy": "policy old.textcnn --data rows.csv --threshold {first}=0.9 -o strict.textcnn",
    "compare": "compare old.textcnn old.textcnn rows.csv",
    "drift": "drift old.textcnn rows.csv",
    "review": "review old.textcnn rows.csv -o review.xlsx",
    "merge": "merge rows.csv rows.csv -o merged.csv",
    "predict, to Excel": "predict old.textcnn --file rows.csv -o out.xlsx",
    "predict, to JSON Lines": "predict old.textcnn --file rows.csv -o out.jsonl",
}
_WITHOUT_ROWS = {
    "predict": "predict old.textcnn a",
    "explain": "explain old.textcnn a",
    "info": "info old.textcnn",
}
_FIRST_ANSWER = "import textcnn; textcnn.Classifier.load('old.textcnn').predict(['a'])"


def _microseconds(
    case: Case, lines: dict[str, list[object]], count: int, rounds: int
) -> dict[str, float]:
    def run(line: list[object]) -> None:
        done = subprocess.run([sys.executable, *line], cwd=case.folder, capture_output=True)
        assert done.returncode in (0, 3), done.stderr.decode()  # 3 is a verdict

    works = {name: lambda line=line: run(line) for name, line in lines.items()}
    return {name: 1e6 * seconds / count for name, seconds in fastest(works, rounds).items()}


def _ours(line: str) -> list[object]:
    return ["-m", "textcnn_cli", *line.split()]


def files(case: Case) -> Iterator[Timing]:
    case.model.save(case.folder / "old.textcnn")
    for count in (1_000, 500_000):
        table = pyarrow.table({"id": range(count), "text": case.texts(count)})
        pyarrow.csv.write_csv(table, case.folder / "texts.csv")
        for form in ("csv", "parquet"):
            lines = {
                "ours": _ours(f"predict old.textcnn --file texts.csv -o out.{form}"),
                "script": ["-c", _WITH_PYARROW, "old.textcnn", "texts.csv", f"theirs.{form}"],
            }
            us = _microseconds(case, lines, count, 3)
            name = f"predict --file, {count:,} rows to {form}"
            yield Timing(
                name, us["ours"], "a pyarrow script", us["script"], 1.5 if count > 1_000 else None
            )


def others(case: Case) -> Iterator[Timing]:
    case.model.save(case.folder / "old.textcnn")
    lines = {name: _ours(line) for name, line in _WITHOUT_ROWS.items()}
    us = _microseconds(case, lines | {"floor": ["-c", _FIRST_ANSWER]}, 1, 3)
    yield from (Timing(name, us[name], "a first answer in Python", us["floor"]) for name in lines)
    for count in (300, len(case.test)):
        rows = sample(case.test, count, 0)
        write_table(
            case.folder / "rows.csv", ["text", "label"], zip(rows.texts, rows.labels, strict=True)
        )
        lines = {name: _ours(x.format(first=case.model.labels[0])) for name, x in _COMMANDS.items()}
        floor = ["-c", _WITH_PYARROW, "old.textcnn", "rows.csv", "theirs.csv"]
        us = _microseconds(case, lines | {"floor": floor}, count, 1)
        for name in lines:
            yield Timing(f"{name}, {count:,} rows", us[name], "a pyarrow script", us["floor"])
