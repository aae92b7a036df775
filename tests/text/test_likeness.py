import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import planted
from textcnn.text.likeness import MATCHING_BITS, have_near_copy, near_groups, sketches
from textcnn.text.tokenizer import Tokenizer

scan = Tokenizer().scan
wordings = st.text(st.sampled_from("好吃快递没到ab "), min_size=1, max_size=12).filter(str.strip)


@given(wordings, st.sampled_from(["。", "!!", " ?", "…👍"]))
def test_punctuation_never_makes_a_new_text_however_short(text, mark):
    assert len(set(near_groups(scan([text, text + mark, mark + text])))) == 1
    for width in MATCHING_BITS:
        assert have_near_copy(sketches(scan([text + mark])), sketches(scan([text]))[:, :width])


def test_texts_of_only_symbols_or_codes_are_told_apart():
    assert len(set(near_groups(scan(["👍", "👎", "404", "500", "404。"])))) == 4


def test_a_groups_key_is_what_it_was_in_earlier_versions():
    assert near_groups(scan(["订单 123 还没到，快点！"])).tolist() == [7725127460234748161]


@pytest.mark.parametrize(("width", "least"), [(16, 0.97), (8, 0.8)])
def test_sketches_find_reworded_copies_and_few_other_texts(width, least):
    texts = planted(2_000).texts
    stored = sketches(scan(texts))[:, :width]
    assert have_near_copy(sketches(scan([f"{x}啊" for x in texts])), stored).mean() > least
    assert have_near_copy(sketches(scan(planted(2_000, 1).texts)), stored).mean() < 0.03


def test_nothing_stored_matches_nothing():
    assert not have_near_copy(sketches(scan(["好", ""])), np.zeros((0, 16), np.uint8)).any()
