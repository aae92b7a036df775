import numpy as np
import pytest
import torch
import transformers

from tests.support import KEYWORDS, fit, planted
from textcnn.errors import DataError, SettingsError
from textcnn.training import teacher

SYNONYMS = {"物流": "邮寄", "质量": "残疵", "退款": "返还", "投诉": "曝光"}  # in no training row


def meanings():
    """A vector for each character: those of a class's keywords and synonym lie together."""
    random, characters = np.random.default_rng(0), sorted(set("".join(planted(500).texts)))
    vectors = {char: random.normal(size=16) * 0.3 for char in characters}
    for at, (label, words) in enumerate(KEYWORDS.items()):
        for char in "".join(words) + SYNONYMS[label]:
            vectors[char] = 3 * np.eye(16)[at] + random.normal(size=16) * 0.1
    return vectors


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder, vectors = tmp_path_factory.mktemp("tiny"), meanings()
    lines = [f"{char} {' '.join(map(str, vector))}" for char, vector in vectors.items()]
    (folder / "vectors.txt").write_text("\n".join([f"{len(lines)} 16", *lines]), "utf-8")
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *vectors]
    shape = {
        "hidden_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "intermediate_size": 32,
    }
    torch.manual_seed(0)
    model = transformers.BertModel(transformers.BertConfig(vocab_size=len(tokens), **shape))
    model.get_input_embeddings().weight.data[5:] = torch.tensor(np.array(list(vectors.values())))
    model.save_pretrained(folder / "bert")
    transformers.BertTokenizer(vocab={t: at for at, t in enumerate(tokens)}).save_pretrained(
        folder / "bert"
    )
    return folder


@pytest.mark.parametrize("head", [True, False])
@pytest.mark.parametrize("name", ["vectors.txt", "bert"])
def test_pretrained_tokens_that_training_never_saw_are_understood(sources, name, head):
    classifier = fit(planted(600), pretrained=str(sources / name), ngram_head=head)
    answers = classifier.predict([f"今天{word}" for word in SYNONYMS.values()])
    assert [(answer.label, answer.oov_rate) for answer in answers] == [
        (label, 0) for label in SYNONYMS
    ]
    assert classifier.record.provenance.origin.parameters["pretrained"] == name


def test_a_teacher_passes_on_words_that_only_unlabelled_texts_have(sources, tmp_path, monkeypatch):
    monkeypatch.setattr(teacher, "_LEARNING_RATE", 0.01)  # This tiny one starts from nothing.
    unlabelled = planted(600, 3, keywords={label: [word] for label, word in SYNONYMS.items()})
    (path := tmp_path / "unlabelled.txt").write_text("\n".join(unlabelled.texts), "utf-8")
    student = fit(planted(1_500), teacher=str(sources / "bert"), unlabelled=str(path))
    assert [answer.label for answer in student.predict(["邮寄", "残疵", "返还"])] == [
        "物流",
        "质量",
        "退款",
    ]
    assert student.trained_on(unlabelled.texts).all()


def test_unusable_sources_are_refused(tmp_path):
    data, path = planted(60), tmp_path / "vectors.txt"
    with pytest.raises(SettingsError, match="go together"):
        fit(data, teacher="bert")
    with pytest.raises(SettingsError, match="Cannot load"):
        fit(data, pretrained=str(tmp_path))
    path.write_text("cat 1 2\ndog 3 4\n")
    with pytest.raises(SettingsError, match="data's language"):
        fit(data, pretrained=str(path))
    path.write_text("快 1 2\n递 3\n", "utf-8")
    with pytest.raises(DataError, match="Line 2"):
        fit(data, pretrained=str(path))
