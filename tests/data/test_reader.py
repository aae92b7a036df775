import io
import json
import zipfile

import pyarrow
import pyarrow.parquet
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from tests.data.samples import RECORDS, ROWS, delimited, json_lines, pairs, saved, workbook
from textcnn.base import limits
from textcnn.data.dataset import read_dataset
from textcnn.data.output.new_table import write_table
from textcnn.data.reader import open_table
from textcnn.data.source import Source
from textcnn.errors import DataError

CLEAN = delimited([("text", "label"), *ROWS])
STUDIO = [
    {
        "id": 1,
        "data": {"text": text},
        "annotations": [{"result": [{"value": {"choices": [label]}}]}],
    }
    for text, label in ROWS
]
FORMS = {
    **{name: CLEAN.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "gbk")},
    **{repr(mark): delimited([("text", "label"), *ROWS], mark) for mark in "\t;|"},
    "no header": delimited(ROWS),
    "label first": delimited([row[::-1] for row in ROWS], "\t"),
    "capitals": delimited([(" TEXT ", "Label"), *ROWS]),
    "chinese names": delimited([("编号", "反馈内容", "问题类型"), *((7, *row) for row in ROWS)]),
    "compound names": delimited([("reviewText", "Category Name"), *ROWS]),
    "unknown names": delimited([("甲", "乙"), *ROWS]),
    "title and gaps": "Feedback, March\r\n\r\n" + CLEAN.replace("\r\n", "\r\n,\r\n"),
    "excel's sep line": "sep=;\n" + delimited([("text", "label"), *ROWS], ";"),
    "old mac": CLEAN.replace("\r\n", "\r"),
    "repeated header": delimited([("text", "label"), *ROWS[:3], ("text", "label"), *ROWS[3:]]),
    "json": json.dumps(RECORDS, indent=1),
    "json in a wrapper": json.dumps({"version": 1, "data": RECORDS}),
    "json by column": json.dumps({"text": [t for t, _ in ROWS], "label": [x for _, x in ROWS]}),
    "json lines": json_lines(RECORDS),
    "doccano": json_lines({"text": t, "label": [x], "Comments": []} for t, x in ROWS),
    "label studio": json.dumps(STUDIO),
    "fasttext": "\n".join(f"__label__{label} {text}" for text, label in ROWS),
    "xlsx": saved(
        workbook(说明=[["导出自工单系统"]], 明细=[["三月"], [], ["内容", "分类"], *ROWS])
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows_whatever_the_file_is_called(read, form):
    assert pairs(read(FORMS[form], "data.txt")) == ROWS


def test_xls_parquet_and_folders(read, tmp_path):
    sheet = (book := xlwt.Workbook()).add_sheet("one")
    for at, (text, label) in enumerate([("text", "label"), *ROWS]):
        sheet.write(at, 0, text)
        sheet.write(at, 1, label)
    assert pairs(read(saved(book), "data.xls")) == ROWS
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(RECORDS), tmp_path / "data.parquet")
    assert pairs(read_dataset(Source(tmp_path / "data.parquet"))) == ROWS
    for at, (text, label) in enumerate(ROWS):
        (folder := tmp_path / "classes" / label).mkdir(parents=True, exist_ok=True)
        (folder / f"{at}.txt").write_text(text + "\n", "utf-8")
        (folder / ".DS_Store").write_bytes(b"\0\1")
    assert sorted(pairs(read_dataset(Source(tmp_path / "classes")))) == sorted(ROWS)


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        ("cp950", ["這個訂單的物流很慢", "衣服洗了一次就掉色", "請問退款大概幾天會到帳"]),
        ("cp1252", ["Le café était déjà froid", "It’s a naïve résumé", "Très bon, merci à vous"]),
        ("utf-8", [text.encode().decode("latin-1") for text, _ in ROWS[2:5]]),
    ],
)
def test_other_encodings_and_garbled_text_saved_as_utf8(read, encoding, texts):
    assert (
        read(delimited([("text", "label"), *((t, "a") for t in texts)]).encode(encoding)).texts
        == texts
    )


def test_the_encoding_is_found_after_a_long_ascii_start(read):
    content = "text,label\n" + "plain words here,a\n" * 70_000 + delimited(ROWS)
    assert pairs(read(content.encode("gbk")))[-6:] == ROWS


