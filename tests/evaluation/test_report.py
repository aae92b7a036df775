import pytest

import textcnn
from tests.support import KEYWORDS, fit, planted, with_targets
from textcnn.data.dataset import Dataset
from textcnn.evaluation.evaluate import evaluate
from textcnn.evaluation.findings import hardest_class, mix_ups

HOSTILE = "</script><script>alert(1)</script>"


def hostile(data):
    texts = [f"{text}<img src=x onerror=alert(2)> 13912345678" for text in data.texts]
    return Dataset.of(texts, (label.replace("投诉", HOSTILE) for label in data.labels))


@pytest.mark.parametrize(("language", "words"), [("zh", "各类别表现"), ("en", "Each class")])
def test_the_report_stands_alone_and_users_text_stays_text(cli, page, tmp_path, language, words):
    (training := hostile(planted(400, noise=0.2))).save(tmp_path / "train.jsonl")
    hostile(planted(300, 1, 0.2)).save(tmp_path / "test.jsonl")
    fit(training).save(tmp_path / "m")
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


def test_the_tile_shows_what_the_model_really_accepts(cli, page, model_path, tmp_path):
    (test := planted(600, 71, 0.3)).save(tmp_path / "test.jsonl")
    cli("policy", model_path, "--precision", 0.95, "-o", "strict")
    shares = {}
    for model in ("strict", model_path):
        answers = cli("predict", model, "--file", "test.jsonl", "--json").lines
        right = [
            answer["label"] == label
            for answer, label in zip(answers, test.labels, strict=True)
            if answer["decision"] == "accept"
        ]
        shares[model] = len(right) / len(test)
        options = "--report", "r.html", "--lang", "en", "--json"
        figures = cli("evaluate", model, "test.jsonl", *options).json
        assert figures["automation"] == {
            "share": shares[model],
            "precision": sum(right) / len(right),
        }
        page.goto((tmp_path / "r.html").as_uri())
        assert page.inner_text("#automation b") == f"{shares[model]:.1%}"
        assert "upper limit" in page.inner_text("#charts")
    assert shares["strict"] < shares[model_path] == 1
    assert f"would accept {shares['strict']:.0%}" in page.inner_text("#summary")


def test_the_report_says_all_that_the_terminal_says(cli, page, model_path, rows, tmp_path):
    new = planted(200, 72)
    texts = [*new.texts, rows.texts[0], "发票丢了", "zzz", "qqq"]
    Dataset.of(texts, [*new.labels, rows.labels[0], "发票", "物流", "物流"]).save(
        tmp_path / "t.jsonl"
    )
    result = cli("evaluate", model_path, "t.jsonl", "--report", "r.html", "--lang", "en", "--json")
    page.goto((tmp_path / "r.html").as_uri())
    caveats = page.locator("#caveats li").all_inner_texts()
    assert [caveat in result.err for caveat in caveats] == [True] * 3
    expected = "1 row is set aside", "发票", "2 texts"
    assert all(words in caveat for words, caveat in zip(expected, caveats, strict=True))
    counts = page.locator(".matrix td").all_inner_texts()
    assert sum(int(count or 0) for count in counts) == len(texts) - 1 == result.json["rows"]


def many_classes(count, seed):
    """Long names, and a fifth of the rows with the next class's keyword."""
    names = [
        f"a_rather_long_class_name_without_spaces_{n}_客户反馈的一个很长的类别"
        for n in range(count)
    ]
    numbers = [n % count for n in range(max(6 * count, 300))]
    texts = [
        f"{x} k{(n + (at % 5 == seed)) % count}"
        for at, (n, x) in enumerate(zip(numbers, planted(len(numbers), seed, 1).texts, strict=True))
    ]
    return Dataset.of(texts, (names[n] for n in numbers))


