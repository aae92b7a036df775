"""Several labels, trees and several text columns, as files really have them."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textcnn.data.dataset import Dataset
from textcnn.data.label_syntax import LabelSyntax
from textcnn.data.planning.known_labels import KnownClasses
from textcnn.data.reader import open_table
from textcnn.data.source import Source
from textcnn.data.splits import hold_out_groups
from textcnn.errors import DataError

TEXTS = ["快递没到", "杯子裂了", "太慢，要投诉", "太差，要投诉", "没到，退款吧", "衣服掉色"]
SEVERAL = [["物流"], ["质量"], ["物流", "投诉"], ["质量", "投诉"], ["物流", "退款"], ["质量"]]
PATHS = [
    ["物流", "延误"],
    ["质量", "破损"],
    ["物流", "错投"],
    ["质量", "故障"],
    ["其他"],
    ["质量", "破损"],
]
NAMES = ["物流", "质量", "投诉", "退款"]


def table(header, cells):
    rows = (header, *([text, *row] for text, row in zip(TEXTS, cells, strict=False)))
    return "".join(
        ",".join(f'"{str(x).replace(chr(34), chr(34) * 2)}"' for x in row) + "\n" for row in rows
    )


def in_cells(write, rows=SEVERAL):
    return table(["text", "label"], [[write(labels)] for labels in rows])


def flags(yes, no):
    return table(
        ["text", *NAMES], [[yes if x in labels else no for x in NAMES] for labels in SEVERAL]
    )


def studio(kind, rows):
    return json.dumps([
        {"data": {"text": text}, "annotations": [{"result": [{"value": {kind: labels}}]}]}
        for text, labels in zip(TEXTS, rows, strict=True)
    ])  # fmt: skip


def marked(between):
    return "".join(
        between.join(f"__label__{x}" for x in labels) + f" {text}\n"
        for text, labels in zip(TEXTS, SEVERAL, strict=True)
    )


SEVERAL_FORMS = {
    **{
        repr(mark): (in_cells(mark.join), {})
        for mark in (",", "，", ", ", ";", "；", "|", "、", "\n")
    },
    "slash": (in_cells("/".join), {"label_separator": "/"}),
    "space": (in_cells(" ".join), {"task": "multi"}),
    "python": (in_cells(str), {}),
    "numpy": (in_cells(lambda labels: str(np.array(labels))), {}),
    "escaped json": (in_cells(json.dumps), {}),
    "bare list": (in_cells(lambda labels: f"[{', '.join(labels)}]"), {}),
    "json": (
        json.dumps([{"text": t, "labels": x} for t, x in zip(TEXTS, SEVERAL, strict=True)]),
        {},
    ),
    "trailing": (in_cells(lambda labels: ";".join(labels) + ";"), {}),
    "surrounding": (in_cells(lambda labels: f"|{'|'.join(labels)}|"), {}),
    "doubled": (in_cells("||".join), {}),
    "questionnaire": (in_cells("┋".join), {}),
    "postgres": (in_cells(lambda labels: "{" + ",".join(labels) + "}"), {}),
    "label studio csv": (in_cells(lambda labels: json.dumps({"choices": labels})), {}),
    "label studio through pandas": (in_cells(lambda labels: str({"choices": labels})), {}),
    "fasttext in a column": (in_cells(lambda x: ",".join(f"__label__{name}" for name in x)), {}),
    "numbered columns": (
        table(["text", "label1", "label2"], [[*x, ""][:2] for x in SEVERAL]),
        {"label": ["label1", "label2"], "task": "multi"},
    ),
    "fasttext": (marked(" "), {}),
    "fasttext with commas": (marked(","), {}),
    "0 and 1": (flags(1, 0), {}),
    "named 0 and 1": (flags("1.0", "0.0"), {"label": NAMES}),
    "yes and no": (flags("是", "否"), {}),
    "ticks": (flags("√", ""), {}),
    "label studio": (studio("choices", SEVERAL), {}),
    "a column each": (
        table(["text", "a", "b"], [[*x, ""][:2] for x in SEVERAL]),
        {"label": ["a", "b"], "task": "multi"},
    ),
}
LEVELS = [[*path, ""][:2] for path in PATHS]
TREE_FORMS = {
    "paths": (in_cells("##".join, PATHS), {}),
    "spaced paths": (in_cells(" ## ".join, PATHS), {}),
    "paddle": (in_cells(lambda x: ",".join(dict.fromkeys([x[0], "##".join(x)])), PATHS), {}),
    "named levels": (table(["text", "一级分类", "二级分类"], LEVELS), {}),
    "levels, reversed": (
        table(["text", "l2", "l1"], [x[::-1] for x in LEVELS]),
        {"label": ["l2", "l1"]},
    ),
    "chosen levels": (table(["text", "大类", "小类"], LEVELS), {"label": ["大类", "小类"]}),
    "taxonomy in csv": (in_cells(lambda path: json.dumps([{"taxonomy": [path]}]), PATHS), {}),
    "taxonomy": (studio("taxonomy", [[path] for path in PATHS]), {}),
}


@pytest.mark.parametrize("form", SEVERAL_FORMS)
def test_every_form_of_several_labels_gives_the_same_rows(read, form):
    content, options = SEVERAL_FORMS[form]
    data = read(content, "data.txt", **options)
    assert (data.task, data.texts) == ("multi", TEXTS)
    assert data.labels == [tuple(sorted(labels)) for labels in SEVERAL]
    assert any("The task is multi" in note for note in data.notes)


@pytest.mark.parametrize("form", TREE_FORMS)
def test_every_form_of_a_tree_gives_the_same_rows(read, form):
    content, options = TREE_FORMS[form]
    data = read(content, "data.txt", **options)
    assert (data.task, data.texts, data.labels) == ("single", TEXTS, list(map("##".join, PATHS)))


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["Arts, Culture", "Sports"], {}, ["Arts, Culture", "Sports"]),
        (["农、林、牧、渔业", "制造业"], {}, ["农、林、牧、渔业", "制造业"]),
        (["[ERROR]", "[WARN]", "C##"], {}, ["[ERROR]", "[WARN]", "C##"]),
        (
            ["$1,000", "$5,000", "A &amp; B", "A &amp; C"],
            {},
            ["$1,000", "$5,000", "A &amp; B", "A &amp; C"],
        ),
        (["[1]", "[2]", "__label__a"], {}, ["[1]", "[2]", "__label__a"]),
        (["[1,2]", "[3,4]"], {"task": "single"}, ["[1,2]", "[3,4]"]),
        (["Arts, Culture", "Arts"], {"task": "single"}, ["Arts, Culture", "Arts"]),
        (["Arts, Culture", "Arts"], {"task": "multi"}, [("Arts", "Culture"), ("Arts",)]),
        (
            ["Arts, Culture|TV", "TV", "Arts, Culture"],
            {},
            [("Arts, Culture", "TV"), ("TV",), ("Arts, Culture",)],
        ),
        (["a,b", "a", "b", "Arts, Culture"], {}, [("a", "b"), ("a",), ("b",), ("Arts, Culture",)]),
        (["a,b", "B，A", "a", "b", "[]", ""], {}, [("a", "b"), ("a", "b"), ("a",), ("b",), ()]),
        (["a,a##x,b,b##y", "a,a##x", "A##z"], {}, [("a##x", "b##y"), ("a##x",), ("a##z",)]),
    ],
)
def test_a_name_is_split_only_on_evidence(read, cells, options, expected):
    assert read(in_cells(str, cells), **options).labels == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (in_cells(str, ["Arts, Culture", "Arts, Music", "TV"]), {}, "row 2.*--task"),
        (in_cells(str, ["物流", "投诉", "物流/投诉"]), {}, "row 4.*--task"),
        (in_cells(str), {"task": "single"}, "Row 4.*several labels"),
        (table(["text", "一级", "二级"], [["a", "x"], ["", "y"]]), {}, "Row 3.*一级"),
        (
            table(["text", "一级", "二级"], [["a", "x"], ["b", "y"], ["a,b", "x,y"]]),
            {},
            "Row 4.*upper level",
        ),
        (
            table(["text", "a", "b"], [[x, y] for x in "pqr" for y in "xy"]),
            {"label": ["a", "b"]},
            "--task",
        ),
        (in_cells(str), {"text": ["text", "1"]}, "twice"),
        (flags("x", ""), {"label": NAMES}, "row 2.*物流.*Write 1"),
        (flags(1, 0).replace('"1"', '"11"', 1), {"label": NAMES}, "row 2.*物流.*neither 0 nor 1"),
        (in_cells(lambda labels: [int(x in labels) for x in NAMES]), {}, "lists of 0 and 1"),
        (in_cells(str, ["售后|退货", "售后|其他", "物流|延误", "物流|其他"]), {}, "row 2.*--task"),
    ],
)
def test_what_cannot_be_told_is_asked(read, content, options, message):
    with pytest.raises(DataError, match=message):
        read(content, **options)


def test_columns_that_each_hold_a_label_are_no_tree_if_the_task_is_multi(read):
    content = table(["text", "a", "b"], [["物流", "紧急"], ["质量", "退款"], ["物流", ""]] * 2)
    assert read(content, label=["a", "b"], task="multi").labels[0] == ("物流", "紧急")
    assert read(content, label=["a", "b"]).labels[0] == "物流##紧急"


@pytest.mark.parametrize(
    "header",
    [
        ["问题分类", "一级部门", "二级部门"],
        ["问题分类", "一级", "二级"],
        ["sentiment_label", "category_l1", "category_l2"],
        ["情感倾向", "是否追评", "已审核"],
        ["y", "is_test", "checked"],
        ["type", "escalated", "resolved"],
    ],
)
def test_a_column_with_the_name_of_a_label_comes_before_levels_and_flags(read, header):
    assert read(table(["text", *header], [[1, 1, 0], [0, 1, 1], [0, 0, 1]])).labels == [
        "1",
        "0",
        "0",
    ]


@pytest.mark.parametrize(
    ("known", "header", "rows", "expected"),
    [
        (NAMES, ["分类", "一级部门", "二级部门"], [["质量", "物流", "一组"]], ["分类"]),
        (NAMES, ["一级分类", "二级分类"], [["质量", "破损"]], ["一级分类"]),
        (NAMES, [*NAMES, "是否加急"], [[1, 0, 0, 1, "是"]], NAMES),
        (NAMES, ["投诉", "加急"], [[1, 1]], None),
        (list(map("##".join, PATHS)), ["大类", "小类"], LEVELS, ["大类", "小类"]),
    ],
)
def test_labels_that_are_not_required_must_be_known_classes(
    tmp_path, known, header, rows, expected
):
    (path := tmp_path / "rows.csv").write_text(table(["text", *header], rows), "utf-8")
    with open_table(Source(path), need_label=False, known=KnownClasses(known)) as opened:
        assert opened.plan.roles.get("label") == expected


def test_each_question_of_a_label_studio_project_is_a_column(read):
    def task(text, **answers):
        results = [{"from_name": x, "value": {"choices": [answers[x]]}} for x in answers]
        return {"data": {"text": text}, "annotations": [{"result": results}]}

    content = json.dumps(
        [task("慢", topic="物流", sentiment="差"), task("好", topic="质量", sentiment="好")]
    )
    assert read(content, "export.json", label="topic").labels == ["物流", "质量"]
    with pytest.raises(DataError, match="topic and sentiment could each be the label"):
        read(content, "export.json")


def test_zeros_mean_no_label_and_blanks_mean_not_labelled(read):
    data = read(table(["text", "a", "b"], [[1, 0], [0, 1], [0, 0], ["", ""]]))
    assert (data.labels, data.without_label) == ([("a",), ("b",), ()], [5])
    assert read(table(["text", "a", "b"], [[1, 0], [0, 1]])).labels == ["a", "b"]


def test_annotations_that_disagree_are_not_several_labels(read):
    tasks = json.loads(studio("choices", [["a"], ["b"]] * 3))
    tasks[0]["annotations"] += tasks[1]["annotations"]
    assert read(json.dumps(tasks), "export.json").without_label == [1]
    tasks[0]["annotations"][0] = tasks[0]["annotations"][0] | {"ground_truth": True}
    assert read(json.dumps(tasks), "export.json").labels == ["a", "b"] * 3


def test_numbered_labels_are_named_after_they_are_split(read, tmp_path):
    (names := tmp_path / "names.txt").write_text("x\ny\nz\n")
    assert read(in_cells(str, ["0", "1,2", "2", "0,1"]), label_names=names).labels == [
        ("x",),
        ("y", "z"),
        ("z",),
        ("x", "y"),
    ]


@given(
    st.lists(
        st.text("ab,|[]'\" 、", min_size=1).filter(lambda x: x == x.strip()), min_size=2, max_size=4
    )
)
def test_a_written_cell_reads_back_as_its_labels(names):
    syntax = LabelSyntax((",",))
    if '"' not in "".join(names):
        assert syntax.split(syntax.joined(names)) == names


@pytest.mark.parametrize("seed", range(20))
def test_a_split_keeps_rare_labels_on_both_sides(seed):
    random = np.random.default_rng(seed)
    labels = [{"common"} for _ in range(200)]
    for rare in range(15):
        for row in random.choice(200, 2 + rare % 2, replace=False):
            labels[row].add(f"rare{rare}")
    data = Dataset.of([""] * 200, map(tuple, labels))
    held = hold_out_groups(np.arange(200, dtype=np.uint64), data, 0.2, str(seed))
    assert data.members()[~held].any(0).all()
    assert data.members()[held].any(0).sum() >= 15
    assert 0.1 < held.mean() < 0.35
