"""The plan of a file: it is shown, each part can be overridden, and an unclear part is asked."""

import io
import json
import shlex
import zipfile

import pandas
import pyarrow
import pyarrow.parquet
import pytest

import textcnn
from tests.data.samples import ROWS, delimited, json_lines, pairs, saved, workbook
from textcnn.data.dataset import read_dataset
from textcnn.data.source import Source
from textcnn.errors import DataError

CLASSES = ["物流", "质量"]


@pytest.mark.parametrize(
    "content",
    [
        ("三月\n" + delimited([("编号", "内容", "分类"), *((1, *x) for x in ROWS)], "\t")).encode(
            "gbk"
        ),
        delimited(ROWS).encode(),
        delimited([("text", "tags"), *ROWS, ("又慢又破", "物流|质量")], ";").encode("utf-16"),
        saved(workbook(说明=[["三月"]], 明细=[["内容", "分类"], *ROWS])),
        json.dumps({"data": ROWS}).encode(),
        saved(workbook(物流=[["text"], ["没到"]], 质量=[["text"], ["裂了"]])),
    ],
    ids=range(6),
)
def test_the_plan_that_audit_prints_gives_the_same_rows_when_it_is_typed(cli, tmp_path, content):
    (tmp_path / "rows").write_bytes(content)
    options = shlex.split(
        cli("audit", "rows").out.partition("Read as with")[2].partition("Char")[0]
    )
    guessed = cli("audit", "rows", "--json").json
    assert options[:2] == ["--container", guessed["plan"]["container"]]
    assert cli("audit", "rows", *options, "--json").json == guessed


def test_the_plan_names_each_part(tmp_path):
    (path := tmp_path / "a").write_bytes(
        f"三月\n{delimited([('内容', '分类'), *ROWS], ';')}".encode("gbk")
    )
    assert textcnn.audit(path).plan == {
        "container": "csv", "encoding": "gb18030", "separator": ";", "sheet": None, "header_row": 2,
        "text": ["内容"], "label": ["分类"], "task": "single", "label_separator": None,
    }  # fmt: skip


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        (
            "cp949",
            ["택배가 아직 도착하지 않았어요", "컵이 하루 만에 깨졌습니다", "환불은 언제 되나요"],
        ),
        (
            "cp932",
            [
                "荷物がまだ届いていません",
                "コップが割れてしまいました",
                "返金はいつですか",
                "注文して一週間たちます",
            ],
        ),
        ("gbk", ["外卖太慢了"]),
        ("utf-8", ["Why was I charged £1 more?", "There is an extra €1 on my statement"]),
    ],
)
def test_encodings_are_told_apart_in_a_few_lines(read, encoding, texts):
    assert (
        read(delimited([("text", "label"), *((x, "a") for x in texts)]).encode(encoding)).texts
        == texts
    )


def test_any_other_encoding_is_asked_for(read):
    content = "text;label\nПосылка всё ещё не пришла;доставка\n".encode("cp1251")
    with pytest.raises(DataError, match="--encoding"):
        read(content)
    assert read(content, encoding="windows-1251").labels == ["доставка"]
    with pytest.raises(DataError, match="no encoding 'hex'"):
        read(content, encoding="hex")
    with pytest.raises(DataError, match="not in utf-16"):
        read("text,label".encode("utf-16-le"), encoding="utf-16")


def test_rows_that_share_labels_with_the_rest_are_no_titles(read):
    rows = [*ROWS * 3, ("登录有问题", "账号问题"), *ROWS * 3]
    assert pairs(read(delimited(rows))) == rows


def test_the_header_can_be_denied_or_named(read):
    rows = [("打不开", "闪退"), *ROWS * 4]
    assert pairs(read(delimited(rows), no_header=True)) == rows
    assert pairs(read(delimited([("导出", "三月"), ("甲", "乙"), *ROWS]), header_row=2)) == ROWS
    with pytest.raises(DataError, match="--header-row"):
        read(delimited(rows), header_row=99)


@pytest.mark.parametrize("options", [{}, {"no_header": True}])
def test_without_a_header_a_first_row_that_lacks_its_label_is_no_title(read, options):
    data = read(delimited([("还没有标签", ""), *ROWS]), **options)
    assert pairs(data) == ROWS
    assert (data.without_label, data.pool) == ([1], ["还没有标签"])


def test_a_mark_that_ends_each_line_is_no_label(read):
    rows = [("Where is it ?", "late"), ("Why so slow ?", "late"), ("Is it torn ?", "broken")]
    assert pairs(read("".join(f"{x} {text}\n" for text, x in rows), separator="space")) == rows
    with pytest.raises(DataError, match="--label 1 or --label 2"):
        read("where is it late\nwhy is it broken\n" * 5, separator="space")


def test_a_whole_number_is_one_class_with_or_without_its_point(read):
    assert read("text,label\na,1.0\nb,1.0\nc,1\nd,0.0\n").labels == ["1", "1", "1", "0.0"]


