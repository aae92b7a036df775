import itertools
import json

import msgpack
import numpy as np
import pytest

import textcnn
from tests.support import FEEDBACK, KEYWORDS, fit, planted
from tests.training.tiny_models import SYNONYMS, meanings
from textcnn.base.progress import Download
from textcnn.data.dataset import Dataset
from textcnn.errors import DataError, SettingsError
from textcnn.export.portable import export_portable
from textcnn.text.fields import join_fields
from textcnn.training.words import downloads
from textcnn.training.words.sources import _murmur_hashes, from_word2vec


@pytest.fixture(scope="module")
def word_sources(sources):
    """The same meanings for whole words, as a word2vec file and as a spaCy model's folder."""
    characters = meanings()
    words = [*SYNONYMS.values(), *itertools.chain(*KEYWORDS.values()), *characters]
    vectors = np.array(
        [np.mean([characters[char] for char in word], 0) for word in words], np.float32
    )
    lines = (
        f"{word} {' '.join(map(str, vector))}" for word, vector in zip(words, vectors, strict=True)
    )
    (sources / "words.txt").write_text("\n".join(lines), "gb18030")
    (vocab := sources / "spacy/zh_tiny-1.0/vocab").mkdir(parents=True)
    encoded = [word.encode() for word in words]
    hashes = _murmur_hashes(encoded)
    (vocab / "key2row").write_bytes(
        msgpack.packb({key: at for at, key in enumerate(hashes.tolist())})
    )
    (vocab / "strings.json").write_text(json.dumps(sorted(words)))
    with (vocab / "vectors").open("wb") as file:
        np.save(file, vectors)
    return sources


def test_the_hash_is_spacys():
    words = ["彩票".encode(), b"stitchdown"]  # Their keys in zh_core_web_md and en_core_web_md
    hashes = _murmur_hashes(words)
    assert hashes.tolist() == [10706330478108976907, 17174828082288864859]


@pytest.mark.parametrize("name", ["vectors.txt", "bert", "words.txt", "spacy"])
def test_pretrained_words_that_training_never_saw_are_understood(word_sources, name, tmp_path):
    classifier = fit(planted(200), pretrained=str(word_sources / name))
    texts = [f"今天{word}" for word in SYNONYMS.values()]
    assert [(x.label, x.oov_rate) for x in classifier.predict(texts)] == [(x, 0) for x in SYNONYMS]
    assert classifier.file.record.provenance.origin.parameters["pretrained"] == name
    why = classifier.explain(texts[0])
    assert why.top(1)[0].text == "邮寄"
    assert why.baseline + sum(span.score for span in why.spans) == pytest.approx(
        why.logit, abs=1e-4
    )
    if name == "spacy":
        assert all(
            export_portable(classifier, x, tmp_path / x)[1] < 1e-4 for x in ("onnx", "torchscript")
        )
        classifier.save(parent := tmp_path / "parent")
        with pytest.raises(SettingsError, match="would forget"):
            fit(planted(100), start_from=str(parent))


def test_words_work_with_fields_and_within_a_budget(word_sources):
    rows = planted(100)
    data = Dataset.of((join_fields([x[:4], x[4:]]) for x in rows.texts), rows.labels, ["a", "b"])
    classifier = fit(data, pretrained=str(word_sources / "words.txt"), max_size="120kB")
    why = classifier.explain({"a": "今天", "b": "返还"})
    assert (why.label, why.top(1)[0].field, len(classifier.to_bytes()) <= 120_000) == (
        "退款",
        "b",
        True,
    )
    assert why.baseline + sum(span.score for span in why.spans) == pytest.approx(
        why.logit, abs=1e-4
    )


def test_vectors_that_do_not_help_are_left_out(tmp_path):
    data = planted(300, noise=0.2)
    (path := tmp_path / "flat.txt").write_text(
        "\n".join(f"{char} 1 2" for char in meanings()), "utf-8"
    )
    asked = fit(data, pretrained=str(path))
    assert asked.info().word_vectors == 0
    np.testing.assert_array_equal(
        asked.predict_proba(data.texts), fit(data).predict_proba(data.texts)
    )


def test_auto_fetches_once_and_refuses_a_wrong_file(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (channel := tmp_path / "mirror/conda-forge/noarch").mkdir(parents=True)
    with monkeypatch.context() as mirrored:
        mirrored.setenv("CONDA_CHANNEL_ALIAS", (tmp_path / "mirror").as_uri())
        with pytest.raises(SettingsError, match="Cannot fetch"):
            fit(planted(50), pretrained="auto")
        (channel / downloads._SPACY_PACKAGE).write_text("something else")
        with pytest.raises(SettingsError, match="wrong hash"):
            fit(planted(50), pretrained="auto")
    assert not list(tmp_path.glob("cache/textcnn/*"))
    events = []
    model = textcnn.train(FEEDBACK, pretrained="auto", on_progress=events.append, max_epochs=8)
    assert [x.done == x.size for x in events if isinstance(x, Download)][-1]
    assert (model.predict(["邮政"])[0].label, len(model.to_bytes()) <= 3_000_000) == ("物流", True)
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", (tmp_path / "nowhere").as_uri())
    assert downloads.vectors_for("zh", events.append).is_dir()


def test_unusable_sources_are_refused(tmp_path):
    data = planted(60)
    path = tmp_path / "vectors.txt"
    with pytest.raises(SettingsError, match="Cannot load"):
        fit(data, pretrained=str(tmp_path))
    path.write_text("cat 1 2\ndog 3 4\n")
    with pytest.raises(SettingsError, match="data's language"):
        fit(data, pretrained=str(path))
    path.write_text("快 1 2\n递 3\n", "utf-8")
    with pytest.raises(DataError, match="Line 2"):
        fit(data, pretrained=str(path))


def test_a_glove_token_with_spaces_is_passed_over(tmp_path):
    lines = "the 1 2", "at name@domain.com 3 4", ". . . 5 6", "at 7 8", "to 2 9 10", "to 11 12"
    (path := tmp_path / "glove.txt").write_text("\n".join(lines))
    listed = from_word2vec(path, lambda words: np.ones(len(words), bool))
    assert dict(zip(listed.words, listed.vectors.tolist(), strict=True)) == {
        "the": [1, 2],
        "at": [7, 8],
        "to": [11, 12],
    }
