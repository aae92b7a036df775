"""Running a job, here or on a cluster, and what came of it."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textcnn.base.display import Block, Line, percent
from textcnn_components.events import StepEvent
from textcnn_pipelines.cluster import Cluster
from textcnn_pipelines.jobs import Job
from textcnn_pipelines.kfp_host import KfpHost
from textcnn_pipelines.local_run import run_locally
from textcnn_pipelines.schedules import TIME_ZONE, replace_schedule
from textcnn_pipelines.waiting import wait_for

OnEvent = Callable[[StepEvent], None]


@dataclass(frozen=True)
class Outcome:
    message: str
    document: Mapping[str, Any]

    def as_dict(self) -> dict[str, Any]:
        return dict(self.document)

    def blocks(self) -> list[Block]:
        return [Line(self.message)]


class _Results:
    """Gathers the steps' results, and hands their other events on."""

    def __init__(self, job: Job, on_event: OnEvent) -> None:
        self._job = job
        self._on_event = on_event
        self._values: dict[str, Any] = {}

    def take(self, event: StepEvent) -> None:
        if event.kind == "result":
            self._values |= json.loads(event.text)
            return
        self._on_event(event)
        if event.kind == "started":
            self._values.setdefault("steps_run", []).append(event.text)

    def outcome(self, **places: str) -> Outcome:
        job = self._job
        values: dict[str, Any] = self._values | places
        if not values.keys() & {"rows", "verdict"}:
            return Outcome("The run succeeded, but its steps' logs could not be read.", places)
        if job.pipeline == "batch":
            message = f"Wrote {values['rows']:,} rows to {job.output}."
            return Outcome(message, values | {"output": job.output})
        if job.pipeline == "monitoring":
            return Outcome(values["verdict"], values)
        version = values.setdefault("published", None)
        fate = (
            f"Published {version} to {job.registry_uri}." if version else "Nothing was published."
        )
        message = (
            f"Test macro-F1 {percent(values['metrics'].get('macro_f1'))}. Verdict: "
            f"{values['verdict']}. {' '.join(values['reasons'])} {fate}"
        )
        return Outcome(message, values)


def run_here(job: Job, root: Path, on_event: OnEvent) -> Outcome:
    results = _Results(job, on_event)
    paths = run_locally(job.pipeline, job.arguments(), root, results.take)
    return results.outcome(**{name: paths[name] for name in ("model", "report") if name in paths})


def run_on(host: KfpHost, cluster: Cluster, job: Job, on_event: OnEvent, *, wait: bool) -> Outcome:
    with host.submitting(job.pipeline, job.arguments(), cluster) as submission:
        run_id: str = host.client.run_pipeline(**submission).run_id
    link = host.link("runs", run_id)
    if not wait:
        return Outcome(f"Started {link}", {"run_id": run_id, "url": link})
    on_event(StepEvent("note", f"Started {link} (Ctrl-C stops only the waiting)"))
    results = _Results(job, on_event)
    wait_for(host, run_id, results.take)
    return results.outcome(run_id=run_id, url=link)


def schedule_on(host: KfpHost, cluster: Cluster, job: Job, cron: str) -> Outcome:
    made, replaced = replace_schedule(host, cluster, job, cron)
    link = host.link("recurringrun", made)
    instead = f", in place of {', '.join(replaced)}" if replaced else ""
    message = (
        f"Scheduled {cluster.places.of(job.pipeline)} for '{cron}'{instead}. {TIME_ZONE} {link}"
    )
    return Outcome(
        message,
        {"recurring_run_id": made, "replaced": replaced, "url": link, "time_zone": TIME_ZONE},
    )
