"""What `predict --file` and `merge` write: the user's own file, with nothing lost or shifted."""

import csv
import datetime as dt
import json
import os
import resource
import subprocess
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pytest
import xlsxwriter
import xlwt
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from tests.data.samples import workbook
from tests.support import FEEDBACK, QUICK_FLAGS, command, planted
from textcnn.data.dataset import read_dataset
from textcnn.data.output.copies import write_copy
from textcnn.data.reader import open_table
from textcnn.data.source import Source

TEXTS = ["快递太慢了", "做工很差", "押金没退"]


def rich_workbook(path):
    """Its texts are formulas with stored results, which a load and a save would lose."""
    with xlsxwriter.Workbook(path) as book:
        notes = book.add_worksheet("说明")
        sheet = book.add_worksheet("九月工单")
        notes.write_formula("A1", '=COUNTIF(九月工单!C:C,"物流")', None, 3)
        money, clock = (book.add_format({"num_format": form}) for form in ("¥0.00", "hh:mm"))
        sheet.merge_range("A1:G1", "九月", book.add_format({"bold": True}))
        names = "单号", "反馈内容", "分类", "金额", "已回访", "时间", "链接"
        sheet.add_table("A2:G6", {"columns": [{"header": name} for name in names]})
        for row, text in zip((2, 3, 5), TEXTS, strict=True):  # Row 5 is blank.
            sheet.write_string(row, 0, f"00{row}")
            sheet.write_formula(row, 1, f'="{text}"&""', None, text)
            sheet.write_string(row, 2, "物流")
            sheet.write_number(row, 3, 39.8, money)
            sheet.write_boolean(row, 4, row == 2)
            sheet.write_datetime(row, 5, dt.time(9, row), clock)
            sheet.write_url(row, 6, f"https://example.com/{row}", string="详情")
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=九月工单!$D$3:$D$6"})
        notes.insert_chart("C3", chart)
    return path


def cells_of(path, width):
    return {
        sheet.title: [
            [(c.value, c.number_format, c.hyperlink and c.hyperlink.target) for c in row[:width]]
            for row in sheet.iter_rows()
        ]
        for sheet in openpyxl.load_workbook(path)
    }


def table_of(path, **options):
    with open_table(Source(path, **options), need_label=False) as opened:
        return opened.table.columns, list(opened.table.rows)


def test_predict_writes_the_users_own_workbook_with_new_columns(cli, model_path, tmp_path):
    original = rich_workbook(tmp_path / "in.xlsx")
    copy = tmp_path / "out.xlsx"
    assert cli("predict", model_path, "--file", original, "-o", copy, "--json").json["rows"] == 3
    assert cells_of(copy, 7) == cells_of(original, 7)
    (columns, rows) = table_of(copy)
    (theirs, before) = table_of(original)
    assert columns[:9] == [*theirs, "predicted_label", "confidence"]
    assert [(row.number, row.cells[:7]) for row in rows] == before
    assert [(row.cells[1], row.cells[7]) for row in rows] == list(
        zip(TEXTS, ["物流", "质量", "退款"], strict=True)
    )
    (table,) = openpyxl.load_workbook(copy)["九月工单"].tables.values()
    assert (table.ref, table.autoFilter.ref, table.column_names) == ("A2:P6", "A2:P6", columns)
    parts = zipfile.ZipFile(copy)
    their_parts = zipfile.ZipFile(original)
    assert parts.namelist() == their_parts.namelist()
    assert parts.read("xl/charts/chart1.xml") == their_parts.read("xl/charts/chart1.xml")


def answers(path, pairs):
    workbook(review=[["id", "text", "answer"], *(["", *pair] for pair in pairs)]).save(path)
    return path


def test_merge_changes_only_the_answered_cells_and_adds_rows(cli, tmp_path):
    original = rich_workbook(tmp_path / "in.xlsx")
    copy = tmp_path / "out.xlsx"
    review = answers(
        tmp_path / "r.xlsx", [(TEXTS[0], "物流"), (TEXTS[1], "质量"), ("客服骂人", "投诉")]
    )
    assert cli("merge", original, review, "-o", copy).status == 0
    expected = cells_of(original, 7)
    sheets = cells_of(copy, 7)
    expected["九月工单"][3][2] = ("质量", "General", None)
    assert [cell[0] for cell in sheets["九月工单"].pop()[:3]] == [None, "客服骂人", "投诉"]
    assert sheets == expected
    data = read_dataset(Source(copy))
    assert (data.texts, data.labels) == ([*TEXTS, "客服骂人"], ["物流", "质量", "物流", "投诉"])
    assert openpyxl.load_workbook(copy)["九月工单"].tables["Table1"].ref == "A2:G7"


