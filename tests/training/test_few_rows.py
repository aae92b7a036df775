"""Cross-validation, counted n-grams, and many classes in a small file."""

import dataclasses

import numpy as np
import pytest

import textcnn
from tests.inference.test_classifier import plain_logits
from tests.support import FEEDBACK, QUICK, fit, planted, with_targets
from textcnn.base.progress import Note
from textcnn.data.dataset import Dataset
from textcnn.data.origins import LabelOrigin
from textcnn.settings import TrainSettings
from textcnn.training.corpus import split_corpus


def test_every_row_of_small_data_is_scored_by_a_model_that_did_not_see_it():
    classifier = fit(planted(400, noise=0.1))
    validation = classifier.file.record.provenance.validation
    assert (validation.rows, validation.folds, len(classifier.file.record.held_out.labels)) == (
        400,
        4,
        400,
    )
    low, high = validation.macro_f1_interval
    assert 0.8 < low < validation.macro_f1 < high < 0.99
    strict = with_targets(classifier, precision=0.95)
    assert textcnn.evaluate(strict, planted(2_000, 1, 0.1)).automation.precision > 0.95


@pytest.mark.parametrize("seed", range(5))
def test_folds_keep_copies_together_and_every_class_in_training(seed):
    rows = planted(60, seed)
    data = Dataset.of(
        [*rows.texts, *(f"{x}！" for x in rows.texts), "独"], [*rows.labels * 2, "one"]
    )
    folds = split_corpus(data, TrainSettings(seed=seed), None).folds
    assert sorted(np.concatenate([fold.held for fold in folds])) == list(range(120))
    for fitted, held in folds:
        assert data.take(fitted).classes == data.classes
        assert np.isin((held + 60) % 120, held).mean() > 0.9


def test_with_times_no_fold_learns_from_a_later_row():
    times = np.random.default_rng(0).integers(40, size=400).astype(float)
    folds = split_corpus(
        dataclasses.replace(planted(400), times=times), TrainSettings(), None
    ).folds
    assert [times[fitted].max() < times[held].min() for fitted, held in folds] == [True] * 4


def test_how_often_a_phrase_occurs_counts():
    counts = np.random.default_rng(0).permuted(np.tile([1, 4], (200, 1)), axis=1)
    filler = planted(200, noise=1).texts
    texts = [
        f"{x} {' good x x' * a}{' bad x x' * b}" for x, (a, b) in zip(filler, counts, strict=True)
    ]
    classifier = fit(
        Dataset.of(texts, ("good" if a > b else "bad" for a, b in counts)), widths=(1,)
    )
    assert classifier.file.record.provenance.validation.accuracy > 0.95
    long = "good " * 20_000 + "bad 今天"  # This goes through the kernel in parts.
    np.testing.assert_allclose(
        classifier.engine.logits([long]), plain_logits(classifier, [long]), atol=0.1
    )


def test_with_many_classes_only_the_weights_that_matter_are_stored():
    def rows(seed):
        filler = planted(1_200, seed, 1).texts
        return Dataset.of(
            (f"{x} k{at % 60}" for at, x in enumerate(filler)),
            (str(at % 60) for at in range(1_200)),
        )

    classifier = fit(rows(0), max_size="250kB", refit=False)
    test = rows(1)
    head = classifier.sections.ngrams
    assert len(head.keys) * 68 > 250_000 >= len(classifier.to_bytes())
    assert textcnn.evaluate(classifier, test).accuracy > 0.95
    np.testing.assert_allclose(
        classifier.engine.logits(test.texts[:50]),
        plain_logits(classifier, test.texts[:50]),
        atol=0.1,
    )
    why = classifier.explain(test.texts[0])
    assert why.baseline + sum(span.score for span in why.spans) == pytest.approx(
        why.logit, abs=1e-4
    )


def test_word_vectors_are_suggested_only_where_they_would_help():
    for data, expected in ((FEEDBACK, True), (planted(300), False)):
        events = []
        textcnn.train(data, on_progress=events.append, **QUICK)
        assert any("--pretrained auto" in x.text for x in events if isinstance(x, Note)) == expected


def test_explanations_keep_words_whole(classifier):
    text = "小区电梯坏了，消防通道被堵，方向盘和发动机的快递"
    edges = {span.end for span in classifier.explain(text).spans}
    inside = {
        text.index(x) + at
        for x in ("电梯", "通道", "方向盘", "发动机", "快递")
        for at in range(1, len(x))
    }
    assert not edges & inside


@pytest.mark.parametrize("count", [700, 1_500])
def test_the_final_model_is_as_sure_as_those_that_set_its_thresholds(count):
    model = fit(planted(count, 3, 0.1))
    usual = model.file.record.drift_reference.held_out["confidence"].mean()
    now = model.predict_proba(planted(2_000, 8, 0.1).texts).max(1).mean()
    assert now == pytest.approx(usual, abs=0.025)


def validated(data, **settings):
    corpus = split_corpus(data, TrainSettings(**settings), None)
    return len(corpus.evidence()), len(corpus.folds)


def test_more_labels_never_give_fewer_rows_to_measure_on():
    data = planted(20_000)
    sizes = (150, 2_450, 2_600, 5_000, 9_000, 20_000)
    found = [validated(data.take(np.arange(size))) for size in sizes]
    assert found == [(150, 4), (2_450, 4), (2_500, 4), (2_500, 2), (2_500, 1), (3_000, 1)]


@pytest.mark.parametrize("people", [40, 884, 2_000])
def test_all_of_peoples_rows_measure_among_a_models(people):
    data = planted(4_000)
    marks = np.where(np.arange(len(data)) < people, LabelOrigin.UNMARKED, LabelOrigin.MODEL)
    copies = Dataset.of([f"{text}。" for text in data.texts[:20]], data.labels[:20])
    copies = dataclasses.replace(copies, marks=np.full(20, LabelOrigin.MODEL))
    assert validated(dataclasses.replace(data, marks=marks).followed_by(copies)) == (people, 4)
