"""Token vectors from a Hugging Face model or a word2vec text file."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from textcnn.base.arrays import Floats1d, Floats2d
from textcnn.data.formats.decoding import TextFile
from textcnn.errors import DataError, SettingsError, require_extra
from textcnn.text.scanner import Scan
from textcnn.text.scripts import main_scripts
from textcnn.text.shapes import SHAPE_NAMES
from textcnn.text.tokenizer import default_tokenizer, spellings
from textcnn.text.vocabulary import LONGEST_WORD, RESERVED, Vocabulary
from textcnn.training.ngram_head import KeyedRows

_MOST_UNSEEN = 20_000
_MOST_AXES = 384


@dataclass(frozen=True)
class TokenVectors:
    """The training rows' tokens, commonest first, then others in the order of their source."""

    tokens: list[str]
    vectors: Floats2d  # (tokens, dimensions), centred, along their principal axes, of length 1

    def keyed(self) -> KeyedRows:
        keys = Vocabulary(self.tokens).hashes[len(RESERVED) :].astype(np.uint32)
        keys, first = np.unique(keys, return_index=True)
        return KeyedRows(keys, self.vectors[first])

    def of(self, tokens: Sequence[str]) -> Floats2d:
        """The vector of each of `tokens`, or zeros."""
        rows = {token: row for row, token in enumerate(self.tokens)}
        known = [at for at, token in enumerate(tokens) if token in rows]
        vectors = np.zeros((len(tokens), self.vectors.shape[1]), np.float32)
        vectors[known] = self.vectors[[rows[tokens[at]] for at in known]]
        return vectors


@contextmanager
def hub_errors(name: str) -> Iterator[Any]:
    """Give the `transformers` module, and turn a failure to load `name` into a message."""
    require_extra("pretrained")
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield transformers
    except (OSError, ValueError) as error:
        raise SettingsError(
            f"Cannot load '{name}': {str(error).splitlines()[0][:200]} Name a Hugging Face model "
            "or folder that has safetensors weights; HF_ENDPOINT selects a mirror."
        ) from error


def load_vectors(name: str, scan: Scan) -> TokenVectors:
    """Vectors for the tokens of `scan`, and for other tokens of the scripts that it uses."""
    counted = Vocabulary.count(scan, min_freq=1, max_size=len(scan.hashes) + len(RESERVED))
    wanted = [t for t in counted.tokens[len(RESERVED) :] if t not in SHAPE_NAMES.values()]
    scripts = np.bincount(main_scripts(scan))
    used = np.flatnonzero(scripts >= 0.05 * scripts.sum())
    read = _from_word2vec if Path(name).is_file() else _from_transformer
    table = read(name, wanted, used[used > 0].tolist())
    tokens = [token for token in wanted if token in table]
    if len(tokens) < max(2, 0.05 * len(wanted)):
        raise SettingsError(
            f"'{name}' has vectors for {len(tokens)} of the {len(wanted):,} tokens in the data. "
            "Choose vectors of the data's language; for Chinese, they must be of single characters."
        )
    tokens = list(dict.fromkeys([*tokens, *table]))
    vectors = np.array([table[token] for token in tokens], np.float32)
    vectors -= vectors.mean(0)
    axes = np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1]
    return TokenVectors(tokens, normalize(vectors @ axes[:, :_MOST_AXES]))


def _single_tokens(words: Sequence[str], scripts: Sequence[int]) -> list[tuple[int, str, bool]]:
    """For each word that is one token: its position, that token, and if it is in `scripts`."""
    scan = default_tokenizer().scan(words)
    single = np.flatnonzero(np.diff(scan.offsets) == 1)
    names, suits = spellings(scan, scan.offsets[single]), np.isin(main_scripts(scan), scripts)
    return [
        (at, name, bool(suits[at]))
        for at, name in zip(single.tolist(), names, strict=True)
        if len(name) <= LONGEST_WORD and name not in SHAPE_NAMES.values()
    ]


def _from_transformer(name: str, wanted: list[str], scripts: list[int]) -> dict[str, Floats1d]:
    with hub_errors(name) as transformers:
        splitter = transformers.AutoTokenizer.from_pretrained(name)
        model = transformers.AutoModel.from_pretrained(name, use_safetensors=True)
    matrix = model.get_input_embeddings().weight.detach().float().numpy()
    ids = splitter.get_vocab()
    words = [word.lstrip("▁Ġ") for word in sorted(ids, key=ids.get)]
    others = (token for _, token, suits in _single_tokens(words, scripts) if suits)
    tokens = [*wanted, *itertools.islice(dict.fromkeys(others), _MOST_UNSEEN)]
    pieces = splitter(tokens, add_special_tokens=False)["input_ids"]
    return {
        token: matrix[piece_ids].sum(0) / len(piece_ids) ** 0.5
        for token, piece_ids in zip(tokens, pieces, strict=True)
        if piece_ids and splitter.unk_token_id not in piece_ids
    }


def _from_word2vec(name: str, wanted: list[str], scripts: list[int]) -> dict[str, Floats1d]:
    table: dict[str, Floats1d] = {}
    needed, unseen, size = set(wanted), 0, 0
    lines = enumerate(TextFile(Path(name), name).lines(), 1)
    while chunk := list(itertools.islice(lines, 5_000)):
        words = [line.replace("\t", " ").partition(" ")[0] for _, line in chunk]
        for at, token, suits in _single_tokens(words, scripts):
            number, line = chunk[at]
            keep = token not in table and (token in needed or (suits and unseen < _MOST_UNSEEN))
            if not keep or (number == 1 and len(line.split()) == 2):  # "COUNT DIMENSIONS"
                continue
            try:
                table[token] = np.array(line.split()[1:], np.float32)
                size = size or len(table[token])
                if not 0 < len(table[token]) == size or not np.isfinite(table[token]).all():
                    raise ValueError
            except ValueError:
                raise DataError(
                    f"Line {number} of {name} is not a word and as many numbers as the lines "
                    "before it. Use word2vec's text format."
                ) from None
            unseen += token not in needed
    return table