@pytest.mark.parametrize("classes", [2, 12, 77, 500])
def test_the_report_is_whole_on_a_phone_a_desktop_and_paper(page, tmp_path, classes):
    model = fit(training := many_classes(classes, 0), max_epochs=1, refit=False)
    textcnn.evaluate(
        model,
        many_classes(classes, 1),
        training=training if classes < 100 else None,
        report=tmp_path / "r.html",
    )
    page.goto((tmp_path / "r.html").as_uri())
    for media, width in (("screen", 360), ("screen", 1_200), ("print", 700)):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 900})
        page.screenshot(path=tmp_path / f"{width}.png", full_page=classes < 20)
        overflowing = (
            "[...document.querySelectorAll('html, section')]"
            ".filter(x => x.scrollWidth > x.clientWidth).map(x => x.id)"
        )
        assert page.evaluate(overflowing) == [], (media, width)
    assert page.locator("#classes tbody tr").count() == classes
    order = [section.get_attribute("id") for section in page.locator("#classes, #confusion").all()]
    assert (order[0], page.locator(".matrix").count()) == (
        ("classes", 1) if classes <= 12 else ("confusion", 0)
    )


def test_the_report_states_the_target_and_that_these_rows_miss_it(cli, page, classifier, tmp_path):
    with_targets(classifier, precision=0.95, recall={"投诉": 0.7}).save("strict")
    rows = planted(600, 73)
    Dataset.of(rows.texts, ["物流"] * 200 + rows.labels[200:]).save(tmp_path / "t.jsonl")
    result = cli("evaluate", "strict", "t.jsonl", "--report", "r.html", "--lang", "en", "--json")
    (miss,) = result.json["missed_targets"]
    delivered = result.json["automation"]["precision"]
    assert (miss["target"], miss["reached"], miss["is_certain"]) == (0.95, delivered, True)
    page.goto((tmp_path / "r.html").as_uri())
    assert f"misses its target on these rows: {delivered:.1%}" in page.inner_text("#caveats")
    assert "Its target is that 95.0%" in page.inner_text("#summary")
    assert "find 70.0% of “投诉”" in page.inner_text("#summary")


def test_every_automation_figure_of_the_report_is_in_the_json(cli, model_path, tmp_path):
    planted(600, 74, 0.1).save(tmp_path / "t.jsonl")
    said = cli(
        "evaluate", model_path, "t.jsonl", "--report", "r.html", "--lang", "en", "--json"
    ).json
    page = (tmp_path / "r.html").read_text("utf-8")
    forecast = said["automation_if_asked"]
    assert (
        f"accept {forecast['share']:.0%} of these texts, with {forecast['precision']:.1%}" in page
    )
    assert f"With hindsight, {said['automation_with_hindsight']:.0%}" in page
    assert said["automation_curve"][-1] == [1, pytest.approx(said["accuracy"])]


def test_two_rows_do_not_make_a_class_the_hardest(classifier):
    rows = planted(400, 75, 0.1, dict(list(KEYWORDS.items())[:3]))
    result = evaluate(
        classifier, Dataset.of([*rows.texts, "快递呢", "包裹呢"], [*rows.labels, "投诉", "投诉"])
    )
    assert result.metrics.per_class["投诉"].recall == 0
    assert hardest_class(result) in ("质量", "退款")
    assert hardest_class(evaluate(classifier, rows.take(range(9)))) is None


def test_missed_and_added_labels_are_among_the_commonest_mistakes(page, tmp_path):
    rows = planted(900, 76)
    model = fit(Dataset.of(rows.texts, [(f"售后##{label}",) for label in rows.labels]))
    texts = ["快递包裹", "快递今天到", "快递还是这个", "快递开裂掉色发货"]
    labels = [("售后##物流", "售后##投诉")] * 3 + [("售后##物流",)]
    result = textcnn.evaluate(model, texts, labels, report=tmp_path / "r.html", language="en")
    found = [(x.true, x.predicted, x.rows) for x in mix_ups(result)]
    assert found == [("售后##投诉", None, 3), (None, "售后##质量", 1)]
    page.goto((tmp_path / "r.html").as_uri())
    shown = page.inner_text("main")
    assert ("“售后 › 投诉” missed" in shown, "added wrongly 1 text\n" in shown) == (True, True)
    assert "##" not in shown