@given(
    st.lists(st.text('好坏ab ,;|"\n', min_size=1, max_size=12), min_size=1, max_size=6),
    st.sampled_from(",;|"),
)
def test_any_text_survives_a_well_formed_csv(tmp_path_factory, texts, delimiter):
    texts = [f"说{text}" for text in texts]
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(delimited([("text", "label"), *((t, "x") for t in texts)], delimiter).encode())
    assert read_dataset(Source(path)).texts == texts


def test_a_quote_in_an_unquoted_tsv_swallows_no_rows(read):
    rows = [('"a good film', "pos"), ("dull", "neg"), ('so bad"', "neg"), ('"wow" he said', "pos")]
    assert pairs(read("text\tlabel\n" + "".join(f"{t}\t{x}\n" for t, x in rows))) == rows


def test_a_label_that_is_also_a_column_name_is_no_header(read):
    rows = [
        ("希望增加内容", "反馈"),
        ("打不开了", "问题"),
        ("很好用", "反馈"),
        ("总是闪退", "问题"),
    ]
    assert pairs(read(delimited(rows))) == rows


@pytest.mark.parametrize(
    "first", [("收到货了但是没有说明书和标签", "售后"), ("I have a question", "other")]
)
def test_a_first_row_that_ends_like_a_column_name_is_data(read, first):
    assert pairs(read(delimited([first, *ROWS * 4]))) == [first, *ROWS * 4]


@pytest.mark.parametrize("ending", ["csv", "tsv"])
def test_what_we_write_reads_back_as_it_was(tmp_path, ending):
    rows = [
        [" 002", text, "x"] for text in ("one\ntwo", "one\ttwo\nthree", "=1+1", "'=1", "@客服 你好")
    ]
    write_table(path := tmp_path / f"out.{ending}", ["id", "text", "label"], rows)
    with open_table(Source(path), need_label=True) as opened:
        assert [row.cells for row in opened.table.rows] == rows


def test_a_folder_of_splits_is_not_a_folder_of_classes(tmp_path):
    (folder := tmp_path / "train/pos").mkdir(parents=True)
    (folder / "1.txt").write_text("good")
    with pytest.raises(DataError, match=r"such as .*train"):
        read_dataset(Source(tmp_path))


def test_labels_stay_as_typed(read):
    labels = ["01", "1", "NA", "None", "null", "2.0", "1.10"]
    assert read(delimited([("text", "label"), *(("好", x) for x in labels)])).labels == labels
    book = workbook(one=[["text", "label"], ["好", 1], ["坏", 2.5], ["行", "01"], ["是", True]])
    assert read(saved(book)).labels == ["1", "2.5", "01", "TRUE"]


def test_labels_that_differ_in_spaces_width_or_case_merge_and_are_reported(read):
    data = read("text,label\na,Bug\nb,Bug\nc,bug \nd,ＢＵＧ\ne,idea\n")
    assert data.labels == ["Bug"] * 4 + ["idea"]
    assert data.merged_labels == {"Bug": ["bug ", "ＢＵＧ"]}


def test_rows_are_numbered_as_a_spreadsheet_shows_them_and_none_goes_uncounted(read):
    data = read('title\n\ntext,label\n"two\nlines",a\n,a\n\nno label,\n\u200b,b\nlast,b\n')
    assert (data.rows, data.without_text, data.without_label) == ([4, 9], [5, 8], [7])


def test_a_label_merged_down_a_sheet_belongs_to_each_row(read):
    book = workbook(one=[["text", "label"], ["好", "a"], ["行", None], ["坏", "b"]])
    book["one"].merge_cells("B2:B3")
    assert read(saved(book)).labels == ["a", "a", "b"]


def test_columns_and_sheets_are_chosen_by_name_or_number(read):
    content = delimited([(n, 105, *row, n * 3) for n, row in enumerate(ROWS)])
    assert pairs(read(content, text="3", label="4")) == ROWS
    assert (
        pairs(read(delimited([("a", "b", "c"), *((1, *r) for r in ROWS)]), text="B", label="c"))
        == ROWS
    )
    book = saved(workbook(old=[["text", "label"], ["旧", "x"]], new=[["text", "label"], *ROWS]))
    assert pairs(read(book, sheet="NEW")) == pairs(read(book, sheet="2")) == ROWS
    with pytest.raises(DataError, match=r"old, new.*--sheet"):
        read(book)


