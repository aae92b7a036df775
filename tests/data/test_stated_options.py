"""What the user states is obeyed, or refused. It is never ignored."""

import json

import pytest

import textcnn
from tests.data.samples import RECORDS, ROWS, delimited, json_lines, pairs, saved, workbook
from tests.support import planted
from textcnn.errors import DataError

TABLE = [("text", "label"), *ROWS]


@pytest.mark.parametrize("none", ["none", "None", ["none"]])
def test_label_none_means_that_no_column_is_the_label(tmp_path, none):
    (path := tmp_path / "a.csv").write_text(delimited(TABLE), "utf-8")
    found = textcnn.audit(path, label=none)
    assert (found.rows, found.labels) == (6, {})


def test_every_command_that_needs_no_labels_takes_label_none(cli, model_path, tmp_path):
    rows = planted(300)
    table = [("text", "label"), *zip(rows.texts, rows.labels, strict=True)]
    (tmp_path / "a.csv").write_text(delimited(table), "utf-8")
    none = "--label", "none"
    for model in "none", model_path:
        assert cli("review", model, "a.csv", "-o", "r.xlsx", "--rows", 20, *none).status == 0
    assert cli("drift", model_path, "a.csv", *none, "--json").json["served"] is None
    assert cli("predict", model_path, "--file", "a.csv", *none).status == 0
    assert cli("evaluate", model_path, "a.csv", *none).refused("needs the labels")


@pytest.mark.parametrize(
    "names",
    [
        ("编号", "内容", "城市", "客户"),
        ("id", "text", "level", "type"),
        (None, "text", None, "user"),
        ("id", "text", "label", "user"),
    ],
)
def test_audit_takes_an_export_without_labels(cli, tmp_path, names):
    rows = [
        (at, text, "" if "label" in names else "北京", f"u{at}")
        for at, (text, _) in enumerate(ROWS * 3)
    ]
    table = [
        [cell for cell, name in zip(row, names, strict=True) if name] for row in [names, *rows]
    ]
    (tmp_path / "a.csv").write_text(delimited(table), "utf-8")
    found = cli("audit", "a.csv", "--json").json
    assert (found["rows"], found["labels"]) == (18, {})
    assert "No column is taken as the label" in cli("audit", "a.csv").err


def test_audit_still_asks_which_of_two_label_columns_to_take(cli, tmp_path):
    table = [("text", "category", "sentiment"), *((*row, "差") for row in ROWS)]
    (tmp_path / "a.csv").write_text(delimited(table), "utf-8")
    assert cli("audit", "a.csv").refused("category and sentiment", "--label")


FILES = {
    "csv": delimited(TABLE),
    "workbook": saved(workbook(one=TABLE)),
    "json": json_lines(RECORDS),
}


@pytest.mark.parametrize(
    ("kind", "option", "value"),
    [
        ("csv", "sheet", "one"),
        ("json", "sheet", "train"),
        ("json", "no_header", True),
        ("json", "header_row", 1),
        ("json", "separator", ","),
        ("workbook", "separator", ","),
        ("workbook", "encoding", "gbk"),
    ],
)
def test_an_option_that_does_not_apply_to_the_file_is_refused(read, kind, option, value):
    with pytest.raises(DataError, match=f"Leave out --{option.replace('_', '-')}.*as {kind}"):
        read(FILES[kind], **{option: value})


def test_the_only_key_of_a_json_file_may_be_named_but_no_other(read):
    content = json.dumps({"code": 0, "data": {"list": RECORDS}})
    assert pairs(read(content, sheet="data")) == pairs(read(content, sheet="list")) == ROWS
    with pytest.raises(DataError, match="no sheet or key 'test'"):
        read(content, sheet="test")


@pytest.mark.parametrize(
    "option", ["--label", "--class-map", "--label-names", "--time", "--task", "--out-of-scope"]
)
def test_predict_neither_offers_nor_takes_options_for_labels(cli, model_path, tmp_path, option):
    (tmp_path / "a.csv").write_text(FILES["csv"], "utf-8")
    line = "predict", model_path, "--file", "a.csv", "-o", "out.csv", option, "label"
    assert cli(*line).refused(f"Leave out {option}")
    assert option not in cli("predict", "--help").out
    assert not (tmp_path / "out.csv").exists()


def test_options_for_a_file_are_refused_where_there_is_none(cli, model_path, tmp_path):
    (tmp_path / "log").mkdir()
    (tmp_path / "log/traffic-20270101T000000-0123456789ab.jsonl").touch()
    for line in [
        ("predict", model_path, "快递"),
        ("explain", model_path, "快递"),
        ("policy", model_path, "--precision", 0.8, "-o", "m.textcnn"),
        ("review", model_path, "log", "-o", "r.xlsx"),
    ]:
        assert cli(*line, "--sheet", "one").refused("Leave out --sheet")


def test_the_test_rows_sheet_does_not_stop_a_csv_of_training_rows(cli, model_path, tmp_path):
    (tmp_path / "a.xlsx").write_bytes(FILES["workbook"])
    (tmp_path / "a.csv").write_text(delimited([("text", "label"), ("请退款", "退款")]), "utf-8")
    line = "evaluate", model_path, "a.xlsx", "--sheet", "one", "--train", "a.csv"
    assert cli(*line).status == 0


WITH_COMMAS = [("early bird,早起", "1"), ("没过,", "0"), ("还行", "1"), ('"wow" he said, ok', "0")]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    ("header", "line", "options"),
    [
        ("", "7,{label},{text}", {"no_header": True, "text": "3", "label": "2"}),
        ("", "7,{label},{text}", {"text": "3", "label": "2"}),
        ("", "7,{text},{label}", {"text": "2", "label": "3"}),
        ("", "{text},{label}", {"label": "2"}),
        ("三月\nid,text,label\n", "7,{text},{label}", {}),
    ],
)
def test_with_a_stated_separator_surplus_fields_stay_in_the_text(
    read, separator, header, line, options
):
    content = header + "".join(line.format(text=t, label=x) + "\n" for t, x in WITH_COMMAS)
    data = read(content.replace(",", separator), "a.txt", separator=separator, **options)
    assert pairs(data) == [(text.replace(",", separator), x) for text, x in WITH_COMMAS]


def test_a_stated_separator_leaves_a_valid_file_as_it_is(read):
    rows = [(*row, "a", "b") for row in ROWS * 3]
    content = delimited([*rows, ROWS[0]])
    assert pairs(read(content, separator=",", text="1", label="2")) == [*ROWS * 3, ROWS[0]]


def test_options_that_can_have_no_effect_are_named(cli, model_path, tmp_path):
    (tmp_path / "a.csv").write_text(FILES["csv"], "utf-8")
    line = "evaluate", model_path, "a.csv"
    assert cli(*line, "--no-header", "--header-row", 1).refused("contradict")
    assert cli(*line, "--train-sheet", "one").refused("Leave out --train-sheet")
    assert "No row has the label 'zzz'" in cli(*line, "--out-of-scope", "zzz").err
    assert "No row has" not in cli("audit", "a.csv", "--out-of-scope", ROWS[0][1]).err