@pytest.mark.parametrize("changed", range(3))
def test_a_label_inside_merged_cells_changes_alone(cli, tmp_path, changed):
    book = workbook(one=[["text", "label"], [TEXTS[0], 1], *([text] for text in TEXTS[1:])])
    book["one"].merge_cells("B2:B4")
    book["one"].append(["别的", 2])
    book.save(tmp_path / "in.xlsx")
    review = answers(tmp_path / "r.xlsx", [(TEXTS[changed], "2")])
    assert "B2:B4 are now parted" in cli("merge", "in.xlsx", review, "-o", "out.xlsx").err
    labels = [row[1] for row in openpyxl.load_workbook(tmp_path / "out.xlsx")["one"].values]
    assert labels[1:] == [2 if at in (changed, 3) else 1 for at in range(4)]


def test_merge_writes_numbers_back_where_the_file_has_label_names(cli, tmp_path):
    (tmp_path / "in.txt").write_text("".join(f"{text}\t0\n" for text in TEXTS), "utf-8")
    (names := tmp_path / "class.txt").write_text("物流\n质量\n", "utf-8")
    review = answers(tmp_path / "r.xlsx", [(TEXTS[1], "质量"), (TEXTS[2], "退款")])
    cli("merge", "in.txt", review, "--label-names", names, "-o", "out.csv")
    assert read_dataset(Source(tmp_path / "out.csv")).labels == ["0", "1", "退款"]
    named = read_dataset(Source(tmp_path / "out.csv", label_names=names))
    assert named.labels == ["物流", "质量", "退款"]


def test_a_formula_without_a_stored_result_is_not_written_over(cli, model_path, tmp_path):
    workbook(one=[["text"], *([text, "=LEN(A2)"] for text in TEXTS)]).save(tmp_path / "in.xlsx")
    cli("predict", model_path, "--file", "in.xlsx", "-o", "out.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx")["one"].values)
    assert [row[1:3] for row in rows[:2]] == [(None, "predicted_label"), ("=LEN(A2)", "物流")]


@given(st.text(st.sampled_from("好a <&>\"'=\n\r\x01_x0041"), max_size=12))
def test_any_text_reads_back_from_a_copied_workbook(tmp_path_factory, middle):
    folder = tmp_path_factory.getbasetemp()
    text = f"说{middle}_x0041_了"
    if not (original := folder / "small.xlsx").exists():
        workbook(one=[["text"], ["好"]]).save(original)
    with open_table(Source(original), need_label=False) as opened:
        write_copy(opened.table, [], [], folder / "copy.xlsx", [{0: text}])
    sheet = CalamineWorkbook.from_path(folder / "copy.xlsx").get_sheet_by_index(
        0, load_merged_cells=True
    )
    assert sheet.to_python()[2] == [text]


def test_macros_are_kept_in_xlsm_and_their_loss_is_reported(cli, model_path, tmp_path):
    (project := tmp_path / "vbaProject.bin").write_bytes(b"macros")
    with xlsxwriter.Workbook(tmp_path / "in.xlsm") as book:
        book.add_worksheet().write_column(0, 0, ["text", *TEXTS])
        book.add_vba_project(str(project))
    for output, kept in (("out.xlsm", True), ("out.xlsx", False)):
        said = cli("predict", model_path, "--file", "in.xlsm", "-o", output).err
        parts = zipfile.ZipFile(tmp_path / output)
        assert ("xl/vbaProject.bin" in parts.namelist()) is kept
        assert (b"macroEnabled" in parts.read("[Content_Types].xml")) is kept
        assert ("macros are not kept" not in said) is kept


