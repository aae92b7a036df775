import dataclasses
import json
import random

import numpy as np
import pytest
import safetensors.numpy

from tests.support import ROOT, fit, planted
from textcnn import Classifier
from textcnn.data.dataset import Dataset
from textcnn.errors import ModelFileError
from textcnn.evaluation.policy import HeldOut
from textcnn.evaluation.unseen import trained_on
from textcnn.inference import container


def test_a_file_reads_back_to_the_same_bytes(model_path, classifier):
    assert classifier.model.to_bytes() == model_path.read_bytes()
    with safetensors.safe_open(model_path, "numpy") as file:
        assert json.loads(file.metadata()["textcnn"])["checksum"].startswith(classifier.version)
        matrices = ("embedding", "filters", "output", "ngram_weights")
        assert {file.get_tensor(f"weights.{name}").dtype.name for name in matrices} == {"int8"}


def test_a_file_of_format_1_opens_whole():
    classifier = Classifier.load(ROOT / "tests/fixtures/format-1.textcnn")
    answers = classifier.predict(["快递三天了还没到", "hello"])
    assert [(a.label, a.reason) for a in answers] == [("物流", None), (None, "no_known_token")]
    assert trained_on(classifier, ["快递三天了还没到", "没见过的话"]).tolist() == [True, False]
    assert len(HeldOut.stored_in(classifier.model).truth) == len(
        classifier.model.population["tokens"]
    )


def test_any_cut_or_changed_byte_is_refused_by_name(model_path, tmp_path):
    whole, generator, path = model_path.read_bytes(), random.Random(0), tmp_path / "bad.textcnn"
    for at in [0, 8, 20, *generator.sample(range(len(whole)), 60)]:
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            path.write_bytes(content)
            with pytest.raises(ModelFileError, match=r"bad\.textcnn"):
                Classifier.load(path)


def test_a_newer_or_foreign_file_is_refused(classifier, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(container, "FORMAT_VERSION", 99)
        classifier.model.save(path := tmp_path / "new.textcnn")
    with pytest.raises(ModelFileError, match=r"version 99.*Upgrade"):
        Classifier.load(path)
    safetensors.numpy.save_file({"x": np.zeros(1)}, path)
    with pytest.raises(ModelFileError, match="not a textcnn file"):
        Classifier.load(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"script_table": ["", ""]}, "other tokens"),
        ({"temperature": 5.0}, "probability is off"),
        ({"widths": [1, 2, 9]}, "shapes"),
    ],
)
def test_a_model_that_would_answer_differently_is_refused(classifier, tmp_path, change, message):
    dataclasses.replace(classifier.model, **change).save(path := tmp_path / "changed.textcnn")
    with pytest.raises(ModelFileError, match=message):
        Classifier.load(path)


def test_the_file_holds_no_personal_data_and_no_rows_text():
    data, secrets = planted(200), ["13912345678", "zhangsan@corp.example.org", "11010519491231002x"]
    texts = [f"{text} {secrets[at % 3]}" for at, text in enumerate(data.texts)]
    content = fit(Dataset.of(texts, data.labels), min_freq=1).model.to_bytes()
    assert not [x for x in (*secrets, "zhangsan", "corp", *data.texts) if x.encode() in content]
