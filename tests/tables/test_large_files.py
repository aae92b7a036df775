import csv
import datetime
import decimal
import io
import json
import random

import pyarrow as pa
import pyarrow.parquet
import pytest

from textcnn.data.arrow import plain_csv
from textcnn.data.reader import open_table
from textcnn.data.source import Source
from textcnn.workflows import scoring

CELLS = [
    "快递没到",
    "杯子 开裂",
    "a,b",
    'say "退钱"',
    "两\n行",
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


def cells_of(path):
    """Our numbers may be spelled in two ways. The user's cells may not."""
    header, *rows = csv.reader(io.StringIO(path.read_text("utf-8-sig")))
    are_numbers = [name.startswith(("confidence", "oov_rate", "p_")) for name in header]
    pairs = (zip(row, are_numbers, strict=True) for row in rows)
    return [
        header,
        *([float(x) if x and is_number else x for x, is_number in row] for row in pairs),
    ]


@pytest.mark.parametrize("seed", range(40))
def test_arrow_gives_what_the_row_reader_gives(cli, model_path, tmp_path, monkeypatch, seed):
    (tmp_path / "in.csv").write_bytes(random_file(seed))
    monkeypatch.setattr(plain_csv, "_BLOCK_CHARACTERS", 300)
    line = "predict", model_path, "--file", "in.csv", "--json", "-o", "out.csv"
    by_rows = cli(*line)
    expected = by_rows.status or cells_of(tmp_path / "out.csv")
    monkeypatch.setattr(scoring, "_WORTH_ARROW_BYTES", 0)
    by_arrow = cli(*line)
    assert (by_arrow.status or cells_of(tmp_path / "out.csv")) == expected
    assert by_arrow.out == by_rows.out


@pytest.mark.parametrize("start", ["", "标题\n"])
def test_an_ordinary_file_is_read_by_arrow_to_its_end(tmp_path, start):
    rows = "".join(f'{at},"快递,\n{at}"\n' for at in range(90_000))
    (path := tmp_path / "in.csv").write_text(f"{start}id,text\n{rows}\n", "utf-8-sig")
    with open_table(Source(path), need_label=False) as opened:
        sizes = list(map(len, plain_csv.plain_csv_batches(opened, ["0", "1"])))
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