def test_an_old_workbook_keeps_its_values_and_says_what_it_cannot(cli, model_path, tmp_path):
    sheet = (book := xlwt.Workbook()).add_sheet("旧表")
    for column, name in enumerate(("text", "done", "at")):
        sheet.write(0, column, name)
    sheet.write(1, 0, TEXTS[0])
    sheet.write(1, 1, True)
    sheet.write(1, 2, dt.time(9, 30), xlwt.easyxf(num_format_str="hh:mm"))
    book.save(tmp_path / "in.xls")
    assert "'旧表' alone" in cli("predict", model_path, "--file", "in.xls", "-o", "out.xlsx").err
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx")["旧表"].values)
    assert rows[1][:4] == (TEXTS[0], True, dt.time(9, 30), "物流")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text\n\n快递\n\n \n做工\n\n"),
        ("a.csv", "\n快递\n\n\n做工\n"),
        ("a.txt", "\n快递\n\n\n做工\n"),
        ("a.csv", "id,text\n,\n1,快递\n\nid,text\n2,做工\n"),
        ("a.txt", "\n__label__a 快递\n\n\n__label__a 做工\n"),
        ("a.xlsx", [["text"], [], ["快递"], [], [], ["做工"]]),
    ],
)
def test_answers_stay_in_step_with_blank_rows(cli, model_path, tmp_path, name, content):
    if isinstance(content, str):
        (tmp_path / name).write_text(content, "utf-8")
    else:
        workbook(one=content).save(tmp_path / name)
    expected = [None, "物流", None, None, "质量"]
    printed = cli("predict", model_path, "--file", name, "--json").lines
    assert [answer["label"] for answer in printed] == expected
    for output in ("out.csv", "out.jsonl", "out.xlsx"):
        assert cli("predict", model_path, "--file", name, "-o", output).status == 0
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        assert [row["predicted_label"] or None for row in csv.DictReader(file)] == expected
    records = map(json.loads, (tmp_path / "out.jsonl").read_bytes().splitlines())
    assert [record["predicted_label"] for record in records] == expected
    header, *rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert [row[header.index("predicted_label")] for row in rows] == expected


@pytest.mark.parametrize("name", ["wide.csv", "wide.xlsx"])
def test_answers_that_do_not_fit_a_sheet_are_refused(cli, model_path, tmp_path, name):
    rows = [["text", *(f"c{n}" for n in range(16_383))], ["快递", *[1] * 16_383]]
    if name.endswith("xlsx"):
        workbook(one=rows).save(tmp_path / name)
    else:
        (tmp_path / name).write_text("\n".join(",".join(map(str, row)) for row in rows), "utf-8")
    assert cli("predict", model_path, "--file", name, "-o", "out.xlsx").refused("16,384", ".csv")
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(
    ("source", "output"), [("in.csv", "o.xlsx"), ("in.xlsx", "o.xlsx"), ("in.csv", "o.csv")]
)
def test_a_full_disk_gives_one_message_and_leaves_nothing(
    model_path, classifier, tmp_path, source, output
):
    classifier.predict(["快递"])  # so that the command has no kernel to compile and store
    rows = [["text"], *([text] for text in planted(3_000).texts)]
    workbook(one=rows).save(tmp_path / "in.xlsx")
    (tmp_path / "in.csv").write_text("\n".join(row[0] for row in rows), "utf-8")
    done = subprocess.run(
        command("predict", model_path, "--file", source, "-o", output),
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1), done.stderr
    assert f"Cannot write {output}" in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "in.xlsx"]


WRITERS = {
    "model": ["policy", "MODEL", "--threshold", "投诉=0.3", "-o"],
    "table": ["predict", "MODEL", "--file", FEEDBACK, "-o"],
    "review": ["review", "MODEL", FEEDBACK, "-o"],
    "report": ["evaluate", "MODEL", FEEDBACK, "--report"],
    "drift report": ["drift", "MODEL", FEEDBACK, "--no-snapshot", "--report"],
    "params": ["tune", FEEDBACK, "--trials", 1, *QUICK_FLAGS, "-o"],
    "torchscript": ["export", "MODEL", "--format", "torchscript", "-o"],
    "archive": ["export", "MODEL", "--format", "mar", "-o"],
}
NAMES = {"table": "t.xlsx", "review": "r.xlsx", "archive": "m.mar"}


def test_a_command_replaces_its_own_kind_of_file_and_no_other(cli, model_path, tmp_path):
    def run(kind, output):
        return cli(*(model_path if own == "MODEL" else own for own in WRITERS[kind]), output)

    made = {kind: tmp_path / NAMES.get(kind, kind) for kind in WRITERS}
    for kind, path in made.items():
        assert [run(kind, path).status for _ in range(2)] == [0, 0], kind
    theirs = {
        "b.csv": "text,label\n好,a\n",
        "page.xls": "<html><table><tr><td>好</td></tr></table></html>",
        "nlu.yml": "nlu:\n- intent: a\n",
        "notes": "记得备份",
    }
    for name, content in theirs.items():
        (made.setdefault(name, tmp_path / name)).write_text(content, "utf-8")
    before = {path: path.read_bytes() for path in made.values()}
    alike = [{"report", "drift report"}, {"table", "b.csv"}]
    for kind in WRITERS.keys() - {"archive"}:
        for other in (other for other in made if other != kind and {kind, other} not in alike):
            assert run(kind, made[other]).refused("would be replaced"), (kind, other)
    assert cli("train", FEEDBACK, "-o", "b.csv").refused("b.csv is a table")
    assert {path: path.read_bytes() for path in made.values()} == before


