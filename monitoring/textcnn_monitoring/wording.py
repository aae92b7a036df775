"""What a drift run says, in both languages. Only the report uses the Chinese."""

from typing import Any, NamedTuple

from textcnn.evaluation.wording import Sentence


class Bilingual(NamedTuple):
    en: str
    zh: str


def say(key: str, **values: Any) -> Bilingual:
    sentence = Sentence(key, values, "textcnn_monitoring")
    return Bilingual(sentence.in_language("en"), sentence.in_language("zh"))


def joined(*sentences: Bilingual) -> Bilingual:
    return Bilingual(" ".join(x.en for x in sentences), "".join(x.zh for x in sentences))
