"""A file that is valid in its own format, with its header in the first row, is read that way."""

import csv
import random

import pandas
import pytest
import xlsxwriter

from tests.data.samples import ROWS, delimited, pairs
from textcnn.data.reader import open_table
from textcnn.data.source import Source
from textcnn.data.table import cell_text

CLAUSES = [
    "快递三天了还没到", "充电器有问题", "数据线也有问题", "很好", "问题", "反馈", "说明书和标签",
    "客服态度不错", "请问能退款吗？", "第2次买了", "合计", "😀", "666", '他说"明天到"', "NA",
    "I have a question", "wrong category", "Great product", "text", "label", '12" screen',
    "it's late", "[INFO] a::b --force", '{"id": 1}', "<b>ok</b>", "__label__a", "a | b", "+1",
]  # fmt: skip
MARKS = ["，", "，", "，", "。", "；", ", ", ",", "; ", " ", "！", "\n", "\r\n", "\t", "|"]
LABELS = [["物流", "质量问题", "其他"], ["bug", "question", "label"], ["0", "1"]]
KNOWN = [("text", "label"), ("评论", "标签"), ("反馈内容", "问题类型"), ("Review", "Sentiment")]
UNKNOWN = [
    ("Q2", "Q1"),
    ("What was the main reason that you got in touch, in your own words", "Code 1"),
    ("3、您还有什么想说的，请写在这里", "处理部门"),
]


def text(chance):
    clauses = chance.choices(CLAUSES, k=chance.choice([1, 2, 2, 3, 9]))
    marks = chance.choices(chance.choice([MARKS, "，"]), k=len(clauses) - 1)
    return "".join(a + b for a, b in zip(clauses, [*marks, ""], strict=True))


def random_table(seed):
    """Return the header, the rows, and the names of the text column and of any label column."""
    chance = random.Random(seed)
    has_label = chance.random() < 0.6
    text_name, label_name = chance.choice(KNOWN + UNKNOWN * has_label)
    size = chance.choice([1, 2, 5, 30] if (text_name, label_name) in KNOWN else [9, 30])
    columns = {text_name: [text(chance) for _ in range(size)]}
    if has_label:
        columns[label_name] = (chance.choice(LABELS) * size)[:size]
    if chance.random() < 0.4:
        columns["编号"] = [f"{number:04d}" for number in range(size)]
    header = chance.sample(list(columns), len(columns))
    rows = [list(row) for row in zip(*map(columns.get, header), strict=True)]
    return header, rows, text_name, label_name if has_label else None


def by_csv(path, header, rows, **options):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, **options).writerows([header, *rows])


def by_xlsxwriter(path, header, rows):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([header, *rows]):
            for place, cell in enumerate(row):
                sheet.write_string(number, place, cell)


def by_pandas(path, header, rows, **options):
    pandas.DataFrame(rows, columns=header).to_csv(path, index=False, **options)


WRITERS = {
    "a.csv": by_csv,
    "quoted.csv": lambda *table: by_csv(*table, quoting=csv.QUOTE_ALL),
    "pandas.csv": by_pandas,
    "pandas_bom.csv": lambda *table: by_pandas(*table, encoding="utf-8-sig"),
    "pandas.tsv": lambda *table: by_pandas(*table, sep="\t"),
    "a.xlsx": by_xlsxwriter,
}


@pytest.mark.parametrize("name", WRITERS)
def test_any_written_table_reads_back_cell_for_cell(tmp_path, name):
    for seed in range(300):
        header, rows, text_name, label_name = random_table(seed)
        WRITERS[name](path := tmp_path / name, header, rows)
        place = header.index(text_name)
        by_number = {
            "text": str(place + 1),
            "label": label_name and str(header.index(label_name) + 1),
        }
        is_clear = (text_name, label_name) in KNOWN or not label_name
        for options in [{"text": text_name, "label": label_name}, by_number, *[{}] * is_clear]:
            with open_table(Source(path, **options), need_label=bool(label_name)) as opened:
                read = [list(map(cell_text, row.cells)) for row in opened.table.rows]
                found = opened.table.columns, read, opened.plan.texts
            assert found == (header, rows, (place,)), (seed, options)


