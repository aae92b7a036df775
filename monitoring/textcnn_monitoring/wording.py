"""What a drift run says, in both languages."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from markupsafe import Markup, escape

from textcnn.base.wording import Sentence
from textcnn.evaluation.served import ServedFigures
from textcnn_monitoring.periods import Calendar
from textcnn_monitoring.phrases import Phrase
from textcnn_monitoring.versions import Change

_DATE_OR_TIME = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d UTC\S{6}")


class Bilingual(NamedTuple):
    en: str
    zh: str

    def in_language(self, language: str) -> str:
        """What version 0.1 stored has only English."""
        return self.zh if language == "zh" and self.zh else self.en


def say(key: str, **values: Any) -> Bilingual:
    """Return a sentence of wording.yaml. A value may itself be `Bilingual`."""

    def in_language(language: str) -> str:
        own = {name: _shown(value, language) for name, value in values.items()}
        return Sentence(key, own, "textcnn_monitoring").in_language(language)

    return Bilingual(in_language("en"), in_language("zh"))


def _shown(value: Any, language: str) -> Any:
    return value.in_language(language) if isinstance(value, Bilingual) else value


def joined(*sentences: Bilingual) -> Bilingual:
    return Bilingual(" ".join(x.en for x in sentences), "".join(x.zh for x in sentences))


def change_sentence(change: Change, calendar: Calendar) -> Bilingual:
    if not change.shared_until:
        return say(
            "took_over",
            time=calendar.minute(change.time),
            version=change.version,
            before=change.before,
        )
    start, end = map(calendar.minute, (change.time, change.shared_until))
    return say("side_by_side", time=start, end=end, versions=", ".join(change.shared))


def phrases_sentence(phrases: Sequence[Phrase]) -> Bilingual:
    listed = ", ".join(f"{phrase.phrase} ({phrase.count})" for phrase in phrases[:8])
    return say("new_phrases", phrases=listed) if listed else Bilingual("", "")


def served_sentence(served: ServedFigures) -> Bilingual:
    """For figures that have labels."""
    accuracy = say("served_picked" if served.accuracy is None else "served_accuracy", served=served)
    has_precision = served.precision is not None
    return joined(accuracy, say("served_precision", served=served)) if has_precision else accuracy


def render(template: str, language: str, **values: Any) -> str:
    """A page of templates/. Every `Bilingual` in it is shown in `language`."""
    page = _templates(language).get_template(template)
    return str(page.render(values, language=language, say=say))


@cache
def _templates(language: str) -> Any:
    import jinja2  # Most runs draw no page.

    def unbroken(value: Any) -> Markup:
        """Keep each date and time on one line. A browser would break it at a hyphen."""
        shown = str(escape(_shown(value, language)))
        return Markup(_DATE_OR_TIME.sub(r'<span class="figure">\g<0></span>', shown))

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("textcnn_monitoring"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: _shown(value, language),
    )
    templates.filters["unbroken"] = unbroken
    return templates
