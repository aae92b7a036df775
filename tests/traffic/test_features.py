import json

import numpy as np
import orjson
from hypothesis import given
from hypothesis import strategies as st

from tests.support import planted
from textcnn.base.json_rows import RowForm, slot
from textcnn.text.damage import SUSPICIOUS, damage_flags, suspicion_marks
from textcnn.traffic.features import meter_for
from textcnn.traffic.logbook import Logbook

PIECES = st.sampled_from(
    [*"a1 ?+＋%％<＜>&;\\ÃðŸé€\ufffd快", "amp;", "br>", "u4e2d", "E4", "20", "锟斤拷", "鈥", "+b"]
)
HAN = st.text(st.characters(min_codepoint=0x4E00, max_codepoint=0x9FA5), min_size=2, max_size=6)
MISREAD = st.tuples(st.text("的一", max_size=2), HAN).map(
    lambda pair: pair[0] + pair[1].encode().decode("gb18030", "ignore")
)
TEXTS = st.text(st.characters(codec="utf-8") | st.sampled_from(',"\\[]{}\n'), max_size=8)


@given(st.lists(PIECES, max_size=8).map("".join) | MISREAD)
def test_no_damaged_text_is_passed_over_as_unsuspicious(text):
    suspicion = sum(int(suspicion_marks()[min(ord(char), 0xFFFF)]) for char in text)
    assert suspicion >= SUSPICIOUS or not damage_flags(text)


@given(st.lists(st.tuples(TEXTS, st.lists(TEXTS, max_size=2) | st.none(), st.floats(0, 1))), TEXTS)
def test_rows_from_columns_are_what_dicts_would_give(rows, key):
    example = {"p": {key: slot("p")}, "text": slot("text"), "more": slot("more", optional=True)}
    texts, more, shares = ([row[at] for row in rows] for at in range(3))
    columns = {"text": texts, "more": more, "p": np.array(shares)}
    filled = RowForm(orjson.dumps(example) + b"\n").filled(len(rows), columns)
    assert list(map(json.loads, bytes(filled).splitlines())) == [
        {"p": {key: share}, "text": text} | ({} if extra is None else {"more": extra})
        for text, extra, share in rows
    ]


def test_a_batch_is_logged_as_its_texts_would_be_alone(classifier):
    odd = ["", "电话 138-1234-5678", '<br>\n"', "长" * 5_000 + " a@example.com", "😀 hello there"]
    texts = [*planted(20).texts, *odd]
    ids = [f"T{at}" if at % 2 else None for at in range(len(texts))]
    logbook = Logbook(classifier, True)
    scores = classifier.engine.scores
    records = logbook.records(texts, scores(texts), 1.5, ids)
    assert records == [
        logbook.records([text], scores([text]), 1.5, [name])[0]
        for text, name in zip(texts, ids, strict=True)
    ]
    assert [record.text for record in records[-4:-1]] == ["电话 <phone>", odd[2], "长" * 2_000]
    assert [record.features["damage"] for record in records[-4:-1]] == [0, 2, 0]


@given(
    st.lists(
        st.text(st.sampled_from("快递a1<b> \t\x1c\x1f\x85\xa0\u200b\u2028\u3000\ufeff")), max_size=4
    )
)
def test_one_pass_measures_what_two_do(classifier, texts):
    meter = meter_for(classifier)
    answers, measured = meter.answer_and_measure(texts)
    assert (answers.rows == classifier.engine.predict(texts).rows).all()
    assert (
        measured.features == meter.measure(texts, classifier.engine.scores(texts)).features
    ).all()
