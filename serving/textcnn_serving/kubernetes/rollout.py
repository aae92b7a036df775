"""Rolling a version out, and putting the service back if it fails.

The registry's pointer moves last, and only for a version that has all the traffic.
"""

import dataclasses
import time
from dataclasses import dataclass
from typing import Any, Literal

from textcnn.base.display import Block, Line
from textcnn.errors import TextCNNError
from textcnn.inference.classifier import Classifier
from textcnn_serving.check import UnreachableError, check
from textcnn_serving.kubernetes.api import Api, explained_errors
from textcnn_serving.kubernetes.plan import Rollout
from textcnn_serving.kubernetes.pods import trouble_of
from textcnn_serving.kubernetes.progress import awaited, failure
from textcnn_serving.kubernetes.service import CHANGED, Service
from textcnn_serving.kubernetes.state import State
from textcnn_serving.kubernetes.turns import own_turn
from textcnn_serving.pointer import Action
from textcnn_serving.registry import Registry

_STALE_SECONDS = 20  # by which KServe has looked at a change
_AGREEING_PROBES = 5
_POLL_SECONDS = 2


@dataclass(frozen=True)
class Deployed:
    service: str
    version: str
    action: Literal["created", "patched"]
    canary_percent: int | None  # None if it has all the traffic, and is the registry's current one

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {"current": self.canary_percent is None}

    @property
    def sentence(self) -> str:
        if self.canary_percent is None:
            return f"'{self.service}' was {self.action}, and serves {self.version}."
        return (
            f"{self.version} is a canary on '{self.service}', with {self.canary_percent}% of the "
            "traffic. Next: textcnn pipeline canary show, and then finish or abandon."
        )

    def blocks(self) -> list[Block]:
        return [Line(self.sentence)]


def deploy(registry: Registry, version: str, replacing: str | None, plan: Rollout) -> Deployed:
    """Serve `version` in place of `replacing`, which must be the registry's current one."""
    storage_uri = registry.version_uri(version)
    if "://" not in storage_uri:
        raise TextCNNError(f"A cluster cannot read {storage_uri}. Use a pvc:// or s3:// registry.")
    classifier = registry.load(version)
    registry.check_updatable()
    if not storage_uri.startswith("s3://"):
        plan = dataclasses.replace(plan, s3_secret="")
    with explained_errors(), own_turn(api := Api(plan.namespace), plan):
        return _roll_out(api, registry, classifier, replacing, plan)


def _roll_out(
    api: Api, registry: Registry, classifier: Classifier, replacing: str | None, plan: Rollout
) -> Deployed:
    version = classifier.version
    pointer = registry.pointer()
    if pointer.version not in (replacing, version):
        raise registry.overtaken(pointer.version, replacing)
    before = Service(api, plan).state()
    has_all_traffic = before and before.version == version and before.canary_percent is None
    if version == pointer.version or has_all_traffic:  # It has nothing to be compared with.
        plan = dataclasses.replace(plan, canary_percent=0)
    service = Service(api, plan)
    if before:
        _check_possible(service, before, classifier, plan)
    else:  # If this fails, a service of that name is not ours to undo.
        service.create(registry.version_uri(version))
    try:
        with explained_errors():
            if before:
                service.change(before, registry.version_uri(version))
            now = _wait(api, service, before, classifier, plan)
        if now.canary_percent is None:
            action: Action = "rollback" if pointer.descends_from(version) else "deploy"
            registry.move(version, replacing, action)
    except BaseException as error:
        undone = _undo(service, before and _last_verified(before, registry), version)
        if isinstance(error, TextCNNError):
            raise TextCNNError(f"The rollout of '{plan.name}' failed: {error} {undone}") from error
        raise
    return Deployed(plan.name, version, "patched" if before else "created", now.canary_percent)


def _check_possible(service: Service, before: State, classifier: Classifier, plan: Rollout) -> None:
    if plan.canary_percent % 100 and not service.can_split(before):
        raise TextCNNError(
            f"'{plan.name}' is not in Knative mode, and this KServe has no other canaries, so one "
            "would get all the traffic. Upgrade KServe to v0.20, or deploy without a canary."
        )
    if not plan.url and _is_ready(before) and not _answering_url(before, classifier, plan):
        raise TextCNNError(
            f"'{plan.name}' cannot be reached from here, so a rollout could not be checked. Give "
            "its address with --url, or run this in the cluster."
        )


def _wait(
    api: Api, service: Service, before: State | None, classifier: Classifier, plan: Rollout
) -> State:
    started = time.monotonic()
    while True:
        now = service.state()
        waited = time.monotonic() - started
        if now is None or now.version != classifier.version:
            raise TextCNNError(CHANGED)
        cause = failure(before, now, could_be_stale=waited < _STALE_SECONDS)
        if not (missing := cause or awaited(before, now) or _probe(now, classifier, plan)):
            return now
        trouble = trouble_of(api, now, waited)
        if cause or waited > plan.timeout_seconds or (trouble and trouble.is_final):
            sentence = cause or f"after {waited:.0f} seconds, {missing}"
            raise TextCNNError(
                f"{sentence.rstrip('.')}. {trouble.sentence if trouble else ''}".strip()
            )
        time.sleep(min(_POLL_SECONDS, plan.timeout_seconds / 50))


def _probe(now: State, classifier: Classifier, plan: Rollout) -> str | None:
    """What is wrong with the service's answers to the model's probes. None if nothing is."""
    if not (url := plan.url or _answering_url(now, classifier, plan)):
        return "the service could not be reached. Give its address with --url"
    percent = now.canary_percent
    try:
        # A canary has to answer once, within a few times as many requests as should reach it.
        for _ in range(400 // percent if percent else _AGREEING_PROBES):
            result = check(classifier, url, plan.name, {})
            if result.ok == bool(percent):
                break
    except TextCNNError as error:
        return str(error)
    if now.canary and not result.same_model:
        return (
            f"no request to {url} reached the canary. KServe splits traffic only at a gateway of "
            "the Gateway API: give its address with --url"
        )
    return None if result.ok else f"the probes still failed. {result.verdict}"


def _answering_url(state: State, classifier: Classifier, plan: Rollout) -> str | None:
    urls = [state.status.get("address", {}).get("url"), state.status.get("url")]
    for url in filter(None, reversed(urls) if state.canary else urls):  # The second is the gateway.
        try:
            check(classifier, url, plan.name, {})
        except UnreachableError:
            continue
        except TextCNNError:
            pass  # Something answers there, and may yet be the new model.
        return str(url)
    return None


def _is_ready(state: State) -> bool:
    return any(
        (x["type"], x["status"]) == ("Ready", "True") for x in state.status.get("conditions", ())
    )


def _last_verified(before: State, registry: Registry) -> State:
    """A rollout that was killed leaves a version on the service that nothing has checked."""
    try:
        current = registry.current()
    except TextCNNError:
        return before
    home = str(before.predictor.get("model", {}).get("storageUri", "")).rpartition("/")[0]
    if not current or before.canary_percent or registry.version_uri(current) != f"{home}/{current}":
        return before
    return before.with_storage_uri(registry.version_uri(current))


def _undo(service: Service, before: State | None, version: str) -> str:
    try:
        with explained_errors():
            service.restore_account()
            if (now := service.state()) is None or now.version != version:
                return "It was left as it is."
            service.restore(now, before)
    except TextCNNError as error:
        return f"It could not be undone, so the service still names {version}. {error}"
    return "The previous version is back." if before else "The new service is removed."
