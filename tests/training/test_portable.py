import json

import numpy as np
import onnxruntime
import pytest
import torch

from tests.support import ROOT, fit, planted
from textcnn.errors import TextCNNError
from textcnn.export import portable
from textcnn.inference.feeds import feeds

TEXTS = [*planted(50, 4, 0.5).texts, "", "快", "zzz"]


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("head", [True, False])
@pytest.mark.parametrize("form", ["onnx", "torchscript"])
def test_an_export_gives_the_native_answers(classifier, tmp_path, form, head):
    classifier = classifier if head else fit(planted(200), ngram_head=False)
    vocabulary, _ = portable.export_portable(classifier, form, path := tmp_path / "model")
    fed = feeds(classifier, TEXTS)
    if form == "onnx":
        answers, logits = onnxruntime.InferenceSession(path).run(["probabilities", "logits"], fed)
        np.testing.assert_allclose(logits, classifier.engine.logits(TEXTS), atol=1e-4)
        assert str(ROOT).encode() not in path.read_bytes()
    else:
        answers = torch.jit.load(path)(*map(torch.tensor, fed.values())).numpy()
    np.testing.assert_allclose(answers, classifier.predict_proba(TEXTS), atol=1e-5)
    assert json.loads(vocabulary.read_bytes())["tokens"] == list(
        classifier.sections.text.vocabulary
    )


def test_an_export_that_loses_a_head_is_not_written(classifier, tmp_path, monkeypatch):
    def without_ngrams(*arguments):
        fed = feeds(*arguments)
        return fed | {"ngram_ids": fed["ngram_ids"] * 0}

    monkeypatch.setattr(portable, "feeds", without_ngrams)
    with pytest.raises(TextCNNError, match="not written"):
        portable.export_portable(classifier, "torchscript", tmp_path / "model")
    assert not list(tmp_path.iterdir())
