"""The plan of a file: it is shown, each part can be overridden, and an unclear part is asked."""

import io
import json
import shlex
import zipfile

import numpy as np
import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest

import textcnn
from tests.data.samples import ROWS, delimited, json_lines, pairs, saved, workbook
from textcnn.data.dataset import read_dataset
from textcnn.data.source import Source
from textcnn.errors import DataError
from textcnn.settings import DataSettings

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
        delimited(
            [("text", "Labels", "Labels"), ("慢", "物流", "急"), ("破", "质量", "")]
        ).encode(),
        delimited([("反馈\n内容", "分类\n(必填)"), *ROWS * 4]).encode(),
        delimited([("text", "label"), *ROWS, ("慢", "物流,质量"), ("破", "质量;物流")]).encode(),
        b"where is it\nwhy so slow\n",
    ],
    ids=range(10),
)
def test_the_plan_that_audit_prints_gives_the_same_rows_when_it_is_typed(cli, tmp_path, content):
    (tmp_path / "rows").write_bytes(content)
    options = shlex.split(
        cli("audit", "rows").out.partition("Read as with")[2].partition("Char")[0]
    )
    guessed = cli("audit", "rows", "--json").json
    assert options[:2] == ["--container", guessed["plan"]["container"]]
    assert cli("audit", "rows", *options, "--json").json == guessed


def test_a_plan_can_be_given_back_as_options_with_its_side_files(tmp_path):
    (names := tmp_path / "names.txt").write_text("a\nb\n")
    (path := tmp_path / "rows.csv").write_text("late,0\ntorn,1\nslow,0\n")
    found = textcnn.audit(path, label_names=names)
    assert textcnn.audit(path, **DataSettings(**found.plan).reading({})).labels == {"a": 2, "b": 1}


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
        ("cp950", ["這個訂單的物流很慢～", "請問退款大概幾天會到帳"]),
        ("cp1251", ["Посылка всё ещё не пришла"]),
        ("utf-16-be", ["外卖太慢了"]),
        ("utf-8", ["~{abcd~} is ASCII", "and \x1b[31mso is this"]),
        ("utf-8", ["Why was I charged £1 more?", "There is an extra €1 on my statement"]),
    ],
)
def test_encodings_are_told_apart_in_a_few_lines(read, encoding, texts):
    assert (
        read(delimited([("text", "label"), *((x, "a") for x in texts)]).encode(encoding)).texts
        == texts
    )


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("gbk", ["好评", "差评"]),
        ("cp950", ["物流", "品質", "退款"]),
        ("cp932", ["配送", "品質", "返金"]),
        ("cp1252", ["qualité", "délai"]),
    ],
)
def test_english_texts_do_not_hide_the_encoding_of_their_labels(read, encoding, labels):
    rows = [(f"Where is the parcel that I ordered, {n}?", x) for n in range(30) for x in labels]
    assert pairs(read(delimited([("text", "label"), *rows]).encode(encoding))) == rows


@pytest.mark.parametrize("stray", ["到".encode()[:2], "快递没到".encode("gbk")])
def test_utf8_with_a_broken_row_is_refused_and_never_garbled(read, stray):
    with pytest.raises(DataError, match="--encoding"):
        read(delimited([("text", "label"), *ROWS]).encode() + stray + b",a\n")


def test_a_stated_encoding_is_obeyed(read):
    content = "text;label\nПосылка всё ещё не пришла;доставка\n".encode("cp866")
    assert read(content, encoding="IBM866").labels == ["доставка"]
    with pytest.raises(DataError, match="no encoding 'hex'"):
        read(content, encoding="hex")
    with pytest.raises(DataError, match="not in utf-16"):
        read("text,label".encode("utf-16-le"), encoding="utf-16")


def test_rows_that_share_labels_with_the_rest_are_no_titles(read):
    rows = [*ROWS * 3, ("登录有问题", "账号问题"), *ROWS * 3]
    assert pairs(read(delimited(rows))) == rows


@pytest.mark.parametrize(
    "names", [("문의 내용", "분류"), ("Текст обращения", "Тема"), ("Anfrage", "Größenklasse")]
)
def test_a_header_may_be_in_any_script(read, names):
    assert pairs(read(delimited([names, *ROWS * 4]))) == ROWS * 4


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


