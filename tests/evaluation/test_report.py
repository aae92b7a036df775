import pytest

from tests.support import fit, planted
from textcnn.data.dataset import Dataset

HOSTILE = "</script><script>alert(1)</script>"


def hostile(data):
    texts = [f"{text}<img src=x onerror=alert(2)> 13912345678" for text in data.texts]
    return Dataset.of(texts, (label.replace("投诉", HOSTILE) for label in data.labels))


@pytest.mark.parametrize(("language", "words"), [("zh", "各类别表现"), ("en", "Each class")])
def test_the_report_stands_alone_and_users_text_stays_text(cli, page, tmp_path, language, words):
    (training := hostile(planted(400, noise=0.2))).save(tmp_path / "train.jsonl")
    hostile(planted(300, 1, 0.2)).save(tmp_path / "test.jsonl")
    fit(training).model.save(tmp_path / "m")
    options = "--train", "train.jsonl", "--learning-curve", "--language", language, "--json"
    figures = cli("evaluate", "m", "test.jsonl", "--report", "r.html", *options).json
    page.goto((tmp_path / "r.html").as_uri())
    shown = page.inner_text("body")
    expected = (
        words,
        HOSTILE,
        "<img src=x",
        f"{figures['accuracy']:.1%}",
        f"{figures['baseline']['macro_f1']:.1%}",
    )
    assert [text for text in expected if text not in shown] == []
    assert "13912345678" not in shown
    assert (page.locator("script, img").count(), page.locator("svg").count()) == (0, 3)
    assert "快递" in page.inner_text("#phrases")
    assert page.locator("#confusion mark").count() > 0
