import csv
import datetime
import decimal
import io
import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from textcnn.data import batches
from textcnn.data.arrow import plain_csv
from textcnn.data.formulas import needs_guard
from textcnn.data.output.csv_rows import csv_lines
from textcnn.data.reader import open_table
from textcnn.data.source import Source

CELLS = [
    "快递没到",
    "杯子 开裂",
    "a,b",
    'say "退钱"',
    "两\n行",
    "a\r\nb",
    "(空)",
    "=1+1",
    "'=2",
    "-3",
    "",
    " ",
    "007",
    "\t@x",
]
FAULTS = [
    "\n",
    ",,\n",
    "ID,Text,Note\n",
    '9,12" 屏幕开裂,x\n',
    "9,短\n",
    "\ufeff9,快递,x\n",
    "9,a,b,c\n",
    '9,"开',
]


def random_file(seed):
    chance = random.Random(seed)
    separator = chance.choice(",,;\t")
    writer = csv.writer(
        file := io.StringIO(), delimiter=separator, lineterminator=chance.choice(["\n", "\r\n"])
    )
    file.write(chance.choice(["", "", "一月的反馈\n"]))
    columns = slice(1, 2) if seed % 5 == 4 else slice(3)
    writer.writerow(["id", "text", "note"][columns])
    for number in range(120):
        writer.writerow([number, *chance.choices(CELLS, k=2)][columns])
        if seed % 2 and number > 30 and chance.random() < 0.02:
            file.write(chance.choice(FAULTS).replace(",", separator))
    return (file.getvalue() + chance.choice(["", "\n\n"])).encode(
        chance.choice(["utf-8-sig", "gb18030"])
    )


@pytest.mark.parametrize("seed", range(40))
def test_the_same_file_is_written_with_and_without_arrow(
    cli, model_path, tmp_path, monkeypatch, seed
):
    (tmp_path / "in.csv").write_bytes(random_file(seed))
    monkeypatch.setattr(plain_csv, "_BLOCK_CHARACTERS", 300)
    line = "predict", model_path, "--file", "in.csv", "--json", "-o", "out.csv"
    by_rows = cli(*line)
    expected = by_rows.status or (tmp_path / "out.csv").read_bytes()
    monkeypatch.setattr(batches, "_WORTH_ARROW_BYTES", 0)
    by_arrow = cli(*line)
    assert (by_arrow.status or (tmp_path / "out.csv").read_bytes()) == expected
    assert by_arrow.out == by_rows.out


@pytest.mark.parametrize("header", ["Labels,text,Labels", ",text,ID"])
def test_the_same_rows_give_the_same_lines_in_a_small_file_and_a_large_one(
    cli, model_path, tmp_path, header
):
    rows = '007,快递没到,a b\r\n8,"杯子,\r\n开裂",\r\n'
    written = []
    for times in 1, 40_000:
        (tmp_path / "in.csv").write_bytes(f"{header}\r\n{rows * times}".encode())
        cli("predict", model_path, "--file", "in.csv", "-o", "out.csv")
        written.append((tmp_path / "out.csv").read_bytes().decode("utf-8-sig"))
    names, _, body = written[0].partition("\r\n")
    assert names.startswith(f"{header},predicted_label,")
    assert body.startswith("007,快递没到,a b,物流,")
    assert '\r\n8,"杯子,\r\n开裂",,质量,' in body
    assert written[1] == f"{names}\r\n{body * 40_000}"


@pytest.mark.parametrize("ending", ["csv", "tsv"])
@pytest.mark.parametrize("width", [1, 3])
def test_lines_are_those_of_the_csv_module(ending, width):
    chance = random.Random(width)
    cells = [cell for cell in CELLS if not needs_guard(cell)]
    columns = [chance.choices(cells, k=200) for _ in range(width)]
    writer = csv.writer(file := io.StringIO(), delimiter=",\t"[ending == "tsv"])
    writer.writerows(zip(*columns, strict=True))
    for own in columns, [pa.array(["x", *column])[1:] for column in columns]:
        assert bytes(csv_lines(own, Path(f"a.{ending}"))).decode() == file.getvalue()


def test_probabilities_and_formulas_are_written_safely():
    shares = np.array([0, 1, 0.25, 0.000001, 0.9999996, np.nan])
    texts = ["=1+1", "\u3000＋SUM(A1)", "\xa0@a", "-3", "'=2", "\t=a,b"]
    assert bytes(csv_lines([texts, shares], Path("a.csv"))).decode().split("\r\n") == [
        "'=1+1,0.0", "'\u3000＋SUM(A1),1.0", "'\xa0@a,0.25", "-3,0.000001", "''=2,1.0",
        '"\'\t=a,b",', "",
    ]  # fmt: skip


@pytest.mark.parametrize("start", ["", "标题\n"])
def test_an_ordinary_file_is_read_by_arrow_to_its_end(tmp_path, start):
    rows = "".join(f'{at},"快递,\n{at}"\n' for at in range(90_000))
    (path := tmp_path / "in.csv").write_text(f"{start}id,text\n{rows}\n", "utf-8-sig")
    with open_table(Source(path), need_label=False) as opened:
        sizes = list(map(len, plain_csv.plain_csv_batches(opened)))
    assert len(sizes) > 1
    assert sum(sizes) == 90_000