@pytest.mark.parametrize("line", ["{text} {label}\n", "{label} {text}\n"])
def test_the_few_words_that_questions_begin_with_are_no_labels(read, line):
    starts = ["How do I see why", "Why and how do I", "I wonder how my"]
    rows = [(f"{starts[at % 3]} card {at} is a card", f"intent_{at % 25}") for at in range(60)]
    content = "".join(line.format(text=text, label=label) for text, label in rows)
    assert pairs(read(content, separator="space")) == rows


def test_a_whole_number_is_one_class_with_or_without_its_point(read):
    assert read("text,label\na,1.0\nb,1.0\nc,1\nd,0.0\n").labels == ["1", "1", "1", "0.0"]


def chat(text, label):
    turns = {"system": "分类", "user": text, "assistant": label}
    return {"messages": [{"role": role, "content": said} for role, said in turns.items()]}


TOOLS = {
    "prodigy": lambda text, x: {"text": text, "label": x, "answer": "accept"},
    "prodigy's choices": lambda text, x: {"text": text, "accept": [x], "answer": "accept"},
    "spacy": lambda text, x: {"text": text, "cats": {name: float(name == x) for name in CLASSES}},
    "spacy, sparse": lambda text, x: {"text": text, "cats": {x: 1.0}},
    "spacy's pairs": lambda text, x: [text, {"cats": {name: name == x for name in CLASSES}}],
    "chat": chat,
}


@pytest.mark.parametrize("tool", TOOLS)
def test_records_of_other_tools(read, tool):
    assert pairs(read(json_lines(TOOLS[tool](*row) for row in ROWS))) == ROWS


def test_a_ticket_keeps_its_own_columns_beside_its_thread(read):
    records = (chat("谢谢", "已记录") | {"content": text, "category": x} for text, x in ROWS)
    assert pairs(read(json_lines(records), text="content")) == ROWS


def test_a_chats_examples_do_not_label_its_last_turn(read):
    open_turn = {"role": "user", "content": [{"type": "text", "text": "还没回答"}]}
    unanswered = {"messages": [*chat(*ROWS[0])["messages"], open_turn]}
    data = read(json_lines([*(chat(*row) for row in ROWS), unanswered]))
    assert (pairs(data), data.pool) == (ROWS, ["还没回答"])


@pytest.mark.parametrize("form", ["prodigy", "prodigy's choices", "spacy", "csv"])
def test_what_prodigys_user_did_not_accept_is_left_out(read, form):
    answers = ["accept", "reject", "accept", "ignore"]
    rows = [(*row, answer) for row, answer in zip(ROWS, answers, strict=False)]
    if form == "csv":
        data = read(delimited([("text", "label", "answer"), *rows]))
    else:
        data = read(json_lines(TOOLS[form](text, x) | {"answer": said} for text, x, said in rows))
    assert (pairs(data), data.pool) == ([ROWS[0], ROWS[2]], [ROWS[1][0], ROWS[3][0]])


def test_predicting_for_a_file_keeps_a_rejected_label(cli, model_path, tmp_path):
    record = {"text": "快递", "label": "质量", "answer": "reject"}
    (tmp_path / "in.jsonl").write_text(json_lines([record, record]))
    cli("predict", model_path, "--file", "in.jsonl", "-o", "out.jsonl")
    assert (
        json.loads((tmp_path / "out.jsonl").read_bytes().splitlines()[0]).items() > record.items()
    )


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
    (names := tmp_path / "names.txt").write_text("late\nbroken\n")
    pyarrow.parquet.write_table(table.slice(0, 6), tmp_path / "a")
    assert read_dataset(Source(tmp_path / "a", label_names=names)).classes == ["broken", "late"]
    spelled = table.slice(0, 6).set_column(1, "label", [[label for _, label in ROWS]])
    pyarrow.parquet.write_table(spelled, tmp_path / "a")
    assert pairs(read_dataset(Source(tmp_path / "a"))) == ROWS


@pytest.mark.parametrize(
    "spell",
    [list, str, lambda x: list(map(bool, x)), lambda x: str(np.array(x, float)),
     lambda x: ",".join(map(str, x))],
)  # fmt: skip
def test_lists_of_0_and_1_take_their_names_from_a_file(read, tmp_path, spell):
    (names := tmp_path / "names.txt").write_text("a\nb\nc\n")
    lists = [[0, 1, 1], [0, 0, 1], [0, 0, 0]]
    content = json_lines({"text": "好", "labels": spell(x)} for x in lists)
    assert read(content, label_names=names).labels == [("b", "c"), ("c",), ()]
    with pytest.raises(DataError, match="--label-names"):
        read(content)
    names.write_text("name\na\nb\nc\n")
    with pytest.raises(DataError, match=r"4 names.*3 places"):
        read(content, label_names=names)


