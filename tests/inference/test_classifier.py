import copy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from tests.support import KEYWORDS, REASONS, fit, planted
from textcnn import Classifier
from textcnn.artifact.sections import as_floats
from textcnn.inference.feeds import feeds
from textcnn.labels.decision import Scores
from textcnn.labels.policy import Policy
from textcnn.labels.space import LabelSpace
from textcnn.settings import TrainSettings
from textcnn.training.network.initial import initial_network

pieces = st.sampled_from(
    [*KEYWORDS["物流"], "今天", "举报", "…", " ", "cards", "👍", "\ud800", "13800000000"]
)
texts = st.one_of(st.text(max_size=20), st.lists(pieces, max_size=12).map("".join))


def plain_logits(classifier, batch):
    """The model's formula in float32, with torch's own convolution."""
    model = classifier.sections
    fed = feeds(classifier, batch)
    _, filters, dim = model.network.filters.shape
    settings = TrainSettings(widths=model.network.widths, filters=filters, embedding_dim=dim)
    network = initial_network(model.text.vocabulary, model.labels, settings, parent=model).eval()
    logits = network(torch.tensor(fed["token_ids"])).detach().numpy()
    head = model.ngrams
    weights = as_floats(head.all_weights(), head.weights_scale)
    for row, ids in zip(logits, fed["ngram_ids"], strict=True):
        repeats, known = np.divmod(ids[ids > 0], len(head.keys) + 1)
        if len(times := 1 + np.log(1 + repeats)):
            row += times @ weights[known - 1] / np.linalg.norm(times * head.idf[known - 1])
    return logits / model.calibration.temperature


@pytest.mark.parametrize("shape", [{}, {"widths": (2, 5), "filters": 70, "ngram_head": False}])
def test_the_kernel_computes_the_models_formula(shape):
    classifier = fit(planted(400, noise=0.3), **shape)
    batch = [*planted(200, 1, 0.5).texts, "", "快", "zzz", "快递" * 50]
    expected = softmax(plain_logits(classifier, batch), axis=1)
    np.testing.assert_allclose(classifier.predict_proba(batch), expected, atol=0.02)


@given(st.lists(texts, min_size=1, max_size=6))
def test_prediction_does_not_depend_on_batch_mates(classifier, batch):
    together = classifier.predict_proba(batch)
    assert (together == np.concatenate([classifier.predict_proba([text]) for text in batch])).all()
    np.testing.assert_allclose(together.sum(1), 1, atol=1e-12)


def test_a_long_text_is_read_to_its_end(classifier):
    text = "。" * 300_000 + "举报骂人"
    assert classifier.predict(["快递", text, "掉色"])[1].label == "投诉"
    assert classifier.explain(text).top(1)[0].start >= 300_000


@pytest.mark.parametrize("tokens", [2**14 - 1, 2**14 + 1, 2**14 + 2, 3 * 2**14])
def test_a_text_that_goes_in_parts_gets_the_answer_of_the_whole(classifier, tokens):
    text = ("。" * 2**14)[12:] + "zzz " + "".join(planted(4_000, 3).texts)
    text = text[: tokens + 3]
    alone = classifier.engine.scores([text])
    beside_another = classifier.engine.scores([text, ""])
    np.testing.assert_allclose(alone.probabilities[0], beside_another.probabilities[0], atol=1e-5)
    assert (alone.tokens[0], alone.unknown_tokens[0]) == (tokens, beside_another.unknown_tokens[0])


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        (pandas.DataFrame({"text": ["快递", "掉色"]}), r'df\["text"\]'),
        (np.array([["快递"], ["掉色"]]), "one column"),
        ({"a": "快递"}, "values"),
        ({"快递", "掉色"}, "no order"),
        (Path("rows.csv"), "--file"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_does_not_iterate_as_its_texts_is_refused_with_advice(classifier, given, advice):
    for method in (classifier.predict, classifier.predict_proba):
        with pytest.raises(TypeError, match=advice):
            method(given)
    with pytest.raises(TypeError, match="one text"):
        classifier.explain(given)


def test_a_column_gives_an_answer_a_row(classifier):
    column = pandas.Series(["快递", "掉色"], index=[7, 3])
    for texts in (column, column.astype("category"), column.to_dict().values()):
        assert [answer.label for answer in classifier.predict(texts)] == ["物流", "质量"]


def test_threads_get_the_answers_that_one_thread_gets(model_path, classifier):
    batches = [[f"{chr(0x5000 + 40 * n + at)}快递" for at in range(40)] * 20 for n in range(16)]
    shared = Classifier.load(model_path)  # Its character table fills while the threads run.
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(shared.predict_proba, batches))
    assert all(
        (own == classifier.predict_proba(b)).all() for own, b in zip(answers, batches, strict=True)
    )