def texts_in(tmp_path, content, **options):
    (path := tmp_path / "a.csv").write_text(content, "utf-8")
    with open_table(Source(path, **options), need_label=False) as opened:
        return list(map(opened.text_of, opened.table.rows))


TEXTS = [
    "发货很快，第二天就到了",
    "东西还行，充电器有问题，数据线也有问题",
    "颜色不对，有点失望",
] * 2


@pytest.mark.parametrize(
    "header",
    [
        "text",
        "客户原话",
        "verbatim",
        "Q5",
        "0",
        "What could we do better?",
        "2、您还有什么建议",
        "三月导出\ntext",
        None,
    ],
)
@pytest.mark.parametrize("options", [{}, {"text": "1"}])
def test_one_column_of_texts_is_never_split_at_its_commas(tmp_path, header, options):
    assert texts_in(tmp_path, "\n".join(filter(None, [header, *TEXTS])), **options) == TEXTS


@pytest.mark.parametrize("names", [["text"], ["客户原话"], [0]])
def test_pandas_index_is_neither_the_text_nor_the_label(tmp_path, read, names):
    assert texts_in(tmp_path, pandas.DataFrame(TEXTS, columns=names).to_csv()) == TEXTS
    assert pairs(read(pandas.DataFrame(ROWS, columns=[*names, "乙"]).to_csv())) == ROWS


@pytest.mark.parametrize(
    "names", [("What went wrong this time?", "Team"), ("请写下您联系我们的主要原因", "部门")]
)
def test_a_long_header_is_no_row_and_its_name_no_class(read, names):
    data = read(delimited([names, *ROWS]))
    assert pairs(data) == ROWS
    assert "If it is data, give --no-header" in data.notes[1]


@pytest.mark.parametrize(
    "text",
    ["见下表\n| a | b |\n|---|---|\n| 1 | 2 |", "my file:\nnlu:\n- x", "why __label__a fails"],
)
def test_texts_that_look_like_another_kind_of_file_stay_texts(tmp_path, text):
    assert texts_in(tmp_path, delimited([["text"], [text], [text]])) == [text, text]


def test_a_quoted_stack_trace_in_a_tsv_is_one_text(read):
    rows = [("bug", "Error\n\tat main"), ("other", "hello")]
    assert read(delimited([("label", "text"), *rows], "\t")).texts == [x for _, x in rows]


def test_unnamed_columns_that_are_nearly_empty_are_not_chosen(read):
    rows = [(label, text, "", "") for text, label in ROWS] + [("物流", "慢", " 很慢", "")]
    assert pairs(read(delimited([("v1", "v2", "", ""), *rows]))) == [*ROWS, ("慢", "物流")]


@pytest.mark.parametrize(
    ("names", "options"),
    [("text;label", {}), ("Anliegen;Team", {"text": "Anliegen", "label": "Team"})],
)
def test_decimal_commas_do_not_make_a_csv_of_a_file_with_semicolons(read, names, options):
    lines = [f"{names};Betrag, EUR", *(f"第{at}件事;{'甲乙'[at % 2]};{at},50" for at in range(9))]
    data = read("\n".join(lines), **options)
    assert pairs(data) == [(f"第{at}件事", "甲乙"[at % 2]) for at in range(9)]


@pytest.mark.parametrize("names", [("message", "spam"), ("内容", "投诉")])
def test_a_label_column_may_be_named_after_a_class(read, names):
    rows = [(text, names[1] if at % 2 else "other") for at, text in enumerate(TEXTS * 2)]
    assert pairs(read(delimited([names, *rows]), text="1", label="2")) == rows


@pytest.mark.parametrize(
    "first", ["您好，请问我的快递到哪了？", "Can you help me reset my PIN?", "Where is my card?"]
)
def test_a_customers_question_in_the_first_row_is_a_text(tmp_path, read, first):
    assert texts_in(tmp_path, "\n".join([first, *TEXTS])) == [first, *TEXTS]
    rows = [(first, "少见"), *ROWS * 2]
    assert pairs(read(delimited(rows))) == rows
