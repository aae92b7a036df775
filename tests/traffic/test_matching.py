"""A label belongs to one answer, and stays with it."""

import os
import random
import time
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import give_labels, planted, true_labels_in, write_log
from textcnn.traffic import parquet_cache
from textcnn.traffic.feedback import add_labels
from textcnn.traffic.folders import feedback_files, segments
from textcnn.traffic.matching import TrueLabel
from textcnn.traffic.record import Record
from textcnn.traffic.table import TrafficTable
from textcnn.traffic.writing import LogSettings, LogWriter

DAY = 86_400
START = time.time() - 10 * DAY


def label(name, id=None, text=None, **more):
    return TrueLabel((name,), id, text, **more)


def serve(log, *answers):
    """Each is a day, an id and a text."""
    writer = LogWriter(LogSettings(str(log)))
    writer.append(
        [
            Record(START + day * DAY, None, "v", "v", "a", "accept", {}, text, id=name)
            for day, name, text in answers
        ]
    )
    writer.close()


def test_a_label_never_attaches_to_a_later_answer(tmp_path):
    serve(tmp_path, (0, "1", "快递"), (5, "2", "退钱"), (5, None, "开裂"))
    early = START + DAY
    given = label("A", "1"), label("B", "2", time=early), label("C", text="开裂", time=early)
    assert give_labels(tmp_path, given).outcomes == ["matched", "too_early", "unknown"]
    serve(tmp_path, (6, "1", "快递"), (7, "1", "别的"))
    assert true_labels_in(tmp_path) == ["A", None, None, None, None]


def test_an_unknown_id_relabels_no_other_ticket_with_its_masked_text(tmp_path):
    serve(tmp_path, (0, "1", "回电 <phone>"), (1, "2", "回电 <phone>"), (2, None, "快递"))
    given = [
        label("A", "1", "回电 13900000001"),
        label("B", "9", "回电 13900000009"),
        label("C", "2", "别的"),
        label("D", "8", "快递"),
    ]
    assert give_labels(tmp_path, given).outcomes == ["matched", "unknown", "other_text", "matched"]
    assert true_labels_in(tmp_path) == ["A", None, "D"]


def test_an_error_code_that_the_log_kept_tells_texts_apart(tmp_path):
    serve(
        tmp_path, (0, None, "报错 80070005"), (1, None, "报错 80070006"), (2, None, "报错 <phone>")
    )
    give_labels(tmp_path, [label("B", text="报错 80070006"), label("C", text="报错 62345678")])
    assert true_labels_in(tmp_path) == [None, "B", "C"]


def test_a_long_text_matches_its_shortened_copy(classifier, tmp_path):
    text = "回电 13900000001 " + "".join(planted(300).texts)
    write_log(tmp_path, classifier, [text], ids=["1"])
    assert give_labels(tmp_path, [label("A", "1", text), label("B", text=text)]).changed == 1
    assert true_labels_in(tmp_path) == ["B"]


def test_a_log_without_texts_checks_a_rows_text_by_its_measurements(classifier, tmp_path):
    first = [
        "快递",
        "退钱",
        "回电 13900000001",
        "好" * 5_000 + "完了",
        "标题\x1f正文 a",
        "报错 80070005",
    ]
    ids = list(map(str, range(6)))
    for texts in (first, ["快递", *planted(5).texts]):
        write_log(tmp_path, classifier, texts, ids=ids, keep_text=False)
    by_id = give_labels(tmp_path, [label("A", name) for name in ids])
    assert by_id.outcomes == ["matched", *["ambiguous"] * 5]
    given = [label("B", name, text) for name, text in zip(ids, first, strict=True)]
    assert give_labels(tmp_path, [*given, label("C", "1", "别的工单")]).outcomes[6] == "other_text"
    assert true_labels_in(tmp_path) == [None, *"BBBBBB", *[None] * 5]


@pytest.mark.parametrize("is_request", [False, True])
@pytest.mark.parametrize("key", [{"id": "1"}, {"text": "快递"}])
def test_the_latest_label_wins(tmp_path, key, is_request):
    serve(tmp_path, (0, "1", "快递"), (1, "1", "快递"))
    for name, reason in (("A", None), ("B", "correction"), ("A", None), ("C", None)):
        added = give_labels(
            tmp_path, [label(name, **key, picked_for=reason)], is_request=is_request
        )
        assert (added.changed, list(filter(None, true_labels_in(tmp_path)))) == (1, [name])


def test_a_label_that_is_sent_again_outlives_its_first_copy(tmp_path):
    def age(path):
        os.utime(path, (0, time.time() - 40 * DAY))

    serve(tmp_path, (0, "1", "快递"))
    give_labels(tmp_path, [label("A", "1")])
    (first,) = feedback_files(tmp_path)
    age(first := first.rename(first.with_name("feedback-20200101.jsonl")))
    (answers,) = segments(tmp_path)
    serve(tmp_path, (9, "1", "快递"))
    assert true_labels_in(tmp_path) == ["A", None]  # It is kept for as long as its answer.
    give_labels(tmp_path, [label("A", "1")])
    age(answers)
    serve(tmp_path)
    assert (first.exists(), true_labels_in(tmp_path)) == (False, ["A"])


