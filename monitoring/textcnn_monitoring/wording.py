"""What a drift run says, in both languages."""

from functools import cache
from typing import Any, NamedTuple

import jinja2

from textcnn.evaluation.served import ServedFigures
from textcnn.evaluation.wording import Sentence
from textcnn_monitoring.periods import Calendar
from textcnn_monitoring.versions import Change


class Bilingual(NamedTuple):
    en: str
    zh: str

    def in_language(self, language: str) -> str:
        """What version 0.1 stored has only English."""
        return self.zh if language == "zh" and self.zh else self.en


def say(key: str, **values: Any) -> Bilingual:
    sentence = Sentence(key, values, "textcnn_monitoring")
    return Bilingual(sentence.in_language("en"), sentence.in_language("zh"))


def joined(*sentences: Bilingual) -> Bilingual:
    return Bilingual(" ".join(x.en for x in sentences), "".join(x.zh for x in sentences))


def change_sentence(change: Change, calendar: Calendar) -> Bilingual:
    start = calendar.moment(change.time)
    if not change.shared_until:
        return say("took_over", time=start, version=change.version, before=change.before)
    end = calendar.moment(change.shared_until)
    return say("side_by_side", time=start, end=end, versions=", ".join(change.shared))


def served_sentence(served: ServedFigures) -> Bilingual:
    """For figures that have labels."""
    accuracy = say("served_picked" if served.accuracy is None else "served_accuracy", served=served)
    has_precision = served.precision is not None
    return joined(accuracy, say("served_precision", served=served)) if has_precision else accuracy


def render(template: str, language: str, **values: Any) -> str:
    """A page of templates/. Every `Bilingual` in it is shown in `language`."""
    return _templates(language).get_template(template).render(values, language=language, say=say)


@cache
def _templates(language: str) -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("textcnn_monitoring"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda x: x.in_language(language) if isinstance(x, Bilingual) else x,
    )
