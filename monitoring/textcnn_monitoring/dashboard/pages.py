"""The dashboard's pages: all names, one name, one check, and one window."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlencode

from textcnn_monitoring.dashboard.charts import Timeline
from textcnn_monitoring.entries import Entry
from textcnn_monitoring.health import Health, State, speaking
from textcnn_monitoring.history import History
from textcnn_monitoring.periods import Calendar
from textcnn_monitoring.report import report_page
from textcnn_monitoring.summary import JudgedWindow
from textcnn_monitoring.versions import Change, changes_in, serving_in
from textcnn_monitoring.wording import change_sentence, render

_MOST_WINDOWS = 180


@dataclass(frozen=True)
class Card:
    """What is shown of one name."""

    history: History

    @cached_property
    def health(self) -> Health:
        return Health.of(self.history)

    @cached_property
    def windows(self) -> list[Entry]:
        return self.history.windows

    @cached_property
    def changes(self) -> list[Change]:
        return changes_in(entry.versions for entry in self.windows)

    @property
    def serving(self) -> list[str]:
        return list(filter(None, serving_in([entry.versions for entry in self.windows])))

    @property
    def timeline(self) -> Timeline:
        return Timeline.of(self.windows[-_MOST_WINDOWS:], self.changes)

    @property
    def newest_period(self) -> list[Entry]:
        return [entry for entry in self.windows if entry.start == self.windows[-1].start]

    @property
    def automated(self) -> float | None:
        served = [entry.served for entry in self.newest_period if entry.served]
        accepted = sum(x.texts * (x.accepted_share or 0) for x in served)
        return accepted / sum(x.texts for x in served) if served else None


def page_for(histories: Sequence[History], query: Mapping[str, str], language: str) -> str | None:
    """None if the query asks for something that is not there."""
    if query.keys() - {"name", "check", "window", "lang"}:
        return None
    states = list(State)
    cards = sorted(
        map(Card, histories),
        key=lambda x: (not x.windows, states.index(x.health.state), x.history.name),
    )
    if not query.keys() - {"lang"}:
        return _render("names.html", query, language, cards=cards, is_detailed=len(cards) == 1)
    if not (card := next((x for x in cards if x.history.name == query.get("name")), None)):
        return None
    history = card.history
    if "window" in query:
        if not (entry := history.entries.get(query["window"])):
            return None
        return report_page(JudgedWindow(entry, entry.causes), history.snapshot(entry), language)
    if "check" in query:
        if not (check := next((x for x in history.checks if x.id == query["check"]), None)):
            return None
        timeline = Timeline.of(check.entries[-_MOST_WINDOWS:], [])
        return _render("check.html", query, language, card=card, check=check, timeline=timeline)
    return _render("names.html", query, language, cards=[card], is_detailed=True)


def not_found(language: str) -> str:
    return _render("not_found.html", {}, language)


def _render(template: str, query: Mapping[str, str], language: str, **values: object) -> str:
    def link(**changes: str) -> str:
        return "?" + urlencode({"lang": language} | changes)

    def day(calendar: Calendar, moment: float) -> str:
        return f"{calendar.moment(moment):%Y-%m-%d}"

    def minute(calendar: Calendar, moment: float) -> str:
        return f"{calendar.moment(moment):%Y-%m-%d %H:%M}"

    return render(
        f"dashboard/{template}",
        language,
        query=query,
        link=link,
        translated=link(**{**query, "lang": "en" if language == "zh" else "zh"}),
        day=day,
        minute=minute,
        speaking=speaking,
        change_sentence=change_sentence,
        states={True: State.DRIFT, False: State.HEALTHY, None: State.NO_VERDICT},
        **values,
    )
