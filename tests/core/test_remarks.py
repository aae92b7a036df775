"""What the core says about an answer's thresholds is true of the figures that are shown."""

from collections import Counter

import pytest
from playwright.sync_api import expect

from tests.core import made_up
from textcnn import Classifier

FILES = made_up.model_files() | {"strict": made_up.model_with_high_cutoffs()}


def remarked(name):
    """Each text that has a remark, with that and its answer."""
    model = Classifier(FILES[name])
    texts = made_up.texts(1_500)
    remarks = map(model.engine.remark, texts)
    return list(zip(texts, remarks, model.predict(texts), strict=True))


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("many", set()),
        ("tree", {"in_doubt", "own_threshold"}),
        ("several", {"in_doubt"}),
        ("strict", {"closest"}),
    ],
)
def test_a_remark_agrees_with_its_answer(name, kinds):
    seen = Counter()
    for _, remark, answer in remarked(name):
        if not remark:
            assert answer.rule or answer.reason not in ("low_confidence", "unsure_leaf")
            continue
        seen[remark["kind"]] += 1
        label, shown = remark["label"], answer.probabilities
        if remark["kind"] == "in_doubt":
            assert remark["probability"] == shown[label]
            assert not any(own.startswith(f"{label}##") for own in answer.labels)
        elif remark["kind"] == "closest":
            assert answer.labels == [label]
            assert remark["probability"] < remark["threshold"]
        else:
            assert (label in answer.labels, remark["other"] in answer.labels) == (True, False)
            assert remark["threshold"] <= remark["probability"] < shown[remark["other"]]
    assert set(seen) == kinds


def test_the_page_says_that_a_label_under_its_threshold_came_closest(cli, page, tmp_path):
    text, remark, _ = next(found for found in remarked("strict") if found[1] and found[0].isalpha())
    (tmp_path / "m").write_bytes(FILES["strict"])
    cli("export", "m", "--format", "html", "-o", "try.html")
    page.goto((tmp_path / "try.html").as_uri())
    page.fill("#text", text)
    expect(page.locator("#remark")).to_contain_text(
        f"came closest, with {remark['probability']:.1%} where it needs 90.0%."
    )