@pytest.mark.parametrize("export", ["daily", "cumulative", "dated", "requests"])
def test_a_sample_by_text_labels_each_text_as_often_as_it_was_drawn(tmp_path, export):
    generator = random.Random(0)
    drawn = []
    for day in range(3):
        texts = [
            generator.choice(["你好", "你好", "在吗", f"问题 {day} {at}"]) for at in range(300)
        ]
        served = [(day + at / 1000, None, text) for at, text in enumerate(texts)]
        serve(tmp_path, *served)
        closed = START + (day + 0.9) * DAY if export == "dated" else None
        today = [label("A", text=text, time=closed) for _, _, text in generator.sample(served, 30)]
        drawn += today
        if export == "requests":
            table = TrafficTable(tmp_path)
            for one in today:
                add_labels(table, [one], is_request=True)
                table.refresh()
        else:
            assert give_labels(tmp_path, drawn if export == "cumulative" else today).changed == 30
            assert give_labels(tmp_path, drawn[:30]).changed == 0
    labelled = TrafficTable(tmp_path).rows("SELECT text FROM traffic WHERE truth IS NOT NULL")
    assert Counter(text for (text,) in labelled) == Counter(one.text for one in drawn)


DAYS, IDS, TEXTS = st.integers(0, 3), st.sampled_from([None, "1", "2"]), st.sampled_from("甲乙丙")


@settings(max_examples=40)
@given(
    st.lists(st.tuples(DAYS, IDS, TEXTS), min_size=1, max_size=8),
    st.lists(st.tuples(DAYS, IDS, st.none() | TEXTS), min_size=1, max_size=8),
)
def test_a_label_agrees_with_its_answer_and_loading_it_again_changes_nothing(
    tmp_path_factory, answers, rows
):
    log = tmp_path_factory.mktemp("log")
    serve(log, *(answers := sorted(answers, key=lambda answer: answer[0])))
    rows.sort(key=lambda row: row[0])
    labels = [
        label(str(at), name, text, time=START + day * DAY + 1)
        for at, (day, name, text) in enumerate(rows)
    ]
    outcomes = give_labels(log, labels).outcomes
    truths = true_labels_in(log)
    assert len(set(truths) - {None}) == len(list(filter(None, truths))) >= ("matched" in outcomes)
    for (served, own_id, own_text), truth in zip(answers, truths, strict=True):
        if truth:
            day, name, text = rows[int(truth)]
            assert (served <= day, text in (None, own_text)) == (True, True)
            assert own_id == name or (text and None in (name, own_id))
            earlier = {x[2] for x in answers if x[1] == name and x[0] <= day}
            assert text or len(earlier) == 1
    assert (give_labels(log, labels).changed, true_labels_in(log)) == (0, truths)


@pytest.fixture
def cached_log(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet_cache, "_SMALLEST_KEPT", 0)
    monkeypatch.setattr(parquet_cache, "_QUIET_SECONDS", -1)
    log = tmp_path / "day=1 [a]'s"
    for day in (1, 2):
        serve(log, (day, str(day), "快递"))
        newest = segments(log)[-1]
        newest.rename(log / f"traffic-2026030{day}T000000{newest.name[-19:]}")
    return log


def test_only_a_file_that_has_changed_is_copied_again(cached_log):
    table = TrafficTable(cached_log)
    first, second = sorted(cached_log.glob("*.parquet"))
    made = first.stat().st_mtime_ns
    newest = segments(cached_log)[-1]
    newest.write_bytes(newest.read_bytes() * 2)
    assert len(TrafficTable(cached_log).rows("FROM traffic")) == 3
    assert (first.stat().st_mtime_ns, second.exists(), first.stat().st_mode & 0o7) == (
        made,
        False,
        0,
    )
    assert len(table.rows("FROM traffic")) == 3  # Its copy was deleted under it.


def test_another_reader_of_a_busy_log_does_not_change_what_one_sees(cached_log, monkeypatch):
    monkeypatch.setattr(parquet_cache, "_QUIET_SECONDS", 60)
    table = TrafficTable(cached_log)
    newest = segments(cached_log)[-1]
    newest.write_bytes(newest.read_bytes() * 2)
    assert [len(own.rows("FROM traffic")) for own in (TrafficTable(cached_log), table)] == [3, 2]


def test_a_copy_expires_with_its_texts(cached_log):
    TrafficTable(cached_log)
    os.utime(segments(cached_log)[0], (0, 0))
    serve(cached_log)
    assert [path.name[:14] for path in cached_log.glob("*.parquet")] == ["cache-20260302"]


def test_a_log_that_cannot_be_written_to_is_read(cached_log, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, _: path != cached_log)
    assert len(TrafficTable(cached_log).rows("FROM traffic")) == 2
    assert not list(cached_log.glob("*.parquet"))


def test_several_samples_of_the_same_days_add_up(tmp_path):
    served = [(at / 1000, None, "你好" if at % 5 == 0 else f"问题 {at}") for at in range(1_000)]
    serve(tmp_path, *served)
    random.Random(0).shuffle(served)
    for part in (0, 1, 2, 1):
        give_labels(tmp_path, [label("A", text=text) for *_, text in served[part::4]])
    assert true_labels_in(tmp_path).count("A") == 750


def test_an_older_export_does_not_undo_a_newer_one(tmp_path):
    serve(tmp_path, (0, "1", "快递"))
    for name, day in (("A", 1), ("B", 3), ("C", 2)):
        give_labels(tmp_path, [label(name, "1", time=START + day * DAY)])
    assert true_labels_in(tmp_path) == ["B"]


def test_a_table_that_stays_open_sees_each_later_label(tmp_path):
    serve(tmp_path, *((0, str(at), "快递") for at in range(3)))
    table = TrafficTable(tmp_path)
    for names in ("ABC", "B", "AA", "C"):
        give_labels(tmp_path, [label(name, str(at)) for at, name in enumerate(names)])
        table.refresh()
        rows = table.rows("SELECT truth[1] FROM traffic ORDER BY number")
        assert [name for (name,) in rows] == true_labels_in(tmp_path)
