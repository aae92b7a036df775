"""Long numbers that are evidence, and those that are people's."""

import subprocess
import sys

import pytest

from tests.support import ROOT, fit, planted
from textcnn import Classifier
from textcnn.curation.audit import audit
from textcnn.data.dataset import Dataset
from textcnn.errors import SettingsError
from textcnn.settings import load_settings
from textcnn.text.codes import FEWEST_TEXTS
from textcnn.text.tokenizer import default_tokenizer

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
    fit(logs, codes=list(CODES)).save(path := tmp_path_factory.mktemp("codes") / "logs.textcnn")
    return path


def test_lines_that_differ_only_by_a_code_are_told_apart(logs, saved):
    classifier = Classifier.load(saved)
    answers = classifier.predict([f"第 12 {code} 今天" for code in CODES])
    assert [answer.label for answer in answers] == list(CODES.values())
    assert classifier.explain("今天 80070057").top(1)[0].text.endswith("80070057")
    assert audit(logs, CODES).conflicts == []
    assert b"13912345678" not in saved.read_bytes()


def test_only_a_models_own_codes_escape_masking(saved):
    text = "80070005 87654321, 010-80070005 a%40b.cn"
    assert Classifier.load(saved).sections.text.mask(text) == "80070005 <phone>, <phone> <email>"
    released = Classifier.load(ROOT / "tests/fixtures/format-1.textcnn")
    assert released.sections.text.mask(f"{text} 555.0199").endswith(", <phone> <email> <phone>")


def test_a_model_that_continues_from_another_keeps_its_codes(logs, saved):
    few = Dataset.of([f"{text} {code}" for code in CODES for text in FILLERS[:5]], sorted(
        list(CODES.values()) * 5, key=list(CODES.values()).index))  # fmt: skip
    assert fit(few, start_from=str(saved)).sections.text.mask("80070057") == "80070057"


def test_a_regular_customers_landline_stays_out_of_the_model():
    rows = planted(200)
    texts = [text + "62318874" * (at % 5 == 0) for at, text in enumerate(rows.texts)]
    model = fit(Dataset.of(texts, rows.labels), max_epochs=1)
    assert b"62318874" not in model.to_bytes()
    assert model.sections.text.mask("报错62318874") == "报错<phone>"


def test_the_codes_that_an_earlier_version_guessed_are_masked_in_logs_and_reports():
    released = Classifier.load(ROOT / "tests/fixtures/format-2/everything.textcnn")
    assert released.info().codes == ["80070005"]
    assert "80070005" not in released.sections.text.mask("80070005")


def test_the_audit_points_to_numbers_that_may_be_codes_and_does_not_quote_them():
    def audited(texts, codes=()):
        return audit(Dataset.of(texts, ["a"] * len(texts)), codes)

    found = audited(rows_with("80070005", FEWEST_TEXTS))
    assert found.recurring_numbers == [list(range(1, FEWEST_TEXTS + 1))]
    assert "train.codes" in found.summary()[-1]
    assert "80070005" not in str(found.summary())
    assert audited(rows_with("80070005"), ["80070005"]).recurring_numbers == []
    assert audited(rows_with("80070005", FEWEST_TEXTS - 1) * 50).recurring_numbers == []
    assert audited(rows_with("13800138000")).recurring_numbers == []


def test_a_mobile_number_cannot_be_listed_as_a_code():
    assert load_settings(None, ["train.codes=[80070005]"]).train.codes == ("80070005",)
    with pytest.raises(SettingsError, match="seven or eight digits"):
        load_settings(None, ["train.codes=[13800138000]"])


def test_numbers_and_addresses_as_they_are_spoken_or_disguised_are_masked():
    mask = default_tokenizer().mask
    assert mask("打幺三八零零一三八零零零或 zhang#qq.com") == "打<phone>或 <email>"
    assert mask("二零二六年一二三 index#part.two") == "二零二六年一二三 index#part.two"


@pytest.mark.parametrize(("unit", "tail"), [("1 ", "11.11.11.11"), ("80070005 ", ""), ("1-", "2")])
def test_a_long_chain_of_numbers_is_not_read_again_from_each_of_them(saved, unit, tail):
    """It would then take many minutes, and not a fraction of a second."""
    text = f"{unit!r} * 900_000 + {tail!r}"
    script = f"import textcnn; textcnn.Classifier.load({str(saved)!r}).explain({text})"
    assert subprocess.run([sys.executable, "-c", script], timeout=100).returncode == 0
