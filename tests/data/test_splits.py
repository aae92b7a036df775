import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import planted
from textcnn.curation.audit import audit
from textcnn.data.dataset import Dataset
from textcnn.data.splits import hold_out_groups, hold_out_newest
from textcnn.data.stored import load_rows
from textcnn.errors import DataError
from textcnn.settings import load_settings
from textcnn.text.likeness import near_groups
from textcnn.text.tokenizer import default_tokenizer
from textcnn.training.corpus import split_corpus
from textcnn.workflows.prepared import TEST, TRAIN
from textcnn.workflows.stages import prepare_stage


def groups_of(texts):
    return near_groups(default_tokenizer().scan(texts))


def held_out(data):
    return hold_out_groups(groups_of(data.texts), data, 0.2, "test")


@pytest.mark.parametrize(
    ("first", "second", "together"),
    [
        ("快递太慢了！", " 快遞 太慢了! ", True),
        ("订单 1234 还没发货", "订单 98 还没发货", True),
        (
            "core.12 at 0x00af: cannot load /p/a/b.rts",
            "core.7 at 0xff01: cannot load /home/x/y",
            True,
        ),
        ("衣服洗了一次就掉色了真的很失望再也不买", "衣服洗了一次就掉色了真的很失望再也不来", True),
        ("快递太慢了", "衣服掉色了", False),
        ("E1001", "E2002", False),
    ],
)
def test_near_duplicates_share_a_group(first, second, together):
    assert (len(set(groups_of([first, second]))) == 1) == together


def test_a_row_keeps_its_side_when_rows_are_added():
    data = planted(1_500)
    before = held_out(data.take(np.arange(1_000)))
    after = held_out(data)
    assert (before == after[:1_000]).all()
    assert 0.15 < after.mean() < 0.25


@given(st.lists(st.tuples(st.integers(0, 12), st.sampled_from("abcd")), min_size=1, max_size=40))
def test_every_class_reaches_training_and_no_group_is_parted(rows):
    groups = np.array([g for g, _ in rows], np.uint64)
    labels = np.array([x for _, x in rows])
    held = hold_out_groups(groups, Dataset.of(labels.tolist(), labels.tolist()), 0.5, "test")
    assert set(labels[~held]) == set(labels)
    assert not set(groups[held]) & set(groups[~held])


def test_equal_times_stay_on_one_side():
    assert hold_out_newest(np.array([3.0, 1, 3, 2, 1, 3]), 0.2, "").tolist() == [1, 0, 1, 0, 0, 1]
    with pytest.raises(DataError, match="same time"):
        hold_out_newest(np.ones(5), 0.2, "")


def test_time_outranks_classes_and_groups(tmp_path):
    lines = [
        f"同一句话,{'new' if day == 10 else 'ab'[day % 2]},2026年12月{day}日"
        for day in range(10, 0, -1)
    ]
    (path := tmp_path / "dated.csv").write_text(
        "\n".join(["text,label,day", *lines, "没有日期,a,"]), "utf-8"
    )
    notes = prepare_stage(path, load_settings(None, ["data.time=day"]), tmp_path)
    assert load_rows(tmp_path / TEST).labels == ["new", "b"]
    assert len(load_rows(tmp_path / TRAIN)) == 9
    assert "The training rows have no new." in notes


def test_audit_names_the_rows_of_each_finding():
    rows = [
        ("太慢了", "a"),
        ("太慢了 ", "b"),
        ("第1单没到", "a"),
        ("第2单没到", "a"),
        ("call 13800000000", "a"),
    ]
    found = audit(Dataset.of(*zip(*rows, strict=True)))
    assert (found.rows, found.labels) == (5, {"a": 4, "b": 1})
    assert (
        [group.rows for group in found.conflicts] == [g.rows for g in found.duplicates] == [[1, 2]]
    )
    assert [group.rows for group in found.near_duplicates] == [[3, 4]]
    assert (found.rare_classes["b"], found.personal_data) == ([2], {"phone": [5]})
    assert (found.scripts, found.lengths["longest"], found.longest_row) == (
        {"han": 4, "latin": 1},
        16,
        5,
    )


@pytest.mark.parametrize("count", [600, 4_000])
def test_rows_without_a_date_are_on_both_sides_and_the_others_by_time(tmp_path, count):
    rows = planted(count)
    lines = (
        f"{text},新话题," if at % 5 == 0 else f"{text},{label},2026-03-{1 + 28 * at // count:02}"
        for at, (text, label) in enumerate(zip(rows.texts, rows.labels, strict=True))
    )
    (path := tmp_path / "rows.csv").write_text("\n".join(["text,label,day", *lines]), "utf-8")
    settings = load_settings(None, ["data.time=day"])
    prepare_stage(path, settings, tmp_path)
    training, test = (load_rows(tmp_path / side) for side in (TRAIN, TEST))
    assert 0.1 < test.counts["新话题"] / (count / 5) < 0.3
    assert training.times.max() < test.times[np.isfinite(test.times)].min()
    corpus = split_corpus(training, settings.train, None)
    assert "新话题" in training.take(corpus.validation).labels
    for fit, held in corpus.folds:
        times = training.times[held]
        assert training.times[fit].max() < times[np.isfinite(times)].min()
        assert not set(fit) & set(corpus.folds[0].held)