def test_a_row_of_totals_is_not_data_and_a_whole_column_filter_stays(cli, model_path):
    book = openpyxl.Workbook()
    for row in (["text", "label"], ["快递", "物流"], ["掉色", "质量"], ["合计", 2]):
        book.active.append(row)
    book.active.auto_filter.ref = "A:B"
    book.save("in.xlsx")
    assert read_dataset(Source(Path("in.xlsx"))).labels == ["物流", "质量"]
    assert cli("predict", model_path, "--file", "in.xlsx", "-o", "out.xlsx").status == 0
    copy = openpyxl.load_workbook("out.xlsx").active
    assert copy.auto_filter.ref == f"A1:{copy.cell(1, copy.max_column).column_letter}1048576"
    assert [copy["C3"].value, copy["A4"].value, copy["B4"].value] == ["质量", "合计", 2]


def test_formulas_that_were_never_calculated_are_named(cli, model_path):
    book = openpyxl.Workbook()
    for row in (["a", "text"], ["快递", "=A2&A2"]):
        book.active.append(row)
    book.save("in.xlsx")
    assert "no stored result" in cli("predict", model_path, "--file", "in.xlsx", "-o", "o.csv").err


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("index.html", "<html><p>Home</p></html>"),
        ("export.html", f"<html><style>{' ' * 30_000}</style><table>"),
        ("package.json", '{\n  "name": "site"\n}\n'),
    ],
    ids=["page", "table", "json"],
)
def test_a_file_with_our_ending_that_is_not_ours_is_not_replaced(cli, model_path, name, content):
    Path(name).write_text(content)
    planted(40).save(Path("rows.jsonl"))
    arguments = (
        ["predict", "--file", "rows.jsonl", "-o"]
        if "json" in name
        else ["evaluate", "rows.jsonl", "--report"]
    )
    assert cli(arguments[0], model_path, *arguments[1:], name).refused("would be replaced")
    Path(name).unlink()
    assert [cli(arguments[0], model_path, *arguments[1:], name).status for _ in range(2)] == [0, 0]


def test_a_sheet_with_xml_space_stays_well_formed(cli, model_path, tmp_path):
    workbook(a=[["text"], *([x] for x in TEXTS)]).save(tmp_path / "plain.xlsx")
    with zipfile.ZipFile("plain.xlsx") as plain, zipfile.ZipFile("in.xlsx", "w") as changed:
        for name in plain.namelist():
            spaced = b'<worksheet xml:space="preserve" '
            changed.writestr(name, plain.read(name).replace(b"<worksheet ", spaced))
    assert cli("predict", model_path, "--file", "in.xlsx", "-o", "out.xlsx").status == 0
    with zipfile.ZipFile("out.xlsx") as written:
        ElementTree.fromstring(written.read("xl/worksheets/sheet1.xml"))
    assert openpyxl.load_workbook("out.xlsx").active["B2"].value == "物流"


@pytest.mark.parametrize("hidden", ["C:XFD", "B:D"])
def test_new_columns_are_shown_and_other_hidden_ones_stay_hidden(cli, model_path, hidden):
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["text", *TEXTS])
        sheet.write_column("B1", ["id", 1, 2, 3])
        sheet.set_column(hidden, None, None, {"hidden": True})
    assert cli("predict", model_path, "--file", "in.xlsx", "-o", "out.xlsx").status == 0
    sheet = openpyxl.load_workbook("out.xlsx").active
    spans = [(x.min, x.max) for x in sheet.column_dimensions.values() if x.hidden]
    assert spans == ([(sheet.max_column + 1, 16_384)] if hidden == "C:XFD" else [(2, 2)])


def test_new_columns_are_shown_where_unused_ones_have_no_width(cli, model_path):
    book = openpyxl.Workbook()
    for text in ["text", *TEXTS]:
        book.active.append([text])
    book.active.sheet_format.defaultColWidth = 0
    book.save("in.xlsx")
    assert cli("predict", model_path, "--file", "in.xlsx", "-o", "out.xlsx").status == 0
    sheet = openpyxl.load_workbook("out.xlsx").active
    shown = [(x.min, x.max) for x in sheet.column_dimensions.values() if x.width and not x.hidden]
    assert shown == [(2, sheet.max_column)]