@pytest.mark.parametrize("slip", [[0, 2, 0], [0, 1]])
def test_a_slip_among_lists_of_0_and_1_is_named(read, tmp_path, slip):
    (names := tmp_path / "names.txt").write_text("a\nb\nc\n")
    content = json_lines({"text": "好", "labels": x} for x in [[0, 1, 1], [1, 0, 0]] * 5 + [slip])
    with pytest.raises(DataError, match="row 11"):
        read(content, label_names=names)


def test_merge_writes_lists_of_0_and_1_as_such(cli, tmp_path):
    (tmp_path / "names.txt").write_text("a\nb\nc\n")
    rows = [{"text": "好", "labels": [0, 1, 1]}, {"text": "坏", "labels": [1, 0, 0]}]
    (tmp_path / "rows.jsonl").write_text(json_lines(rows))
    (tmp_path / "new.jsonl").write_text(json_lines([{"text": "行", "labels": ["a", "c"]}]))
    cli("merge", "rows.jsonl", "new.jsonl", "--label-names", "names.txt", "-o", "out.jsonl")
    assert json.loads((tmp_path / "out.jsonl").read_bytes().splitlines()[-1])["labels"] == [1, 0, 1]


def test_a_repeated_column_holds_further_labels(read):
    content = "Summary,Labels,Labels\nlate,delivery,urgent\ntorn,quality,\n"
    assert read(content).labels == [("delivery", "urgent"), ("quality",)]


def test_a_column_of_0_and_1_may_be_called_accept(read):
    assert read("text,accept,thank\nok,1,0\nok ta,1,1\n").labels == [
        ("accept",),
        ("accept", "thank"),
    ]


def test_a_first_text_that_begins_with_a_latin_word_is_no_header(read):
    rows = [("iPhone坏了很久都没有人管", "售后"), *ROWS * 4]
    assert pairs(read(delimited(rows))) == rows


def test_a_slip_among_a_few_flags_is_named(read):
    with pytest.raises(DataError, match=r"row 4.*'b'"):
        read("text,a,b\nw,1,0\nx,0,1\ny,1,2\nz,0,1\n")


def test_a_sheet_for_each_class_but_not_for_each_month(read):
    texts = {name: [["text"], *([t] for t, x in ROWS if x == name)] for name in CLASSES}
    assert sorted(pairs(read(saved(workbook(**texts))))) == sorted(ROWS)
    for months in (["3月", "4月"], ["三月", "四月"]):
        with pytest.raises(DataError, match="--sheet"):
            read(saved(workbook(**dict(zip(months, texts.values(), strict=True)))))


@pytest.mark.parametrize("above", [[], [["客户原话"]], [["三月导出"], ["内容"]]])
def test_sheets_of_classes_lose_only_the_rows_that_all_begin_with(read, above):
    sheets = {"质量": [*above, ["质量问题"], ["裂了"]], "网络4G卡": [*above, ["没信号"]]}
    data = read(saved(workbook(说明=[["每个表是一类"]], **sheets)))
    assert pairs(data) == [("质量问题", "质量"), ("裂了", "质量"), ("没信号", "网络4G卡")]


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
        polars.DataFrame,
        lambda x: {name: list(pyarrow.array(cells)) for name, cells in x.items()},
        lambda x: {name: pandas.array(cells, "string").tolist() for name, cells in x.items()},
    ],
)
def test_a_null_in_a_frame_is_no_class(frame):
    found = textcnn.audit(frame({"text": ["好", "坏", None, "行"], "label": ["a", None, "a", "b"]}))
    assert (found.labels, found.rows_without_label, found.rows_without_text) == (
        {"a": 1, "b": 1},
        [1],
        [2],
    )


@pytest.mark.parametrize("frame", [polars.DataFrame, pandas.DataFrame, pyarrow.table])
def test_a_frames_column_of_lists_holds_several_labels(frame):
    found = textcnn.audit(frame({"text": ["好", "坏", "行"], "label": [None, ["a", "b"], ["a"]]}))
    assert (found.labels, found.rows_without_label) == ({"a": 2, "b": 1}, [0])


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
