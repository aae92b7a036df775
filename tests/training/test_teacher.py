import dataclasses
import os
import re

import numpy as np
import pytest
import torch
from openpyxl import load_workbook

import textcnn
from tests.support import KEYWORDS, QUICK, QUICK_FLAGS, fit, planted
from tests.training.tiny_models import SYNONYMS
from textcnn.base.progress import Advance, Note, ignore
from textcnn.data.dataset import Dataset
from textcnn.data.given import as_dataset
from textcnn.data.output.new_table import write_table
from textcnn.data.side_tables.classes import DescribedClass, read_classes
from textcnn.errors import DataError, SettingsError
from textcnn.inference.fingerprints import trained_on
from textcnn.settings import load_settings
from textcnn.text.fields import join_fields
from textcnn.text.tokenizer import default_tokenizer
from textcnn.training import hub
from textcnn.training.teaching import encoder, fine_tuning
from textcnn.workflows import stages

ALL_WORDS = {label: [*words, SYNONYMS[label]] for label, words in KEYWORDS.items()}
FIRST_WORDS = {label: words[:1] for label, words in KEYWORDS.items()}
FEW = planted(48, 1, keywords=FIRST_WORDS)
POOL = planted(700, 2, keywords=ALL_WORDS)
TEST = planted(300, 3, keywords=ALL_WORDS)