@given(texts)
def test_scores_add_up_to_the_logit_on_disjoint_spans_of_the_text(classifier, text):
    explained = [classifier.explain(text, label=label) for label in classifier.labels]
    for own in explained:
        assert own.baseline + sum(span.score for span in own.spans) == pytest.approx(
            own.logit, abs=1e-4
        )
        assert all(text[span.start : span.end] == span.text for span in own.spans)
        assert all(a.end <= b.start for a, b in zip(own.spans, own.spans[1:], strict=False))
    np.testing.assert_allclose(
        softmax([own.logit for own in explained]), classifier.predict_proba([text])[0], atol=1e-9
    )


@pytest.mark.parametrize("method", ["exact", "gradcam"])
def test_the_strongest_span_is_the_planted_keyword(classifier, method):
    data = planted(200, seed=2)
    tops = (classifier.explain(text, method=method).top(1)[0].text for text in data.texts)
    hits = [set(top) & set("".join(KEYWORDS[x])) for top, x in zip(tops, data.labels, strict=True)]
    assert sum(map(bool, hits)) >= 190


def test_a_text_with_nothing_to_go_on_gets_no_label(classifier):
    answers = classifier.predict(["", " \u200b", "zzz qqq", "快递 zzz zzz"])
    assert [(a.label, a.decision, a.reason, a.oov_rate) for a in answers] == [
        (None, "review", "empty", 0),
        (None, "review", "empty", 0),
        (None, "review", "no_known_token", 1),
        ("物流", "accept", None, 0.5),
    ]
    assert classifier.explain("", method="gradcam").label is None


def test_any_sequence_of_strings_is_taken_and_nothing_else(classifier):
    assert classifier.predict_proba([]).shape == (0, 4)
    assert classifier.predict(np.array(["快递"])) == copy.deepcopy(classifier).predict(
        iter(["快递"])
    )
    with pytest.raises(TypeError, match=r"\[text\]"):
        classifier.predict_proba("快递")
    with pytest.raises(TypeError, match="Text 1 is int"):
        classifier.predict(["快递", 7])


@pytest.mark.parametrize(
    ("policy", "label", "reason"),
    [
        (Policy(), 0, None),
        (Policy(accept={"a": 0.7}), 0, "low_confidence"),
        (Policy(claim={"b": 0.25}), 1, None),
        (Policy(claim={"b": 0.35}), 0, None),
        (Policy(claim={"b": 0.25, "c": 0.05}), 2, "several_classes"),
        (Policy(claim={"b": 0.25}, accept={"b": 0.9}), 1, "low_confidence"),
        (Policy(accept={"a": 0.7}, least_familiarity=3.0), 0, "out_of_scope"),
    ],
)
def test_decisions(policy, label, reason):
    chosen, reasons, _ = policy.decide(
        LabelSpace(tuple("abc")), Scores(np.array([[0.6, 0.3, 0.1]]), np.array([[5, 0, 2.0, -1]]))
    )
    assert (chosen[0], REASONS[reasons[0]]) == (label, reason)


def test_predicting_and_explaining_never_import_torch(model_path):
    program = (
        "import sys; from textcnn import Classifier; c = Classifier.load(sys.argv[1]);"
        "print(c.predict(['快递'])[0].label, c.explain('快递').label,"
        "{'torch', 'sklearn'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, model_path], text=True)
    assert printed == "物流 物流 set()\n"


def test_loading_bytes_says_what_to_call_and_does_not_print_them(classifier):
    with pytest.raises(TypeError, match="from_bytes") as raised:
        Classifier.load(classifier.to_bytes())
    assert len(str(raised.value)) < 100
