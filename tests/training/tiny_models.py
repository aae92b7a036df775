"""Stand-ins for pretrained models, which know what the planted keywords mean."""

import numpy as np
import pytest

from tests.support import KEYWORDS, planted

SYNONYMS = {"物流": "邮寄", "质量": "残疵", "退款": "返还", "投诉": "曝光"}  # in no training row


def meanings():
    """A vector for each character: those of a class's keywords and synonym lie together."""
    random = np.random.default_rng(0)
    characters = sorted(set("".join(planted(500).texts)))
    vectors = {char: random.normal(size=16) * 0.3 for char in characters}
    for at, (label, words) in enumerate(KEYWORDS.items()):
        for char in "".join(words) + SYNONYMS[label]:
            vectors[char] = 3 * np.eye(16)[at] + random.normal(size=16) * 0.1
    return vectors


@pytest.fixture(scope="session")
def sources(tmp_path_factory):
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("tiny")
    vectors = meanings()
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
