"""Telling a chat or a mailbox that a service's health has changed. No user's text is ever sent."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from textcnn.base.files import write_json
from textcnn.errors import SettingsError
from textcnn.http.keys import NOTIFY_VARIABLE
from textcnn_monitoring.health import Health, State
from textcnn_monitoring.history import DAMAGED, History
from textcnn_monitoring.snapshots import inert
from textcnn_monitoring.wording import joined, say


class Notifier:
    """A URL is a secret, so messages name only its service, and the workspace only its hash."""

    def __init__(self, urls: Sequence[str]) -> None:
        import apprise

        self._services: dict[str, Any] = {}
        for url in urls:
            if not (service := apprise.Apprise.instantiate(url)):
                raise SettingsError(
                    f"--notify, or {NOTIFY_VARIABLE}, is not a URL that Apprise knows. They look "
                    "like dingtalk://TOKEN, feishu://TOKEN, wecombot://KEY or mailtos://USER:"
                    "PASSWORD@HOST."
                )
            self._services[hashlib.sha256(url.encode()).hexdigest()[:16]] = service

    def tell(self, history: History, health: Health, language: str) -> list[str]:
        """Gives the services that could not be reached. They are tried again on the next run."""
        import apprise

        path = history.folder / "notified.json"
        told: dict[str, str] = {}
        with suppress(*DAMAGED):
            told = dict(json.loads(path.read_bytes()))
        news = " ".join([health.state, *health.kinds])
        title, body = _message(history.name, health, language)
        failed = []
        for key, service in self._services.items():
            is_quiet_start = key not in told and health.state in (State.NO_VERDICT, State.HEALTHY)
            if is_quiet_start or told.get(key) == news:
                continue
            if apprise.Apprise(service).notify(body, title, body_format=apprise.NotifyFormat.TEXT):
                told[key] = news
                write_json(path, told)
            else:
                failed.append(str(service.service_name))
        return failed


def _message(name: str, health: Health, language: str) -> tuple[str, str]:
    """The details of causes may quote true labels, which people type, so they stay out."""
    state = say(f"state_{health.state}")
    title = f"textcnn · {inert(name)} · {state.in_language(language)}"
    causes = [say("found", kind=say(f"kind_{kind}")) for kind in health.kinds]
    versions = [say("of_model", version=version) for version in health.versions[:1] if version]
    return title, joined(health.said, *causes, *versions).in_language(language)
