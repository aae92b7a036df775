import json
import random
import urllib.parse

import pytest

from tests.support import KEYWORDS, fit, planted, write_log
from textcnn.data.dataset import Dataset
from textcnn_monitoring.drift import diagnose
from textcnn_monitoring.periods import Calendar
from textcnn_monitoring.samples import Sample
from textcnn_monitoring.windows import Window

TEXTS = planted(500, 41, 0.1).texts


def finding(classifier, texts):
    found = diagnose(classifier, Sample.of(classifier, texts))
    return Window("", Calendar(), 0, "v", {"v": [0]}, len(texts), **found._asdict())


def names(found):
    return [(cause.kind, cause.name) for cause in found.causes]


def test_ordinary_windows_raise_no_alarm_and_a_small_one_gets_no_verdict(classifier):
    verdicts = [
        finding(classifier, planted(rows, seed, 0.1).texts).drift
        for rows in (100, 1_000)
        for seed in range(50, 60)
    ]
    assert verdicts == [False] * 20
    assert [finding(classifier, texts).drift for texts in ([], TEXTS[:1] * 99)] == [None, None]


@pytest.mark.parametrize(
    "change", [lambda t: t.ljust(80), " ".join, lambda t: t.replace("这", "這").replace("发", "發")]
)
def test_a_change_that_the_tokeniser_absorbs_raises_no_alarm(classifier, change):
    assert finding(classifier, list(map(change, TEXTS))).drift is False


@pytest.mark.parametrize(
    ("name", "every", "change"),
    [
        ("mojibake", 10, lambda text: text.encode().decode("latin-1")),
        ("mojibake", 10, lambda text: text.encode().decode("gbk", "ignore")),
        ("html", 10, "<p>{}</p>".format),
        ("html", 1, "<p>{}</p>".format),
        ("url_escapes", 10, urllib.parse.quote),
        ("backslash_escapes", 10, json.dumps),
        ("empty", 10, lambda _: ""),
        ("truncation", 1, lambda text: text[:10]),
        ("template", 1, "【来自小程序】{}".format),
        ("template", 1, "{} 发自我的手机".format),
        ("script", 5, lambda text: " ".join(f"pin{ord(char) % 97}" for char in text)),
    ],
)
def test_a_fault_upstream_is_named_and_nothing_else_is_blamed(classifier, name, every, change):
    found = finding(
        classifier, [text if at % every else change(text) for at, text in enumerate(TEXTS)]
    )
    assert names(found) == [("preprocessing", name)]
    assert "Fix the caller" in found.said.en
    assert len(found.causes[0].examples) == (0 if name == "empty" else 3)


def test_a_new_topic_is_given_in_whole_phrases_with_counts(classifier):
    topics = ["元宇宙"] * 60 + ["数字藏品"] * 30 + [" Smart Glasses "] * 10
    texts = [
        text[:4] + topic + text[4:] for text, topic in zip(TEXTS, topics, strict=False)
    ] + TEXTS[100:]
    found = finding(classifier, texts)
    assert names(found) == [("vocabulary", "new_words")]
    assert [(own.phrase, own.count) for own in found.phrases] == [
        ("元宇宙", 60),
        ("数字藏品", 30),
        ("Smart Glasses", 10),
    ]


def test_class_mix_confidence_and_accuracy(cli, classifier, model_path, tmp_path):
    found = finding(classifier, planted(500, 42, 0.1, dict(reversed(KEYWORDS.items()))).texts)
    assert (names(found), "needs no change" in found.said.en) == (
        [("class_mix", "predicted_classes")],
        True,
    )
    assert ("confidence", "confidence") in names(finding(classifier, planted(500, 42, 0.4).texts))
    Dataset.of(TEXTS, ["物流"] * 499 + ["质量"]).save(tmp_path / "wrong.jsonl")
    (cause,) = cli("drift", model_path, "wrong.jsonl", "--json").json["causes"]
    assert (cause["kind"], cause["name"]) == ("confidence", "accuracy")


def test_a_template_that_is_normal_for_this_model_is_no_drift():
    def with_heartbeats(data):
        beats = [f"心跳正常 {n}" for n in range(len(data))]
        return Dataset.of(data.texts + beats, data.labels + ["心跳"] * len(beats))

    assert (
        finding(fit(with_heartbeats(planted(1_000))), with_heartbeats(planted(200, 1)).texts).drift
        is False
    )