def test_parquet_keeps_its_types(cli, model_path, tmp_path):
    table = pa.table(
        {
            "id": pa.array([2**60 + 1, None], pa.uint64()),
            "text": pa.array(["=快递", "开裂"]).dictionary_encode(),
            "at": pa.array(
                [datetime.datetime(2026, 1, 2), None], pa.timestamp("ms", "Asia/Shanghai")
            ),
            "price": [decimal.Decimal("1.10"), None],
            "tags": [["a"], []],
        }
    )
    pa.parquet.write_table(table, tmp_path / "in.parquet")
    for _ in range(2):
        done = cli("predict", model_path, "--file", "in.parquet", "-o", "out.parquet", "--json")
    scored = pa.parquet.read_table(tmp_path / "out.parquet")
    assert scored.select(range(5)).equals(pa.parquet.read_table(tmp_path / "in.parquet"))
    assert (done.json["rows"], scored["predicted_label"].to_pylist()) == (2, ["物流", "质量"])
    assert scored.schema.field("reason").type == pa.string()


def test_a_column_of_json_keeps_its_type_if_it_has_one(cli, model_path, tmp_path):
    rows = [{"text": "快递", "n": None, "x": 1, "odd": 1}] * 3_000
    rows.append({"text": "开裂", "n": 5, "x": 0.5, "odd": "a"})
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    cli("predict", model_path, "--file", "in.jsonl", "-o", "out.parquet", "--top", "0")
    schema = pa.parquet.read_schema(tmp_path / "out.parquet")
    assert list(map(str, schema.types[:4])) == ["string", "int64", "double", "string"]
    assert schema.names[-1] == "oov_rate"


def test_top_in_json(cli, model_path, tmp_path):
    (printed,) = cli("predict", model_path, "快递", "--top", "2", "--json").lines
    cli("predict", model_path, "快递", "--top", "2", "-o", "out.jsonl")
    written = json.loads((tmp_path / "out.jsonl").read_bytes())
    assert written["probabilities"] == pytest.approx(printed["probabilities"], abs=1e-6)
    assert (len(printed["probabilities"]), next(iter(written["probabilities"]))) == (2, "物流")


@pytest.mark.parametrize("names", [["id", "text", "ID"], [0, 1, 2]])
def test_pandas_gets_its_types_and_its_index_back(cli, model_path, tmp_path, names):
    columns = pd.array([2**60 + 1, None], "Int64"), ["快递", "开裂"], pd.array([True, None])
    frame = pd.DataFrame(dict(zip(names, columns, strict=True)))
    frame.set_axis(pd.Index(["a", "b"], name="key")).to_parquet(tmp_path / "in.parquet")
    cli("predict", model_path, "--file", "in.parquet", "--text", names[1], "-o", "out.parquet")
    scored = pd.read_parquet(tmp_path / "out.parquet")
    assert list(map(str, scored.dtypes[:3])) == ["Int64", "object", "boolean"]
    assert (scored.iloc[0, 0], scored["predicted_label"].to_dict()) == (
        2**60 + 1,
        {"a": "物流", "b": "质量"},
    )


FAR_DATES = {
    "day": pa.array([3_000_000, 20_000], pa.date32()),  # in the year 10183
    "end": pa.array([253_402_300_799, 0], pa.timestamp("s", "Asia/Shanghai")),
}


@pytest.mark.parametrize("ending", ["parquet", "csv", "jsonl", "xlsx"])
def test_a_date_that_python_cannot_hold_stops_nothing(cli, model_path, tmp_path, ending):
    table = pa.table({"text": ["快递", "开裂"], **FAR_DATES})
    pa.parquet.write_table(table, tmp_path / "in.parquet")
    done = cli("predict", model_path, "--file", "in.parquet", "-o", f"out.{ending}", "--json")
    assert done.json["rows"] == 2
    with open_table(Source(tmp_path / f"out.{ending}"), need_label=False) as opened:
        assert [str(row.cells[1]) for row in opened.table.rows] == ["10183-09-21", "2024-10-04"]
    if ending == "parquet":
        assert pa.parquet.read_table(tmp_path / "out.parquet")["day"] == table["day"]


def test_parquet_gives_the_same_csv_with_and_without_arrow(cli, model_path, tmp_path, monkeypatch):
    texts = pa.array(["=快递", None, " ", "(空)", "开,裂"], pa.large_string())
    others = {"n": [1, None, None, -2, 3], "x": [0.5, None, float("nan"), 1.0, 2.5]}
    table = pa.table(
        {"text": texts, **others, "day": pa.array([0, None, None, 1, 3_000_000], "date32")}
    )
    pa.parquet.write_table(table, tmp_path / "in.parquet")
    cli("predict", model_path, "--file", "in.parquet", "-o", "rows.csv")
    monkeypatch.setattr(batches, "_WORTH_ARROW_BYTES", 0)
    cli("predict", model_path, "--file", "in.parquet", "-o", "arrow.csv")
    assert (tmp_path / "arrow.csv").read_bytes() == (tmp_path / "rows.csv").read_bytes()
