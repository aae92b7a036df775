"""Reading a word2vec text file, a spaCy model's folder, or a transformer's input embeddings."""

import itertools
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from textcnn.base.arrays import Bools1d, Floats1d, Floats2d, Hashes1d, Ints1d
from textcnn.data.formats.file import DataFile
from textcnn.data.source import Source
from textcnn.errors import DataError, SettingsError
from textcnn.training import hub

IsUseful = Callable[[list[str]], Bools1d]
_MOST_WORDS = 300_000  # Far more than a model has room for; the rest of a file is not read.
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_MURMUR = np.uint64(0xC6A4A7935BD1E995)


class WordList(NamedTuple):
    words: list[str]
    rows: Ints1d
    vectors: Floats2d

    @classmethod
    def of(cls, table: dict[str, Floats1d]) -> "WordList":
        return cls(list(table), np.arange(len(table)), np.array(list(table.values()), np.float32))


def from_transformer(name: str, wanted: list[str], is_useful: IsUseful) -> WordList:
    """Its whole words, and the `wanted` ones, which are made from their pieces."""
    splitter, model = hub.load(name)
    matrix = model.get_input_embeddings().weight.detach().float().numpy()
    ids = splitter.get_vocab()
    words = [word.lstrip("▁Ġ") for word in sorted(ids, key=ids.get)]
    words = list(dict.fromkeys([*itertools.compress(words, is_useful(words)), *wanted]))
    pieces = splitter(words, add_special_tokens=False)["input_ids"] if words else []
    return WordList.of({
        word: matrix[piece_ids].sum(0)
        for word, piece_ids in zip(words, pieces, strict=True)
        if piece_ids and splitter.unk_token_id not in piece_ids
    })  # fmt: skip


def from_word2vec(path: Path, is_useful: IsUseful) -> WordList:
    if path.suffix.lower() in (".bin", ".bz2", ".gz", ".xz", ".zip"):
        raise DataError(f"{path} is packed or binary. Give the vectors in word2vec's text format.")
    table = dict[str, Floats1d]()
    size = 0
    lines = enumerate(DataFile(path, Source(path)).lines(), 1)
    while len(table) < _MOST_WORDS and (chunk := list(itertools.islice(lines, 5_000))):
        words = [line.replace("\t", " ").partition(" ")[0] for _, line in chunk]
        for (number, line), word in itertools.compress(
            zip(chunk, words, strict=True), is_useful(words)
        ):
            cells = line[len(word) :].split()
            if number == 1 and len(cells) == 1:  # "COUNT DIMENSIONS"
                continue
            size = size or len(list(itertools.takewhile(_is_number, reversed(cells))))
            try:
                vector = np.array(cells[-size:], np.float32)
                if not 0 < len(vector) == size or not np.isfinite(vector).all():
                    raise ValueError
            except ValueError:
                raise DataError(
                    f"Line {number} of {path} is not a word and as many numbers as the lines "
                    "before it. Use word2vec's text format."
                ) from None
            if len(cells) == size:  # Otherwise the word has spaces, as GloVe's `at name@a.com` has.
                table.setdefault(word, vector)
    return WordList.of(table)


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def spacy_vocabulary(folder: Path) -> Path | None:
    """The folder with the vectors, which may be `folder` itself or lie a little below it."""
    tables = (
        found for depth in range(5) for found in sorted(folder.glob("*/" * depth + "key2row"))
    )
    return next((table.parent for table in tables), None)


def from_spacy(folder: Path) -> WordList:
    """spaCy keys its vectors by a hash of the word, and lists the words in another file."""
    import msgpack

    try:
        row_of = msgpack.unpackb((folder / "key2row").read_bytes(), strict_map_key=False)
        words = json.loads((folder / "strings.json").read_bytes())
        vectors = np.load(folder / "vectors")
        if not row_of or max(row_of.values()) >= len(vectors):
            raise ValueError("it has no table of word vectors; take an md or lg model")
    except (OSError, ValueError) as error:
        raise SettingsError(f"Cannot read the spaCy vectors in {folder}: {error}.") from error
    hashes = _murmur_hashes([word.encode("utf-8", "replace") for word in words])
    word_of = dict(zip(hashes.tolist(), words, strict=True))
    keys = [key for key in row_of if key in word_of]
    return WordList(
        [word_of[key] for key in keys], np.array([row_of[key] for key in keys]), vectors
    )


def _murmur_hashes(words: list[bytes]) -> Hashes1d:
    """MurmurHash64A with the seed 1, for all words of one length at once."""
    lengths = np.array(list(map(len, words)))
    hashes = np.empty(len(words), np.uint64)
    shift = np.uint64(47)
    for length in np.unique(lengths).tolist():
        places = np.flatnonzero(lengths == length)
        padded = b"".join(words[at] + bytes(-length % 8) for at in places)
        state = np.uint64(1) ^ np.full(len(places), length, np.uint64) * _MURMUR
        for number, block in enumerate(np.frombuffer(padded, "<u8").reshape(len(places), -1).T):
            if number < length // 8:
                block = block * _MURMUR
                block = (block ^ block >> shift) * _MURMUR
            state = (state ^ block) * _MURMUR
        state = (state ^ state >> shift) * _MURMUR
        hashes[places] = state ^ state >> shift
    return hashes
