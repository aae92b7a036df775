"""The dashboard's pages: all services, one service, one file test, and one window."""

from collections.abc import Mapping, Sequence
from urllib.parse import urlencode

from textcnn_monitoring.dashboard.charts import Timeline
from textcnn_monitoring.health import Health, State
from textcnn_monitoring.history import History
from textcnn_monitoring.report import report_page
from textcnn_monitoring.versions import Change, changes_in
from textcnn_monitoring.windows import Window
from textcnn_monitoring.wording import change_sentence, render

_WINDOWS_A_PAGE = 180


class Card:
    """What is shown of one service."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.health = Health.of(history)
        self.windows = history.windows
        self.changes = changes_in(window.versions for window in self.windows)
        self.newest_period = [own for own in self.windows if own.start == self.windows[-1].start]
        served = [window.served for window in self.newest_period if window.served]
        accepted = sum(figures.texts * (figures.accepted_share or 0) for figures in served)
        self.automated = accepted / sum(figures.texts for figures in served) if served else None


def page_for(histories: Sequence[History], query: Mapping[str, str], language: str) -> str | None:
    """None if the query asks for something that is not there."""
    cards = sorted(
        map(Card, histories),
        key=lambda card: (
            not card.windows,
            list(State).index(card.health.state),
            card.history.name,
        ),
    )
    if "name" not in query:
        services = [card for card in cards if card.windows or card.history.log]
        return _render("services.html", query, language, cards=cards, services=services)
    if not (card := next((own for own in cards if own.history.name == query["name"]), None)):
        return None
    history = card.history
    tests = {window.id: windows for windows in history.file_tests for window in windows}
    if window := history.by_id.get(query.get("window", "")):
        back = {"name": history.name} | ({"check": window.id} if window.id in tests else {})
        return report_page(window, history.name, language, back=_link(language, **back))
    if windows := tests.get(query.get("check", "")):
        return _render("file_test.html", query, language, name=history.name, windows=windows)
    if query.keys() & {"window", "check"}:
        return None
    services = [card] if card.windows or history.log else []
    return _render("services.html", query, language, cards=[card], services=services)


def not_found(language: str) -> str:
    return _render("not_found.html", {}, language)


def _link(language: str, **query: object) -> str:
    return "?" + urlencode({"lang": language} | query)


def _render(template: str, query: Mapping[str, str], language: str, **values: object) -> str:
    page = int(query["page"][:6]) if query.get("page", "").isdecimal() else 0  # from the newest

    def timeline(windows: Sequence[Window], changes: Sequence[Change] = ()) -> Timeline:
        end = max(len(windows) - page * _WINDOWS_A_PAGE, 1)
        return Timeline.of(windows[max(end - _WINDOWS_A_PAGE, 0) : end], changes)

    return render(
        f"dashboard/{template}",
        language,
        query=query,
        page=page,
        link=lambda **own: _link(language, **own),
        same_page=lambda **own: "?" + urlencode({"lang": language, **query, **own}),
        day=lambda calendar, moment: f"{calendar.moment(moment):%Y-%m-%d}",
        timeline_of=timeline,
        health_of_file=lambda windows: Health.of_file(windows, {}),
        change_sentence=change_sentence,
        states={True: State.DRIFT, False: State.HEALTHY, None: State.NO_VERDICT},
        **values,
    )
