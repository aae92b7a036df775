"""From what `--pretrained` names to vectors for the words of the data's scripts."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from textcnn.base.arrays import Bools1d, Floats2d, Ints1d, Keys1d
from textcnn.base.progress import OnProgress
from textcnn.errors import SettingsError
from textcnn.text.characters import SHAPE_NAMES
from textcnn.text.scanner import Scan
from textcnn.text.scripts import main_scripts, share_of_chinese
from textcnn.text.tokenizer import default_tokenizer
from textcnn.text.vocabulary import RESERVED, Vocabulary
from textcnn.text.words import word_keys
from textcnn.training.words import downloads, sources
from textcnn.training.words.lexicon import Lexicon, dictionary_words, has_chinese

AUTO = "auto"
_COMPOSED_WORDS = 30_000
_FILE_NAME = re.compile(r"^[./~]|\.(txt|vec|bin|word|gz|bz2|zip)$")  # and no model's name
_ENGLISH = "the a an of to in is and for i my it what how you was on not with this"


@dataclass(frozen=True)
class WordVectors:
    keys: Keys1d  # (words,) in the order of their source, which has the commonest first
    rows: Ints1d  # (words,) of `vectors`
    vectors: Floats2d


def language_of(scan: Scan) -> str | None:
    """`zh` or `en`. None for a language that `auto` has no vectors for."""
    if share_of_chinese(scan) >= 0.3:
        return "zh"
    is_english = np.isin(scan.hashes, Vocabulary(_ENGLISH.split()).hashes)
    return "en" if is_english.sum() >= 0.06 * max(len(is_english), 1) else None


def load_vectors(name: str, scan: Scan, on_progress: OnProgress) -> WordVectors:
    if name == AUTO:
        if not (language := language_of(scan)):
            raise SettingsError(
                "--pretrained auto has vectors for Chinese and English, and these texts seem to be "
                "neither. Name a Hugging Face model, a spaCy model's folder or a word2vec file."
            )
        name = str(downloads.vectors_for(language, on_progress))
    scripts = np.bincount(main_scripts(scan))
    tokens = scan.hashes.astype(np.uint32)
    used = [script for script in np.flatnonzero(scripts >= 0.05 * scripts.sum()) if script]

    def is_useful(words: list[str]) -> Bools1d:
        keys, usable = word_keys(scanned := default_tokenizer().scan(words))
        return usable & (np.isin(main_scripts(scanned), used) | np.isin(keys, tokens))

    if _FILE_NAME.search(name) and not Path(name).exists():
        raise SettingsError(f"There is no file {name}. Check the path given to --pretrained.")
    if Path(name).is_file():
        listed = sources.from_word2vec(Path(name), is_useful)
    elif folder := sources.spacy_vocabulary(Path(name)):
        listed = sources.from_spacy(folder)
    else:
        counted = Vocabulary.count(scan, min_freq=2, max_size=50_000).tokens[len(RESERVED) :]
        listed = sources.from_transformer(
            name, [x for x in counted if x not in SHAPE_NAMES.values()], is_useful
        )
    if has_chinese(scan) and not any(len(x) > 1 and _is_han(x) for x in listed.words):
        listed = _with_words_of_characters(listed)
    useful = np.flatnonzero(is_useful(listed.words))
    keys = word_keys(default_tokenizer().scan(listed.words))[0]
    first = useful[np.sort(np.unique(keys[useful], return_index=True)[1])]
    has_vector = Lexicon.of(keys[first], scan).segment(scan).entries >= 0
    if len(first) < 2 or has_vector.sum() < 0.05 * len(has_vector):
        raise SettingsError(
            f"'{name}' has vectors for {has_vector.sum():,} of the {len(has_vector):,} words in "
            "the data. Choose vectors of the data's language."
        )
    return WordVectors(keys[first], listed.rows[first], listed.vectors)


def _is_han(word: str) -> bool:
    return all("\u3400" <= character <= "\u9fff" for character in word)


def _with_words_of_characters(listed: sources.WordList) -> sources.WordList:
    """Add common words, each as the mean of its characters, so that explanations have words."""
    rows = dict(zip(listed.words, listed.rows, strict=True))
    (words, counts) = dictionary_words()
    commonest = (words[at] for at in np.argsort(-counts, kind="stable"))
    known = [x for x in commonest if len(x) > 1 and all(map(rows.__contains__, x))]
    added = known[:_COMPOSED_WORDS]
    means = [listed.vectors[[rows[character] for character in x]].mean(0) for x in added]
    return sources.WordList(
        [*listed.words, *added],
        np.append(listed.rows, len(listed.vectors) + np.arange(len(added))),
        np.vstack([listed.vectors, *means]),
    )
