"""The try-it page when things go wrong, and its less usual answers."""

import signal

import pytest
from playwright.sync_api import expect

from tests.core import made_up
from tests.support import fit, planted, running, with_targets
from textcnn.data.dataset import Dataset


@pytest.fixture(scope="module")
def many_path(tmp_path_factory):
    """Twelve classes, of which one has a low threshold of its own."""
    rows = planted(900, noise=0.1)
    model = fit(
        Dataset.of(rows.texts, (f"{x}{at % 3}" for at, x in enumerate(rows.labels))), refit=False
    )
    with_targets(model, threshold={"投诉0": 0.0001}, keep_in_scope=1).save(
        path := tmp_path_factory.mktemp("page") / "m"
    )
    return path


def test_every_class_and_score_can_be_seen_and_a_threshold_is_explained(page, many_path, tmp_path):
    with running(tmp_path, "serve", many_path) as server:
        page.goto(server.url)
        page.click("#go")
        expect(page.locator("#status")).to_have_text("Type a text first.")
        page.fill("#text", "快递今天骂人")
        expect(page.locator("#label")).to_have_text("投诉0")
        expect(page.locator("#remark")).to_contain_text("is more probable")
        scores = page.inner_text(".scores")
        assert ("快递 −" in scores, "骂人 +" in scores) == (True, True)
        styles = {
            page.locator(f"mark.{side}").first.evaluate(
                "x => getComputedStyle(x).textDecorationStyle"
            )
            for side in ("for", "against")
        }
        assert styles == {"solid", "wavy"}
        page.click("summary")
        assert page.locator(".row:visible").count() == 12
        page.screenshot(path=tmp_path / "page.png", full_page=True)
        page.fill("#text", "zzz")
        expect(page.locator("#label")).to_have_text("No label")
        assert page.inner_text("#highlighted") == ""


def test_a_hung_or_stopped_server_is_named_in_the_pages_language(page, model_path, tmp_path):
    with running(tmp_path, "serve", model_path) as server:
        page.goto(server.url)
        page.click("#language")
        page.fill("#text", "快递")
        expect(page.locator("#label")).to_have_text("物流")
        page.fill("#text", "快" * 100_001)
        expect(page.locator("#error")).to_contain_text("文本过长")
        page.fill("#text", "快递")
        expect(page.locator("#result")).to_be_visible()
        server.process.send_signal(signal.SIGSTOP)
        try:
            page.fill("#text", "退钱")
            expect(page.locator("#result")).to_be_hidden()
            expect(page.locator("#error")).to_contain_text("没有响应", timeout=15_000)
        finally:
            server.process.send_signal(signal.SIGCONT)
    page.click("#go")
    expect(page.locator("#error")).to_contain_text("无法连接")


def test_long_labels_fit_a_phone_and_one_class_is_not_folded_away(page, tmp_path):
    rows = planted(600)
    names = [f"C##{'W' * 60}{label}{at % 3}" for at, label in enumerate(rows.labels)]
    kept = [at for at, name in enumerate(names) if not name.endswith("投诉2")]
    eleven = Dataset.of([rows.texts[at] for at in kept], [names[at] for at in kept])
    fit(eleven, refit=False).save(tmp_path / "m")
    page.set_viewport_size({"width": 360, "height": 700})
    with running(tmp_path, "serve", tmp_path / "m") as server:
        page.goto(server.url)
        page.fill("#text", "快递今天到")
        expect(page.locator("#label")).to_contain_text("C › WWW")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("#more")).to_be_hidden()


def test_an_unsure_answer_names_the_label_that_is_most_in_doubt(page, classifier, tmp_path):
    with_targets(classifier, threshold={"物流": 1.0}, keep_in_scope=1).save(tmp_path / "m")
    share = classifier.predict(["快递今天到"])[0].confidence
    shown = f"{share:.1%}" if share < 0.9995 else ">99.9%"
    with running(tmp_path, "serve", tmp_path / "m") as server:
        page.goto(server.url)
        page.fill("#text", "快递今天到")
        expect(page.locator("#remark")).to_contain_text(f"Most of it is about “物流”, at {shown}.")


def test_switching_model_keeps_the_language_and_the_text(page, model_path, tmp_path):
    (tmp_path / "fields.textcnn").write_bytes(made_up.model_files()["fields"])
    with running(tmp_path, "serve", f"topic={model_path}", "fields.textcnn") as server:
        page.goto(server.url)
        page.click("#language")
        page.fill("#text", "快递")
        page.click("#names >> text=fields")
        expect(page.get_by_label("标题")).to_have_value("快递")
        expect(page.locator("#version")).to_contain_text("模型 fields")
        page.get_by_label("body").fill("没到")
        page.click("#names >> text=topic")
        expect(page.locator("#label")).to_have_text("物流")
        page.click("#names >> text=fields")
        expect(page.get_by_label("body")).to_have_value("没到")
        page.reload()
        expect(page.locator("#names b")).to_have_text("fields")
        expect(page.locator("#go")).to_have_text("分类")


def test_an_unknown_name_opens_no_other_model(page, model_path, tmp_path):
    with running(tmp_path, "serve", model_path) as server:
        page.goto(f"{server.url}/?name=<b>urgency")
        expect(page.locator("#error")).to_contain_text("no model called “<b>urgency”")
        expect(page.locator("#text")).to_be_disabled()
        page.screenshot(path=tmp_path / "unknown.png")
        page.click("#names >> text=textcnn")
        page.fill("#text", "快递")
        expect(page.locator("#label")).to_have_text("物流")