@pytest.fixture
def teacher(sources, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return str(sources / "bert")


def accuracy(model, rows=TEST):
    return np.mean(
        [x.label == y for x, y in zip(model.predict(rows.texts), rows.labels, strict=True)]
    )


def with_pool(data, texts=POOL.texts):
    return dataclasses.replace(data, pool=texts)


def write_classes(path):
    write_table(path, ["label", "description"], [(x, y[0] + y[1]) for x, y in KEYWORDS.items()])
    return path


def test_a_few_labels_spread_to_words_that_only_the_pool_has(teacher):
    student = fit(with_pool(FEW), teacher=teacher)
    assert accuracy(student) > 0.9 > 0.7 > accuracy(fit(FEW))
    provenance = student.file.record.provenance
    assert provenance.validation.rows == len(FEW)
    assert not any(provenance.validation.set_aside.values())
    assert provenance.outcome.model_labelled_rows == len(POOL)
    assert trained_on(student.file, POOL.texts).all()


def test_a_small_file_keeps_every_row_that_can_set_a_threshold(teacher):
    stored = fit(with_pool(FEW), teacher=teacher, max_size="150kB").file.record.held_out
    assert len(FEW) == (stored.groups >= 0).sum() < len(stored.groups) < len(FEW) + 4 * 70


def test_no_held_out_label_reaches_the_model_that_it_measures(teacher):
    """With labels drawn by chance, only a leak through the teacher could make them look right."""
    few = planted(28, 5, noise=1)
    pool = planted(400, 6, noise=1).texts
    labels = [list(KEYWORDS)[at % 4] for at in range(len(few))]
    model = fit(with_pool(Dataset.of(few.texts, labels), pool), teacher=teacher)
    assert model.file.record.provenance.outcome.model_labelled_rows
    assert model.file.record.provenance.validation.accuracy < 0.5


def test_a_teacher_that_cannot_help_is_left_out(teacher):
    words = {"a": ["apple"], "b": ["bread"]}  # which the tiny encoder has never met
    data = planted(900, keywords=words)
    events = []
    model = textcnn.train(
        with_pool(data, planted(300, 1, keywords=words).texts),
        teacher=teacher,
        on_progress=events.append,
        **QUICK,
    )
    assert any("without a teacher" in x.text for x in events if isinstance(x, Note))
    assert model.file.record.provenance.outcome.model_labelled_rows is None


def test_with_many_labels_a_named_teacher_is_fine_tuned_too(teacher, monkeypatch):
    monkeypatch.setattr(fine_tuning, "_LEARNING_RATE", 0.01)  # This tiny one starts from nothing.
    events = []
    data = with_pool(planted(1_500, noise=0.05))
    student = textcnn.train(data, teacher=teacher, on_progress=events.append, **QUICK)
    assert "teacher" in {getattr(event, "phase", None) for event in events}
    assert accuracy(student) > 0.95  # A fifth of the texts have words that only the pool has.


def test_several_labels_a_tree_and_fields(teacher):
    def paired(rows, other):
        texts = map("".join, zip(rows.texts, other.texts, strict=False))
        labels = zip(rows.labels, other.labels, strict=False)
        return Dataset.of(texts, (tuple(sorted(set(pair))) for pair in labels))

    few = paired(planted(80, 7, keywords=FIRST_WORDS), planted(80, 8, keywords=FIRST_WORDS))
    test = paired(TEST, POOL)
    pool = paired(POOL, planted(700, 9, keywords=ALL_WORDS)).texts
    helped = textcnn.evaluate(fit(with_pool(few, pool), teacher=teacher), test)
    assert helped.macro_f1 > textcnn.evaluate(fit(few), test).macro_f1 + 0.15

    def as_tickets(rows):
        texts = [join_fields([text[:4], text[4:]]) for text in rows.texts]
        labels = [f"{'售后' if x in '物流退款' else '其他'}##{x}" for x in rows.labels]
        return Dataset.of(texts, labels, ("title", "body"))

    model = fit(with_pool(as_tickets(FEW), as_tickets(POOL).texts), teacher=teacher)
    assert accuracy(model, as_tickets(TEST)) > 0.85


def test_from_class_names_through_a_review_to_a_measured_model(cli, teacher, tmp_path):
    pool = planted(2_400, 4, keywords=ALL_WORDS)
    write_table(tmp_path / "pool.csv", ["text", "channel"], [(x, "web") for x in pool.texts])
    write_classes(tmp_path / "classes.csv")
    flags = "--classes", "classes.csv", "--teacher", teacher, *QUICK_FLAGS
    first = cli("train", "pool.csv", *flags, "-o", "first.textcnn")
    assert "unmeasured" in first.out, first.err
    assert "100 random rows" in first.out
    assert accuracy(textcnn.Classifier.load(tmp_path / "first.textcnn")) > 0.85
    assert cli("policy", "first.textcnn", "--precision", "0.8", "-o", "no.textcnn").status == 2

    cli("review", "first.textcnn", "pool.csv", "--rows", "30", "-o", "review.xlsx")
    book = load_workbook(tmp_path / "review.xlsx")
    assert [x.value for x in book["guide"][2][:2]] == ["物流", "快递包裹"]
    truth = dict(zip(pool.texts, pool.labels, strict=True))
    for row in book["review"].iter_rows(min_row=2):
        row[2].value = truth[row[1].value]
    book.save(tmp_path / "review.xlsx")
    merged = cli("merge", "pool.csv", "review.xlsx", "-o", "pool-2.csv", "--json").json
    assert (merged["answered"], merged["live_accuracy"]["rows"]) == (80, 50)

    second = cli("train", "pool-2.csv", *flags, "-o", "second.textcnn", "--json").json
    assert second["rows"] == 50
    assert second["accuracy"] > 0.85


def test_names_that_say_little_give_a_model_that_is_not_sure(teacher, tmp_path):
    write_table(
        path := tmp_path / "vague.csv", ["label"], [("今天",), ("昨晚",), ("我们",), ("你家",)]
    )
    vague, telling = (
        textcnn.train(POOL.texts, classes=classes, teacher=teacher, on_progress=ignore, **QUICK)
        for classes in (path, write_classes(tmp_path / "classes.csv"))
    )
    unsure, sure = (model.predict_proba(TEST.texts).max(1) for model in (vague, telling))
    assert unsure.mean() < 0.75 < sure.mean()
    assert sure.mean() == pytest.approx(accuracy(telling), abs=0.2)


def test_examples_teach_and_do_not_measure(teacher, tmp_path):
    rows = [(f"K{at}", " | ".join(words)) for at, words in enumerate(KEYWORDS.values())]
    write_table(path := tmp_path / "classes.xlsx", ["类别", "示例"], rows)
    model = textcnn.train(POOL.texts, classes=path, teacher=teacher, on_progress=ignore, **QUICK)
    assert [x.label for x in model.predict(SYNONYMS.values())] == ["K0", "K1", "K2", "K3"]
    assert model.file.record.provenance.validation.accuracy is None


def test_in_stages_blank_rows_join_the_pool_and_test_rows_stay_out(teacher, tmp_path):
    labelled = planted(200, 1, keywords=FIRST_WORDS)
    rows = [*zip(labelled.texts, labelled.labels, strict=True), *((x, "") for x in POOL.texts)]
    write_table(data := tmp_path / "data.csv", ["text", "label"], rows)
    (everything := tmp_path / "all.txt").write_text("。\n".join(labelled.texts), "utf-8")
    settings = load_settings(train=QUICK | {"teacher": teacher, "unlabelled": str(everything)})
    stages.extract_stage(as_dataset(data, None, {}), "", stages.ClassMap(), tmp_path)
    stages.split_stage(tmp_path, settings, prepared := tmp_path / "prepared")
    stages.train_stage(prepared, settings, checkpoint := tmp_path / "checkpoint")
    path = tmp_path / "model.textcnn"
    model = stages.export_stage(prepared, checkpoint, settings, stages.Inheritance(), path)
    assert accuracy(model) > 0.9
    assert not any(stages.evaluate_stage(prepared, path, settings, tmp_path).set_aside.values())


def test_each_text_is_embedded_once_until_the_encoder_changes(teacher, tmp_path):
    def embedded(texts):
        events = []
        vectors = encoder.embed(teacher, texts, torch.device("cpu"), events.append)
        return vectors, events[-1:]

    first, events = embedded(FEW.texts)
    assert events == [Advance("embedding", len(FEW), len(FEW))]
    again, events = embedded([*FEW.texts, "新的", "新的"])
    assert events == [Advance("embedding", 1, 1)]
    assert (again[: len(FEW)] == first).all()
    (stored,) = (tmp_path / "cache").rglob("*.sqlite")
    assert FEW.texts[0].encode() not in stored.read_bytes()
    os.utime(f"{teacher}/model.safetensors")
    assert embedded(FEW.texts)[1] == [Advance("embedding", len(FEW), len(FEW))]


def test_the_user_is_told_of_the_teacher_and_of_what_it_lacks(cli, teacher, tmp_path):
    rows = [*zip(FEW.texts, FEW.labels, strict=True), *((x, "") for x in POOL.texts)]
    write_table(tmp_path / "data.csv", ["text", "label"], rows)
    assert "--teacher auto" in cli("audit", "data.csv").out
    assert "--teacher auto" in cli("train", "data.csv", "-o", "m.textcnn", *QUICK_FLAGS).err
    with pytest.raises(SettingsError, match="--unlabelled"):
        fit(FEW, teacher=teacher)
    with pytest.raises(DataError, match="20 or more"):
        textcnn.train(POOL.texts[:5], classes=write_classes(tmp_path / "classes.csv"))


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("a.csv", "label,description,examples\n物流,快递,甲|乙\n退款,,\n", "utf-8"),
        ("b.csv", "我们的类别\n\n示例;Label;说明\n甲;物流;快递\n\n乙;物流;\n;退款;\n", "gbk"),
        (
            "c.jsonl",
            '{"label":"物流","description":"快递","examples":["甲","乙"]}\n{"label":"退款"}',
            "utf-8",
        ),
    ],
)
def test_a_table_of_classes_as_people_write_it(tmp_path, name, content, encoding):
    (path := tmp_path / name).write_text(content, encoding)
    assert read_classes(path) == [
        DescribedClass("物流", "快递", ("甲", "乙")),
        DescribedClass("退款"),
    ]


@pytest.mark.parametrize("start", ["", "label\n", "```\n"])
@pytest.mark.parametrize("name", ["classes.txt", "classes.csv"])
def test_a_plain_list_of_classes(tmp_path, name, start):
    (path := tmp_path / name).write_text(start + "card lost\nrefund\nlate parcel\n")
    assert [one.name for one in read_classes(path)] == ["card lost", "refund", "late parcel"]


def test_every_encoder_that_auto_names_is_asked_for_at_its_pinned_revision(monkeypatch):
    asked = {}

    def refuse(name, *_, revision):
        asked[name] = revision
        raise OSError("offline")

    monkeypatch.setattr("transformers.AutoTokenizer.from_pretrained", refuse)
    for text in ("快递还没到", "where is my parcel", "где посылка"):
        for name in encoder.encoders_for("auto", default_tokenizer().scan([text])):
            with pytest.raises(SettingsError, match="offline"):
                hub.load(name)
    assert len(asked) == 4
    assert all(re.fullmatch("[0-9a-f]{40}", revision) for revision in asked.values())
