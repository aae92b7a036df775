"""The gate, once classes have been renamed, merged, split or added."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import textcnn
from tests.support import KEYWORDS, QUICK, fit, planted, with_targets, write_log
from textcnn.data.dataset import Dataset, read_dataset
from textcnn.data.output.new_table import write_table
from textcnn.data.side_tables.class_map import read_class_map
from textcnn.data.source import Source
from textcnn.errors import DataError
from textcnn.labels.class_map import ClassMap

TEST = planted(1_000, 11, 0.1)
# How each change labels a row, and its map
CHANGES = {
    "rename": (lambda _, x: {"物流": "配送"}.get(x, x), [("物流", "配送")]),
    "merge": (lambda _, x: {"投诉": "物流"}.get(x, x), [("投诉", "物流")]),
    "split": (
        lambda text, x: "驿站" if "驿站" in text else x,
        [("物流", "物流"), ("物流", "驿站")],
    ),
}


def relabelled(data, change):
    return Dataset.of(data.texts, map(CHANGES[change][0], data.texts, data.labels))


def forgetful(data):
    """Without two of the twelve other keywords, which costs some points."""
    kept = [at for at, x in enumerate(data.texts) if not any(w in x for w in ("开裂", "退钱"))]
    return data.take(kept)


@pytest.mark.parametrize("change", CHANGES)
def test_a_worse_model_is_never_promoted_and_a_level_one_needs_the_map(
    cli, classifier, model_path, rows, change
):
    write_table(Path("map.csv"), ["old", "new"], CHANGES[change][1])
    relabelled(TEST, change).save(Path("test.jsonl"))
    fit(relabelled(rows, change)).save("level")
    fit(forgetful(relabelled(rows, change))).save("worse")

    def verdict(model, *flags):
        lenient = "--set", "gate.allow_label_removal=true"
        return cli("compare", model_path, model, "test.jsonl", "--json", *lenient, *flags).json[
            "verdict"
        ]

    assert verdict("worse") != "promote"
    assert verdict("worse", "--class-map", "map.csv") == "reject"
    assert verdict("level", "--class-map", "map.csv") == "promote"
    assert change == "split" or verdict("level") == "inconclusive"


def test_a_rename_carries_the_targets_the_replay_and_the_feedback(cli, classifier, rows, tmp_path):
    old = with_targets(classifier, recall={"物流": 0.8})
    old.save("old")
    (tmp_path / "map.csv").write_text("Old;New\n物流;配送\n", "gbk")
    rows.save(tmp_path / "rows.jsonl")
    new = textcnn.train("rows.jsonl", class_map="map.csv", recall={"配送": 0.8}, **QUICK)
    new.save("new")
    assert set(new.labels) == {"配送", *KEYWORDS} - {"物流"}
    TEST.save(tmp_path / "test.jsonl")
    mapped = "--class-map", "map.csv", "--json"
    assert "drops it" not in str(cli("compare", "old", "new", "test.jsonl", *mapped).json)
    write_log(tmp_path / "log", old, TEST.texts)
    assert cli("compare", "old", "new", "log", *mapped).json["changed"]["rows"] < 100
    relabelled(TEST, "rename").save(tmp_path / "final.jsonl")
    accuracy = cli("evaluate", "old", "final.jsonl", *mapped).json["accuracy"]
    assert accuracy == cli("evaluate", "old", "test.jsonl", "--json").json["accuracy"]
    served = cli("feedback", "log", "final.jsonl", *mapped).json["accuracy"]
    assert served == pytest.approx(accuracy, abs=0.01)
    assert cli("drift", "old", "log", "--no-snapshot", *mapped).json["drift"] is False


def test_a_row_of_a_class_that_was_split_or_dropped_loses_its_label(tmp_path):
    write_table(
        tmp_path / "map.xlsx", ["old", "new"], [("a", "a1"), ("a", "a2"), ("b", ""), ("c", "d")]
    )
    Dataset.of("vwxyz", ["a", "a1", "b", "C ", "e"]).save(tmp_path / "rows.jsonl")
    data = read_dataset(Source(tmp_path / "rows.jsonl", class_map=tmp_path / "map.xlsx"))
    assert (data.labels, data.without_label) == (["a1", "d", "e"], [1, 3])


@pytest.mark.parametrize(
    ("content", "message"),
    [("old,new\na,b\nb,c\n", "could then mean"), ("x,y\na,b\n", "one called old")],
)
def test_a_map_that_is_unclear_is_refused(tmp_path, content, message):
    (tmp_path / "map.csv").write_text(content)
    with pytest.raises(DataError, match=message):
        read_class_map(tmp_path / "map.csv")


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("cdefg")), max_size=6))
def test_names_that_share_rows_are_one_family(pairs):
    families = ClassMap(tuple(pairs)).families()
    assert all(families[old] == families[new] for old, new in pairs)
    assert all(families[name] == name for name in families.values())
