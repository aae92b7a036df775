import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import fit
from textcnn.data.dataset import Dataset
from textcnn.training.network.contexts import context_vectors


def vectors_of(texts, tokens, dim=8):
    ids = np.array([token for text in texts for token in text], np.int64)
    return context_vectors(ids, np.cumsum([0, *map(len, texts)]), tokens, dim)


def test_tokens_in_like_company_are_alike_and_the_side_matters():
    vectors = vectors_of([[1, 5], [2, 5], [5, 3], [4, 6]] * 3, 7)
    assert vectors[1] @ vectors[2] == pytest.approx(1)
    assert vectors[1] @ vectors[3] < 0.1
    assert vectors[1] @ vectors[4] < 0.1


@given(st.lists(st.lists(st.integers(1, 9), max_size=8), max_size=6), st.integers(1, 20))
def test_any_texts_give_unit_rows_or_zeros_and_no_token_has_company_in_another_text(texts, dim):
    vectors = vectors_of(texts, 10, dim)
    lengths = np.linalg.norm(vectors, axis=1)
    accompanied = {token for text in texts if len(text) > 1 for token in text}
    assert vectors.shape[1] <= dim
    assert set(np.flatnonzero(lengths)) <= accompanied
    assert np.all(np.isclose(lengths, 1, atol=1e-4) | (lengths < 1e-5))


def test_the_network_tells_apart_tokens_whose_company_is_the_same():
    texts = [f"turn {word} light {n} now" for n in range(150) for word in ("on", "off")]
    data = Dataset.of(texts, ["on", "off"] * 150)
    answers = fit(data, ngram_head=False, max_epochs=50).predict(texts[:2])
    assert [answer.label for answer in answers] == ["on", "off"]
    assert min(max(answer.probabilities.values()) for answer in answers) > 0.9
