import dataclasses
import shutil

import numpy as np
import pytest
import torch
from sklearn.model_selection import GridSearchCV, cross_val_score

from benchmarks.harness import on_all_rows
from tests.support import KEYWORDS, QUICK, ROOT, fit, planted
from textcnn import Classifier
from textcnn.data.dataset import Dataset
from textcnn.errors import DataError, SettingsError, TextCNNError
from textcnn.evaluation.evaluate import evaluate
from textcnn.export.finishing import export
from textcnn.export.quantising import quantisation_loss
from textcnn.inference.fingerprints import trained_on
from textcnn.labels.single_label import SingleLabel
from textcnn.settings import ExportSettings, train_settings
from textcnn.training.estimator import TextCNNClassifier
from textcnn.training.network.loop import Trainer
from textcnn.training.recipe import train
from textcnn_monitoring.drift import diagnose
from textcnn_monitoring.samples import Sample


def score(classifier, data=None):
    return on_all_rows(classifier, data or planted(400, seed=9)).macro_f1


def joined(*parts):
    return Dataset.of(sum((p.texts for p in parts), []), sum((p.labels for p in parts), []))  # noqa: RUF017


def test_the_default_learns_and_is_calibrated(classifier):
    assert score(classifier) > 0.98
    assert evaluate(classifier, planted(3_000, 9, 0.1)).headline()["calibration_error"] < 0.03


def test_classic_is_the_textbook_network_without_a_head():
    settings = train_settings({"preset": "classic", "max_epochs": 6, "device": "cpu"})
    data = planted(600)
    final = train(data, settings).final
    weights = final.network
    assert (weights.filters.shape, len(final.ngrams.keys)) == ((3 + 4 + 5, 256, 128), 0)
    assert not weights.embedding[0].any()
    assert score(fit(data, preset="classic", max_epochs=25)) > 0.95


def test_the_same_seed_gives_the_same_bytes_whatever_the_thread_count():
    data = planted(300)
    first = fit(data).to_bytes()
    torch.set_num_threads(2)
    assert fit(data).to_bytes() == first != fit(data, seed=1).to_bytes()
    torch.set_num_threads(1)


def test_held_out_scores_come_from_a_model_that_had_not_seen_them():
    held_out = fit(planted(600, noise=1.0)).file.record.held_out
    right = held_out.log_probabilities.argmax(1) == held_out.labels
    assert right.mean() < 0.55  # The commonest class has 0.4, and training rows get far more.


@pytest.mark.parametrize(
    "data",
    [
        planted(30),
        joined(
            planted(100), Dataset.of(["独一无二", "一对之一", "成双成对"], ["one", "two", "two"])
        ),
        Dataset.of(
            [f"第{n}单{'好坏'[n % 2]}" for n in range(40)], [str(10 - n % 2) for n in range(40)]
        ),
        Dataset.of(["a", "b", "c", "d"], "xxyy"),
    ],
    ids=["30 rows", "classes of one and two", "two templates, integer labels", "four letters"],
)
def test_tiny_data_trains_with_every_class(data):
    classifier = fit(data)
    assert classifier.labels == data.classes
    assert trained_on(classifier.file, data.texts).all()
    assert on_all_rows(classifier, data).accuracy > 0.9


@pytest.mark.parametrize(
    ("data", "message"),
    [(Dataset.of("abc", "xxx"), "two classes"), (Dataset.of("abab", "xyxy"), "none to validate")],
)
def test_data_that_cannot_be_trained_on_says_why(data, message):
    with pytest.raises(DataError, match=message):
        fit(data)


def test_a_size_budget_is_met_by_pruning_and_its_cost_is_recorded(rows):
    classifier = fit(rows, max_size="130kB", filters=128)
    provenance = classifier.file.record.provenance
    assert 110_000 < len(classifier.to_bytes()) <= 130_000
    assert classifier.info().filters < 128
    assert provenance.outcome.pruning.macro_f1_after == pytest.approx(
        provenance.validation.macro_f1, abs=0.02
    )
    assert score(classifier) > 0.95
    with pytest.raises(SettingsError, match=r"at least \d+kB"):
        fit(rows, max_size="10kB")


def test_quantising_may_change_one_row_but_not_many():
    truth = np.arange(40) % 2
    exact = np.eye(2)[truth]
    flipped = np.eye(2)[1 - truth]
    assert (
        quantisation_loss(SingleLabel(), truth, exact, np.vstack([flipped[:1], exact[1:]]), 0.5) > 2
    )
    with pytest.raises(TextCNNError, match=r"costs 5\.00 points"):
        quantisation_loss(SingleLabel(), truth, exact, np.vstack([flipped[:2], exact[2:]]), 0.5)