def far_cell():
    book = workbook(one=[["text", "label"], *ROWS])
    book["one"]["XFD1048576"] = "stray"
    return saved(book)


REFUSED = {
    "two text columns": ("title,content,label\na,b,c\n", "title and content.*--text"),
    "no label column": ("id,text,who\n1,a,b\n", r"id \(1\), text \(2\), who \(3\).*--label"),
    "no text column": ("编号,label\nT1,a\nT2,b\n", "holds the text"),
    "only ids beside the text": ("id,text\n1,a\n2,b\n", "holds the label"),
    "many unnamed columns": ("1,a,x\n2,b,x\n", "no header.*--text"),
    "unquoted comma": ("text,label\ngood,a\nwell, bad,b\nfine,a\n", "Row 3.*3 cells"),
    "open quote": ('text,label\ngood,a\n"bad\nfine,a\n', "Row 3.*not closed"),
    "spaced labels": ("text,label\na,价格\nb,好评\nc,价格 好评\n", "row 4.*several labels"),
    "two sheets, one short": (
        saved(workbook(a=[["text", "label"], *ROWS * 5], b=[["text", "label"], ROWS[0]])),
        "--sheet",
    ),
    "ids as labels": (delimited([("text", "label"), *(("a", n) for n in range(30))]), "ids"),
    "too many classes": (
        delimited([("text", "label"), *(("a", n // 2) for n in range(2_100))]),
        "1,000",
    ),
    "long text": ("text,label\n" + "a" * (limits.TEXT_CHARACTERS + 1) + ",x\n", "row 2.*1,000,000"),
    "deep json": ('[{"text":' + "[" * 100 + "]" * 100 + "}]", "nested"),
    "very deep json": ("[" * 100_000, "nested"),
    "broken json": (json_lines(RECORDS) + '\n{"text": "cut', "Line 7"),
    "empty": ("", "empty"),
    "header alone": ("text,label\n", "No row"),
    "binary": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "a picture"),
    "unknown binary": (bytes(range(256)) * 4, "UTF-8"),
    "cut workbook": (FORMS["xlsx"][:900], "workbook"),
    "far cell": (far_cell(), "50,000,000 cells"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_cannot_be_read_is_refused_with_its_cause(read, case):
    content, message = REFUSED[case]
    with pytest.raises(DataError, match=message):
        read(content)


def test_sizes_past_the_limits_are_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1_000_000)
    with zipfile.ZipFile(buffer := io.BytesIO(FORMS["xlsx"]), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 2_000_000)
    with pytest.raises(DataError, match="unpacks to more"):
        read(buffer.getvalue())
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    with pytest.raises(DataError, match="larger than the limit"):
        read(CLEAN)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", "好,很好\n坏,很坏\n", ["好,很好", "坏,很坏"]),
        ("a.txt", "[中国赞]加油\n\n[INFO] ok\n\n", ["[中国赞]加油", "", "[INFO] ok"]),
        ("a.txt", "id,text\n1,好\n", ["好"]),
        ("a.csv", 'text\n好,很好\n"a ""b"""\n', ["好,很好", 'a "b"']),
        ("a.csv", "太慢了\n不错\n", ["太慢了", "不错"]),
        ("a.csv", "希望增加内容\n不错\n", ["希望增加内容", "不错"]),
        ("a.csv", "反馈内容\n不错\n", ["不错"]),
        ("a.csv", 'text\n好\n""\n坏\n', ["好", "", "坏"]),
        ("a.tsv", 'id\ttext\n1\t"hello\n2\tb\n\n3\tsize 5"\n', ['"hello', "b", "", 'size 5"']),
        ("a.json", '["好", "坏"]', ["好", "坏"]),
    ],
)
def test_unlabelled_texts(tmp_path, name, content, expected):
    (path := tmp_path / name).write_text(content, "utf-8")
    with open_table(Source(path), need_label=False) as opened:
        assert list(map(opened.text_of, opened.table.rows_in_step())) == expected
