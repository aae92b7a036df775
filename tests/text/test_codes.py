"""Long numbers that are evidence, and those that are people's."""

import subprocess
import sys

import pytest

from tests.support import ROOT, fit, planted
from textcnn import Classifier
from textcnn.data.audit import audit
from textcnn.data.dataset import Dataset
from textcnn.text.codes import FEWEST_ROWS, recurring_codes, tokenizer_for

FILLERS = planted(240, 61, 1.0).texts
CODES = {"80070005": "权限", "80070057": "参数", "0000701": "网络"}


def rows_with(number, count=20, before="错误 "):
    return [f"{text}{before}{number}" for text in FILLERS[:count]]


@pytest.fixture(scope="module")
def logs():
    pairs = [(f"{text} 13912345678 报错 {code}", CODES[code]) for code in CODES for text in FILLERS]
    return Dataset.of(*zip(*pairs, strict=True))


@pytest.fixture(scope="module")
def saved(logs, tmp_path_factory):
    fit(logs).save(path := tmp_path_factory.mktemp("codes") / "logs.textcnn")
    return path


def test_lines_that_differ_only_by_a_code_are_told_apart(logs, saved):
    classifier = Classifier.load(saved)
    answers = classifier.predict([f"第 12 {code} 今天" for code in CODES])
    assert [answer.label for answer in answers] == list(CODES.values())
    assert classifier.explain("今天 80070057").top(1)[0].text.endswith("80070057")
    assert audit(logs).conflicts == []
    assert b"13912345678" not in saved.read_bytes()


def test_only_a_models_own_codes_escape_masking(saved):
    text = "80070005 87654321, 010-80070005 a%40b.cn"
    assert Classifier.load(saved).mask(text) == "80070005 <phone>, <phone> <email>"
    released = Classifier.load(ROOT / "tests/fixtures/format-1.textcnn")
    assert released.mask(f"{text} 555.0199").endswith(", <phone> <email> <phone>")


def test_a_model_that_continues_from_another_keeps_its_codes(logs, saved):
    few = Dataset.of([f"{text} {code}" for code in CODES for text in FILLERS[:5]], sorted(
        list(CODES.values()) * 5, key=list(CODES.values()).index))  # fmt: skip
    assert fit(few, start_from=str(saved)).mask("80070057") == "80070057"


def test_a_code_takes_many_different_rows():
    assert recurring_codes(rows_with("80070005", FEWEST_ROWS)) == ["80070005"]
    assert recurring_codes(rows_with("80070005", FEWEST_ROWS - 1) * 50) == []
    assert recurring_codes(rows_with("E80070005", before="手机报错")) == ["80070005"]


@pytest.mark.parametrize(
    ("before", "number"),
    [
        ("", "13800138000"),
        ("", "138 00138000"),
        ("", "138.00138000"),
        ("", "5550100199"),
        ("", "123456789"),
        ("", "11010519491231002X"),
        ("", "110105 19491231 002X"),
        ("", "110105/19491231/0021"),
        ("", "010-87654321"),
        (" +852 ", "61234567"),
        ("电话是", "61234567"),
        ("手機號碼：", "61234567"),
        (" call me on ", "61234567"),
        ("请联系陈生 ", "61234567"),
        (" my mobile no. is: ", "51234567"),
        ("热线", "31234567"),
        ("", "91234567是我的手机号"),
    ],
)
def test_phone_and_id_numbers_are_never_codes_however_often_they_occur(before, number):
    texts = rows_with(number, 200, before)
    tokenizer = tokenizer_for(texts)
    assert tokenizer.rules.codes == ()
    assert not any(map(str.isdigit, tokenizer.mask(number)))


def test_numbers_and_addresses_as_they_are_spoken_or_disguised_are_masked():
    mask = tokenizer_for([]).mask
    assert mask("打幺三八零零一三八零零零或 zhang#qq.com") == "打<phone>或 <email>"
    assert mask("二零二六年一二三 index#part.two") == "二零二六年一二三 index#part.two"


@pytest.mark.parametrize(("unit", "tail"), [("1 ", "11.11.11.11"), ("80070005 ", ""), ("1-", "2")])
def test_a_long_chain_of_numbers_is_not_read_again_from_each_of_them(saved, unit, tail):
    """It would then take many minutes, and not a fraction of a second."""
    text = f"{unit!r} * 900_000 + {tail!r}"
    script = f"import textcnn; textcnn.Classifier.load({str(saved)!r}).explain({text})"
    assert subprocess.run([sys.executable, "-c", script], timeout=100).returncode == 0