def test_near_ties_that_fall_the_other_way_do_not_stop_an_export():
    truth = np.arange(40) % 2
    exact = 0.01 * np.eye(2)[np.arange(40) % 2]
    flipped = np.vstack([exact[:4, ::-1], exact[4:]])
    assert quantisation_loss(SingleLabel(), truth, exact, flipped, 0.5) == pytest.approx(10)


def test_export_fails_when_int8_ruins_the_weights():
    checkpoint = train(data := planted(600), train_settings(QUICK | {"ngram_head": False}))
    weights = checkpoint.validated[0].weights.network
    # Harmless in float32.
    weights.embedding[1:, 0] = 1e4
    weights.filters[..., 0] = 0
    with pytest.raises(TextCNNError, match="Quantising costs"):
        export(checkpoint, data, ExportSettings())


def test_running_out_of_gpu_memory_names_the_settings(monkeypatch):
    def exhausted(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(Trainer, "run_epoch", exhausted)
    with pytest.raises(SettingsError, match=r"train\.batch_size to 32"):
        fit(planted(50))


@pytest.mark.parametrize("old_rows", [0, 3_000], ids=["new rows alone", "old and new rows"])
def test_continuing_adds_words_and_classes_and_inherits_the_rows(model_path, rows, old_rows):
    keywords = KEYWORDS | {"账号": ["登录", "密码"]}
    new = planted(300, 5, keywords=keywords)
    child = fit(joined(rows.take(np.arange(old_rows)), new), start_from=str(model_path), filters=8)
    assert child.labels[-1] == "账号"
    assert "密" in child.sections.text.vocabulary
    assert score(child, planted(400, 9, keywords=keywords)) > 0.95
    assert trained_on(child.file, rows.texts).all()


def test_continuing_on_seen_rows_does_not_flatter_the_held_out_scores(tmp_path):
    fit(noise := planted(600, noise=1.0), max_epochs=20).save(parent := tmp_path / "parent")
    assert fit(noise, start_from=str(parent)).file.record.provenance.validation.accuracy < 0.55


@pytest.mark.parametrize("seed", [0, 5], ids=["on seen rows", "on new rows"])
def test_the_measured_models_start_from_the_same_weights_as_the_final_one(
    model_path, monkeypatch, seed
):
    from textcnn.training import heads

    starts = []
    make = heads.initial_network
    monkeypatch.setattr(heads, "initial_network", lambda *x: starts.append(x[4]) or make(*x))
    fit(planted(300, seed, 0.1), start_from=str(model_path))
    assert [start is not None for start in starts] == [seed == 5] * 5


def test_continuing_does_not_hand_on_numbers_that_an_earlier_version_kept(tmp_path):
    shutil.unpack_archive(ROOT / "tests/fixtures/released-0.2.0/project.tar.xz", tmp_path)
    parent = tmp_path / "project/live.textcnn"
    assert "80070005" in Classifier.load(parent).sections.text.vocabulary
    child = fit(planted(2_000, 8), start_from=str(parent))
    assert "80070005" not in child.sections.text.vocabulary
    assert not trained_on(child.file, planted(100, noise=0.1).texts).any()


def test_the_final_model_and_its_drift_reference_know_the_newest_rows():
    words = {"物流": ["冷链", "保鲜"], "质量": ["鼓包", "漏液"]}
    rows = joined(planted(2_700), planted(300, 6, keywords=words))
    model = fit(dataclasses.replace(rows, times=np.arange(3_000.0)))
    assert {*"冷链鼓包"} <= set(model.sections.text.vocabulary)
    later = planted(500, 7, keywords=words)
    assert score(model, later) > 0.95
    signals = diagnose(model, Sample.of(model, later.texts)).signals
    assert not any(signals[x].alarm for x in ("oov_rate", "unseen_bigram_rate", "emerging_phrases"))


def test_continuing_without_an_old_class_is_refused(model_path):
    with pytest.raises(DataError, match="no rows of 投诉"):
        fit(planted(200, keywords=dict(list(KEYWORDS.items())[:3])), start_from=str(model_path))


def test_the_estimator_works_in_scikit_learn(tmp_path):
    data = planted(300)
    targets = np.unique(data.labels, return_inverse=True)[1] * 5
    estimator = TextCNNClassifier(settings=QUICK)
    assert (
        cross_val_score(estimator, data.texts, targets, cv=2, scoring="neg_log_loss").min() > -0.6
    )
    search = GridSearchCV(estimator, {"filters": [8, 16]}, cv=2).fit(np.array(data.texts), targets)
    assert search.score(data.texts, targets) > 0.95
    assert search.best_estimator_.classifier_.info().filters == search.best_params_["filters"]
    with pytest.raises(TypeError):
        search.predict("快递")
