"""Following a run on a cluster, and telling its steps' events as a local run does."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import urllib3

from textcnn.errors import TextCNNError
from textcnn_components.events import StepEvent, events_in_log
from textcnn_pipelines.cluster import STEPS
from textcnn_pipelines.kfp_host import KfpHost

POLL_SECONDS = 3.0
_OUTAGE_SECONDS = 300
_ENDED = ("SUCCEEDED", "SKIPPED", "FAILED", "CANCELED")


def wait_for(host: KfpHost, run_id: str, on_event: Callable[[StepEvent], None]) -> None:
    """If the run fails, this raises the failed step's own message."""
    watcher = _Watcher(host, run_id, on_event)
    answered = time.monotonic()
    while True:
        try:
            with host.explained():
                run = json.loads(host.get(f"v2beta1/runs/{run_id}"))
        except TextCNNError as error:
            if time.monotonic() - answered > _OUTAGE_SECONDS:
                raise TextCNNError(f"{error} The run may still be going.") from error
        else:
            answered = time.monotonic()
            watcher.look_at(run)
            if run.get("state") in _ENDED:
                break
        time.sleep(POLL_SECONDS)
    if run["state"] != "SUCCEEDED":
        reported = run.get("error", {}).get("message") or f"The run ended as {run['state']}."
        raise TextCNNError(f"{watcher.failure or reported} See {host.link('runs', run_id)}")


class _Watcher:
    def __init__(self, host: KfpHost, run_id: str, on_event: Callable[[StepEvent], None]) -> None:
        self._host = host
        self._run_id = run_id
        self._on_event = on_event
        self._told: set[StepEvent] = set()
        self._finished_pods: set[str] = set()
        self._failures: dict[str, str] = {}  # by step, in its own words or else in KFP's

    @property
    def failure(self) -> str | None:
        return next(reversed(self._failures.values()), None)

    def look_at(self, run: dict[str, Any]) -> None:
        tasks = run.get("run_details", {}).get("task_details", ())
        for task in sorted(tasks, key=lambda task: task.get("start_time", "")):
            step = task.get("display_name", "").partition("(")[0]  # A retry is called train(1).
            state = task.get("state")
            if step in STEPS and state in ("RUNNING", "SUCCEEDED", "FAILED"):
                self._tell(StepEvent("reached", step))
            if step in STEPS and state == "SUCCEEDED":
                self._failures.pop(step, None)
            elif step in STEPS and state == "FAILED":
                reported = task.get("error", {}).get("message") or "Its log gives no cause."
                self._failures.setdefault(step, f"The step {step} failed. {reported}")
            for pod in filter(
                None, (x.get("pod_name") for x in (task, *task.get("child_tasks", ())))
            ):
                self._read(pod, is_finished=state in _ENDED)

    def _read(self, pod: str, *, is_finished: bool) -> None:
        if pod in self._finished_pods:
            return
        with suppress(OSError, urllib3.exceptions.HTTPError):  # It has not started, or is no pod.
            step = ""
            for event in events_in_log(
                self._host.get(f"v1alpha1/runs/{self._run_id}/nodes/{pod}/log")
            ):
                step = event.text if event.kind == "started" else step
                if event.kind == "failed":
                    self._failures[step] = event.text
                self._tell(event)
                if is_finished and event.kind in ("result", "failed"):
                    self._finished_pods.add(pod)

    def _tell(self, event: StepEvent) -> None:
        if event not in self._told:
            self._told.add(event)
            self._on_event(event)