def test_a_surge_of_a_class_with_rare_words_is_its_mix_and_nothing_new():
    def rows(count, seed, share):
        generator = random.Random(seed)
        usual = planted(round(count * (1 - share)), seed)
        rare = [
            "姓名" + "".join(chr(0x6000 + generator.randrange(2_000)) for _ in range(9))
            for _ in range(count - len(usual))
        ]
        return Dataset.of(usual.texts + rare, usual.labels + ["名字"] * len(rare))

    model = fit(rows(2_000, 0, 0.1))
    findings = [finding(model, rows(500, seed, 0.5).texts) for seed in range(1, 11)]
    assert [names(found) for found in findings] == [[("class_mix", "predicted_classes")]] * 10


@pytest.mark.parametrize(
    ("size", "garbled", "drift"), [(5, 4, True), (60, 40, True), (60, 0, None), (99, 1, None)]
)
def test_damage_beyond_chance_gets_a_verdict_at_any_size(classifier, size, garbled, drift):
    texts = [text.encode().decode("latin-1") for text in TEXTS[:garbled]] + TEXTS[garbled:size]
    assert finding(classifier, texts).drift is drift


def test_examples_show_their_fault_wherever_in_the_text_it_is(classifier):
    long = ["".join(planted(15, 100 + at).texts) for at in range(60)]
    for ending, shown in (("&amp;完", "&amp;"), ("%E4%B8%AD", "%E4"), ("元宇宙", "元宇宙")):
        causes = finding(classifier, [text + ending for text in long] + TEXTS).causes
        assert [shown in example for example in causes[0].examples] == [True] * 3


def test_advice_fits_what_the_rows_hold(cli, classifier, model_path, tmp_path):
    texts = [text + " zzz" * (at % 3) for at, text in enumerate(TEXTS)]
    Dataset.of(texts, planted(500, 41, 0.1).labels).save(tmp_path / "labelled.jsonl")
    write_log(tmp_path / "log", classifier, texts)
    write_log(tmp_path / "silent", classifier, texts, keep_text=False)
    plain, with_labels, without_text = (
        cli("drift", model_path, path, "--json", "--no-snapshot").json["verdict"]
        for path in ("log", "labelled.jsonl", "silent")
    )
    assert ["textcnn review" in verdict for verdict in (plain, with_labels, without_text)] == [
        True,
        False,
        False,
    ]
    assert ("Add these labelled rows" in with_labels, "--no-text" in without_text) == (True, True)


def test_columns_that_are_not_labels_give_no_accuracy(cli, model_path, tmp_path):
    rows = (f"{text},{'app' if at % 20 else '投诉'},high" for at, text in enumerate(TEXTS))
    (tmp_path / "new.csv").write_text("\n".join(["text,type,level", *rows]), "utf-8")
    assert (
        "accuracy"
        not in cli("drift", model_path, "new.csv", "--json", "--no-snapshot").json["signals"]
    )


def test_the_report_follows_the_language_of_the_texts_and_the_json_does_not(
    cli, model_path, page, tmp_path
):
    texts = [f"<p>{text}</p>" for text in planted(200, 60).texts]
    (tmp_path / "new.txt").write_text("\n".join(["start", *texts]), "utf-8")
    for language, words in (("auto", "请修复调用方"), ("en", "Fix the caller")):
        found = cli(
            "drift", model_path, "new.txt", "--report", "r.html", "--lang", language, "--json"
        ).json
        assert "Fix the caller" in found["verdict"]
        assert list(found["causes"][0]) == ["kind", "name", "detail", "examples"]
        page.goto((tmp_path / "r.html").as_uri())
        shown = page.inner_text("#verdict")
        assert (words in shown, "usually" in shown) == (True, language == "en")


def test_a_new_topic_of_short_titles_is_not_called_cut(classifier):
    generator = random.Random(0)
    words = "球队 夺冠 主帅 转会 决赛 进球 联赛 门将 加时 绝杀".split()  # noqa: SIM905
    titles = ["".join(generator.sample(words, 5))[: generator.randint(7, 9)] for _ in range(500)]
    found = names(finding(classifier, titles))
    assert (("vocabulary", "new_words") in found, "preprocessing" in dict(found)) == (True, False)


def test_one_popular_short_text_is_not_called_cut(classifier):
    assert "truncation" not in dict(
        map(reversed, names(finding(classifier, TEXTS + ["请问快递"] * 170)))
    )
