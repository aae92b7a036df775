"""What the user states is obeyed, or refused. It is never ignored."""

import pytest

import textcnn
from tests.data.samples import ROWS, delimited
from tests.support import planted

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
