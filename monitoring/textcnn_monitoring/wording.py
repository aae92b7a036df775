"""What a drift run says, in both languages. Only the report uses the Chinese."""

from typing import Any, NamedTuple

from textcnn.evaluation.wording import Sentence


class Said(NamedTuple):
    en: str
    zh: str


def say(key: str, **values: Any) -> Said:
    sentence = Sentence(key, values, "textcnn_monitoring")
    return Said(sentence.in_language("en"), sentence.in_language("zh"))


def joined(*sentences: Said) -> Said:
    return Said(" ".join(x.en for x in sentences), "".join(x.zh for x in sentences))
