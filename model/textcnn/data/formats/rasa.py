"""Rasa's training data, in YAML, JSON or Markdown. Each example of an intent is a row."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from textcnn.data.formats.file import DataFile
from textcnn.data.formats.tools import objects
from textcnn.data.table import Table
from textcnn.errors import DataError

# [cup](product), [cup]{"entity": "product"} and [cup][{"entity": "a"}, {"entity": "b"}]
_ENTITY = re.compile(r"\[([^\[\]]+)\](?:\([^()]+\)|\{[^{}]+\}|\[\s*\{[^\[\]]+\}\s*\])")
_MARKDOWN_INTENT = re.compile(r"^##\s*intent\s*:(.*)", re.MULTILINE)
_EXAMPLE = re.compile(r"\s*[-*+]\s*(.*)")
_OTHER_RASA_FILES = {"stories", "rules", "responses", "policies"}


def rasa_table(document: Any, name: str) -> Table | None:
    """The examples of a parsed YAML or JSON file, or None if the file is not Rasa's."""
    if not isinstance(document, dict):
        return None
    if isinstance(document.get("nlu"), list):
        return _table(_yaml_examples(document["nlu"]))
    if isinstance(content := document.get("rasa_nlu_data"), dict):
        examples = objects(content.get("common_examples"))
        return _table((example.get("text"), example.get("intent")) for example in examples)
    if "version" in document and document.keys() & _OTHER_RASA_FILES and "data" not in document:
        raise DataError(
            f"{name} looks like Rasa's stories, rules or domain, which hold no examples. Name the "
            "file that has the key nlu, usually data/nlu.yml."
        )
    return None


def is_markdown(start: str) -> bool:
    return start.startswith(("#", "<!--")) and bool(_MARKDOWN_INTENT.search(start))


def read_markdown(file: DataFile) -> Table:
    def examples() -> Iterator[tuple[str, str]]:
        intent = None
        for line in file.lines():
            if line.startswith("##"):
                intent = heading[1].strip() if (heading := _MARKDOWN_INTENT.match(line)) else None
            elif intent and (example := _EXAMPLE.match(line)):
                yield _without_marks(example[1]), intent

    return _table(examples())


def _yaml_examples(entries: Any) -> Iterator[tuple[str, Any]]:
    """Synonyms, regular expressions and look-up tables have examples too, but no intent."""
    for entry in (entry for entry in objects(entries) if "intent" in entry):
        examples = entry.get("examples")
        if isinstance(examples, str):
            lines = filter(None, map(str.strip, examples.split("\n")))
            examples = [line.removeprefix("-") for line in lines if not line.startswith("#")]
        for example in examples if isinstance(examples, list) else ():
            text = example.get("text", "") if isinstance(example, dict) else example
            yield _without_marks(text) if isinstance(text, str) else text, entry["intent"]


def _without_marks(example: str) -> str:
    return _ENTITY.sub(r"\1", example).strip()


def _table(examples: Iterable[tuple[Any, Any]]) -> Table:
    table = Table.of(["text", "intent"], examples)
    table.notes.append("Read as Rasa's training data.")
    return table