def test_the_chart_of_automation_is_drawn_against_the_models_own_target(classifier, tmp_path):
    model = with_targets(classifier, precision=0.6, keep_in_scope=1)
    test = planted(600, 71, 0.3)
    result = textcnn.evaluate(model, test, report=tmp_path / "r.html", language="en")
    assert 0.6 < result.accuracy < 0.95
    assert result.hindsight_share == 1
    assert "line is 60.0%. With hindsight, 100%" in (tmp_path / "r.html").read_text()


def shown(page, tmp_path, model, *rows):
    result = textcnn.evaluate(model, *rows, report=tmp_path / "r.html", language="en")
    page.goto((tmp_path / "r.html").as_uri())
    return result


def test_the_upper_limit_is_exact_when_it_is_small(page, classifier, tmp_path):
    rows = planted(1_000, 77, 0.3)
    answers = classifier.predict(rows.texts)
    surest = sorted(range(1_000), key=lambda at: -answers[at].confidence)[:30]
    labels = [
        answer.label if at in surest else "物流" if answer.label == "退款" else "退款"
        for at, answer in enumerate(answers)
    ]
    result = shown(page, tmp_path, classifier, rows.texts, labels)
    assert result.metrics.rows == 1_000
    assert [at.with_hindsight for at in result.by_precision.values()] == [0.033, 0.031, 0.03]
    assert "With hindsight, 3.1% of" in page.inner_text("#charts")


@pytest.mark.parametrize("target", [None, 0.8])
def test_the_share_automated_is_given_at_three_precisions(page, classifier, tmp_path, target):
    model = with_targets(classifier, precision=target) if target else classifier
    test = planted(600, 71, 0.1)
    result = shown(page, tmp_path, model, test)
    lines = page.locator("#precisions tbody tr").all_inner_texts()
    assert [line.split()[0] for line in lines] == ["80%"] * bool(target) + ["90%", "95%", "99%"]
    delivered = evaluate(with_targets(classifier, precision=0.9), test).automation
    assert f"{delivered.share:.0%}, of which {delivered.precision:.1%} are right" in lines[-3]
    assert result.as_dict()["automation_by_precision"][-3]["if_asked"] == vars(delivered)
    assert result.by_precision[0.9].with_hindsight >= delivered.share


@pytest.mark.parametrize(
    ("rows", "noise", "cause"),
    [
        (60, 0, "too few validation rows"),
        (60, 0.9, "not accurate"),
        (150, 0.7, "not accurate"),
        (1_500, 0.97, "not accurate"),
    ],
)
def test_a_weak_model_is_not_called_a_shortage_of_rows(page, tmp_path, rows, noise, cause):
    shown(page, tmp_path, fit(planted(rows, 78, noise)), planted(200, 79, noise))
    assert cause in page.inner_text("#summary")
    assert cause in page.locator("#precisions tbody tr").last.inner_text()


def test_no_large_figure_rests_on_two_rows(page, classifier, tmp_path):
    shown(page, tmp_path, classifier, ["快递今天到", "杯子开裂了"], ["物流", "质量"])
    assert page.locator(".tile, #precisions, svg").count() == 0
    assert "right on 2 of 2 texts" in page.inner_text("#summary")
    assert "100.0%" not in page.inner_text("#summary")
    unsure = planted(200, 80, 1)
    strict = with_targets(classifier, threshold=dict.fromkeys(KEYWORDS, 0.98))
    result = shown(page, tmp_path, strict, unsure.followed_by(planted(2, 81)))
    assert 0 < result.accepted.sum() < 30
    assert "too few to say how often they are right" in page.inner_text("#automation")


def test_only_the_rules_that_applied_are_listed(cli, page, model_path, tmp_path):
    unused = "".join(f"phrase{number},物流\n" for number in range(1_500))
    (tmp_path / "rules.csv").write_text(f"contains,label\n{unused}快递,物流\n", "utf-8")
    cli("rules", model_path, "rules.csv", "-o", "ruled")
    shown(page, tmp_path, "ruled", planted(300, 82))
    assert page.locator("#rules td:first-child").all_inner_texts() == ["快递"]
    assert "1,500 rules applied to none" in page.inner_text("#rules")
