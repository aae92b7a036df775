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
        assert have_near_copy(scan([text + mark]), sketches(scan([text]))[:, :width]).all()


TAGS = [
    "【用户反馈】{}",
    "{} 来自iPhone客户端",
    "{} 来自Android客户端",
    "转发邮件：{} 订单号{number}",
]
SHORT = [f"{first}{second}" for first in "好快贵咸冷少慢脏" for second in "吃送卖做洗装"]


def tagged(tag):
    return [tag.format(text, number=1_000 + at) for at, text in enumerate(SHORT)]


def test_a_tag_or_a_signature_never_makes_a_new_text_however_short():
    groups = near_groups(scan([*SHORT, *(x for tag in TAGS for x in tagged(tag))]))
    assert (groups.reshape(1 + len(TAGS), -1) == groups[: len(SHORT)]).all()


@pytest.mark.parametrize("width", MATCHING_BITS)
@pytest.mark.parametrize(("trained", "asked"), [("{}", TAGS[0]), (TAGS[3], "{}")])
def test_sketches_see_through_tags_on_either_side(trained, asked, width):
    found = have_near_copy(scan(tagged(asked)), sketches(scan(tagged(trained)))[:, :width])
    assert found.all()


def test_texts_that_differ_in_their_template_are_no_near_copies():
    returns, invoices = tagged("我要申请退货{}"), tagged("请帮忙开发票{}")
    groups = near_groups(scan(returns + invoices))
    assert not set(groups[: len(SHORT)]) & set(groups[len(SHORT) :])
    assert not have_near_copy(scan(returns), sketches(scan(invoices))).any()


def test_texts_of_only_symbols_or_codes_are_told_apart():
    assert len(set(near_groups(scan(["👍", "👎", "404", "500", "404。"])))) == 4


def test_a_groups_key_is_what_it_was_in_earlier_versions():
    assert near_groups(scan(["订单 123 还没到，快点！"])).tolist() == [7725127460234748161]


@pytest.mark.parametrize(("width", "least"), [(16, 0.97), (8, 0.8)])
def test_sketches_find_reworded_copies_and_few_other_texts(width, least):
    texts = planted(2_000).texts
    stored = sketches(scan(texts))[:, :width]
    assert have_near_copy(scan([f"{x}啊" for x in texts]), stored).mean() > least
    assert have_near_copy(scan(planted(2_000, 1).texts), stored).mean() < 0.03


def test_nothing_stored_matches_nothing():
    assert not have_near_copy(scan(["好", ""]), np.zeros((0, 16), np.uint8)).any()


@pytest.mark.parametrize(("changed", "least", "most"), [(1, 0.97, 1), (3, 0.7, 0.95), (6, 0, 0.1)])
def test_sketches_match_from_about_seventy_percent(changed, least, most):
    """Of 40 characters, so many are changed. That leaves 93%, 80% and 63% in common."""
    codes = np.random.default_rng(0).integers(0x4E00, 0x9FA5, (500, 40))
    texts = ["".join(map(chr, row)) for row in codes]
    codes[:, 2 : 5 * changed : 5] += 1
    found = have_near_copy(scan(["".join(map(chr, row)) for row in codes]), sketches(scan(texts)))
    assert least <= found.mean() <= most