def chat(text, label):
    turns = {"system": "分类", "user": text, "assistant": label}
    return {"messages": [{"role": role, "content": said} for role, said in turns.items()]}


TOOLS = {
    "prodigy": lambda text, x: {"text": text, "label": x, "answer": "accept"},
    "prodigy's choices": lambda text, x: {"text": text, "accept": [x], "answer": "accept"},
    "spacy": lambda text, x: {"text": text, "cats": {name: float(name == x) for name in CLASSES}},
    "chat": chat,
}


@pytest.mark.parametrize("tool", TOOLS)
def test_records_of_other_tools(read, tool):
    assert pairs(read(json_lines(TOOLS[tool](*row) for row in ROWS))) == ROWS


def test_what_prodigys_user_did_not_accept_is_left_out(read):
    answers = ["accept", "reject", "accept", "ignore"]
    data = read(
        json_lines(
            {"text": t, "label": x, "answer": a} for (t, x), a in zip(ROWS, answers, strict=False)
        )
    )
    assert (pairs(data), data.without_label) == ([ROWS[0], ROWS[2]], [2, 4])


def test_hugging_faces_class_numbers_get_their_names(tmp_path):
    numbers = [CLASSES.index(label) for _, label in ROWS]
    about = {"info": {"features": {"label": {"names": CLASSES, "_type": "ClassLabel"}}}}
    table = pyarrow.table(
        {"text": [*(text for text, _ in ROWS), "新的"], "label": [*numbers, -1]},
        metadata={"huggingface": json.dumps(about)},
    )
    pyarrow.parquet.write_table(table, tmp_path / "a")
    data = read_dataset(Source(tmp_path / "a"))
    assert (pairs(data), data.without_label) == (ROWS, [7])


def test_lists_of_0_and_1_take_their_names_from_a_file(read, tmp_path):
    (names := tmp_path / "names.txt").write_text("a\nb\nc\n")
    content = json_lines({"text": "好", "labels": x} for x in ([0, 1, 1], [0, 0, 1], [0, 0, 0]))
    assert read(content, label_names=names).labels == [("b", "c"), ("c",), ()]


def test_a_repeated_column_holds_further_labels(read):
    content = "Summary,Labels,Labels\nlate,delivery,urgent\ntorn,quality,\n"
    assert read(content).labels == [("delivery", "urgent"), ("quality",)]


def test_a_slip_among_a_few_flags_is_named(read):
    with pytest.raises(DataError, match=r"row 4.*'b'"):
        read("text,a,b\nw,1,0\nx,0,1\ny,1,2\nz,0,1\n")


def test_a_sheet_for_each_class_but_not_for_each_month(read):
    texts = {name: [["text"], *([t] for t, x in ROWS if x == name)] for name in CLASSES}
    assert sorted(pairs(read(saved(workbook(**texts))))) == sorted(ROWS)
    with pytest.raises(DataError, match="--sheet"):
        read(saved(workbook(**dict(zip(["3月", "4月"], texts.values(), strict=True)))))


def test_a_rare_cell_far_down_shows_how_all_labels_are_written(read):
    data = read(delimited([("text", "label"), *ROWS * 500, ("又慢又破", "物流,质量")]))
    assert (data.labels[0], data.labels[-1]) == (("物流",), ("物流", "质量"))


@pytest.mark.parametrize(
    "frame",
    [
        pyarrow.table,
        lambda x: pyarrow.table(x).to_pandas(types_mapper=pandas.ArrowDtype),
        lambda x: pandas.DataFrame(x, dtype="string[pyarrow]"),
        lambda x: pandas.DataFrame(x, dtype="category"),
    ],
)
def test_a_null_in_a_frame_is_no_class(frame):
    found = textcnn.audit(frame({"text": ["好", "坏", None, "行"], "label": ["a", None, "a", "b"]}))
    assert (found.labels, found.rows_without_label, found.rows_without_text) == (
        {"a": 1, "b": 1},
        [1],
        [2],
    )


def ods(rows):
    space = "urn:oasis:names:tc:opendocument:xmlns"
    names = " ".join(f'xmlns:{x}="{space}:{x}:1.0"' for x in ("office", "table", "text"))
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {names}><office:body><office:spreadsheet>"
            f'<table:table table:name="one">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return buffer.getvalue()


def test_a_libreoffice_sheet_is_read_up_to_the_limit(read):
    cell = '<table:table-cell {} office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    row = "<table:table-row {}>{}</table:table-row>".format
    rows = "".join(row("", cell.format("", t) + cell.format("", x)) for t, x in ROWS)
    unused = '<table:table-cell table:number-columns-repeated="1024"/>'
    many = 'table:number-rows-repeated="1000000"'
    assert pairs(read(ods(rows + row(many, unused)))) == ROWS
    with pytest.raises(DataError, match="50,000,000 cells"):
        read(ods(row(many, cell.format('table:number-columns-repeated="90"', "a"))))
