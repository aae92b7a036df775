import dataclasses
import hashlib
import json
import random
import sys
import unicodedata

import numpy as np
import pytest
import safetensors.numpy

from tests.support import ROOT, fit, planted
from textcnn import Classifier
from textcnn.artifact import container
from textcnn.artifact.model_file import ModelFile
from textcnn.artifact.sections import Calibration
from textcnn.data.dataset import Dataset
from textcnn.errors import ModelFileError
from textcnn.evaluation.held_out import HeldOut
from textcnn.inference.fingerprints import trained_on
from textcnn.labels.policy import Policy, Targets
from textcnn.text.hashing import hash_tokens

RELEASED = ROOT / "tests/fixtures/released-0.1.0/policy.textcnn"
STRICT = Policy(accept={"物流": 0.9}, targets=Targets(precision=0.9))


def rewritten(content, path, change):
    """A file with a good checksum, whose header `change` has edited."""
    header = container.read_header("textcnn", content)
    del header["checksum"]
    change(header)
    path.write_bytes(container.pack("textcnn", header, container.read_arrays(content)))
    return path


def test_another_language_can_check_the_checksum_from_the_bytes_alone(model_path, classifier):
    with safetensors.safe_open(model_path, "numpy") as file:
        checksum = json.loads(file.metadata()["textcnn"])["checksum"]
        matrices = ("network.embedding", "network.filters", "network.output", "ngrams.weights")
        assert {file.get_tensor(name).dtype.name for name in matrices} == {"int8"}
    blanked = model_path.read_bytes().replace(checksum.encode(), b"0" * 64, 1)
    assert hashlib.sha256(blanked).hexdigest() == checksum
    assert classifier.version == checksum[:16]


def test_the_sections_write_back_to_the_same_bytes(model_path, classifier):
    assert ModelFile.of(classifier.sections).content == model_path.read_bytes()


def test_a_file_of_format_1_opens_whole_and_keeps_its_version_when_saved(tmp_path):
    classifier = Classifier.load(ROOT / "tests/fixtures/format-1.textcnn")
    answers = classifier.predict(["快递三天了还没到", "hello"])
    assert [(a.label, a.reason) for a in answers] == [("物流", None), (None, "no_known_token")]
    assert trained_on(classifier.file, ["快递三天了还没到", "没见过的话"]).tolist() == [True, False]
    record = classifier.file.record
    assert len(HeldOut.stored_in(classifier).truth) == len(record.drift_reference.population) > 0
    classifier.save(tmp_path / "copy")
    assert Classifier.load(tmp_path / "copy").version == classifier.version


@pytest.mark.parametrize("released", [True, False])
def test_a_new_policy_changes_the_version_and_nothing_else(classifier, tmp_path, released):
    before = Classifier.load(RELEASED) if released else classifier
    Classifier(before.file.with_policy(STRICT)).save(tmp_path / "strict")
    after = Classifier.load(tmp_path / "strict")
    texts = [*planted(50).texts, "555.0199 a%40b.cn"]
    assert (after.file.base_version, after.sections.policy) == (before.file.base_version, STRICT)
    assert after.version != before.version
    assert (after.predict_proba(texts) == before.predict_proba(texts)).all()
    assert after.file.record.provenance == before.file.record.provenance


def test_a_policy_set_at_export_shares_the_base_version_too(classifier):
    strict = ModelFile.of(dataclasses.replace(classifier.sections, policy=STRICT))
    assert strict.base_version == classifier.version != strict.version


def test_predicting_needs_no_record_of_the_training(classifier, tmp_path):
    ModelFile.of(dataclasses.replace(classifier.sections, record=None)).save(tmp_path / "slim")
    slim = Classifier.load(tmp_path / "slim")
    assert slim.explain("快递没到") == classifier.explain("快递没到")
    with pytest.raises(ModelFileError, match="only what predicting needs"):
        trained_on(slim.file, ["快递"])


@pytest.mark.parametrize("released", [True, False])
def test_any_cut_or_changed_byte_is_refused_by_name(model_path, tmp_path, released):
    whole = (RELEASED if released else model_path).read_bytes()
    generator = random.Random(0)
    path = tmp_path / "bad.textcnn"
    for at in [0, 8, 20, *generator.sample(range(len(whole)), 60)]:
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            path.write_bytes(content)
            with pytest.raises(ModelFileError, match=r"bad\.textcnn"):
                Classifier.load(path)


def test_a_newer_or_foreign_file_is_refused(classifier, tmp_path):
    path = rewritten(classifier.to_bytes(), tmp_path / "new", lambda h: h.update(format_version=99))
    with pytest.raises(ModelFileError, match=r"version 99.*Upgrade"):
        Classifier.load(path)
    safetensors.numpy.save_file({"x": np.zeros(1)}, path)
    with pytest.raises(ModelFileError, match="not a textcnn file"):
        Classifier.load(path)


@pytest.mark.parametrize(
    ("section", "change", "message"),
    [
        ("text", {"traditional": "", "simplified": ""}, "other tokens"),
        ("calibration", vars(Calibration(5.0)), "probability is off"),
        ("calibration", {"temperature": "1"}, "calibration.temperature .* wrong type"),
        ("network", {"widths": [1, 2, 9]}, "shapes"),
        ("labels", {"task_name": "ranking"}, "ranking"),
        ("text", {"unicode_version": "99.0"}, "another tokeniser"),
    ],
)
def test_a_model_that_would_answer_differently_is_refused(
    classifier, tmp_path, section, change, message
):
    path = rewritten(classifier.to_bytes(), tmp_path / "m", lambda h: h[section].update(change))
    with pytest.raises(ModelFileError, match=message):
        Classifier.load(path)


def test_characters_fold_by_unicode_14_whichever_python_runs():
    newer, cyrillic = hash_tokens(["\U0001e030", "\u0430"])
    assert newer != cyrillic  # Unicode 15 folds the one to the other.
    if unicodedata.unidata_version == "14.0.0":
        chars = list(map(chr, range(sys.maxunicode + 1)))
        folds = [
            unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", x).casefold())
            for x in chars
        ]
        assert np.array_equal(hash_tokens(chars), hash_tokens(folds))


def test_the_file_holds_no_personal_data_and_no_rows_text():
    data = planted(200)
    secrets = ["13912345678", "zhangsan@corp.example.org", "11010519491231002x"]
    texts = [f"{text} {secrets[at % 3]}" for at, text in enumerate(data.texts)]
    content = fit(Dataset.of(texts, data.labels), min_freq=1).to_bytes()
    assert not [x for x in (*secrets, "zhangsan", "corp", *data.texts) if x.encode() in content]
