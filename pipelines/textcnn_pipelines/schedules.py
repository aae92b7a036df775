"""Recurring runs. A name has at most one for each pipeline."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from textcnn.base.display import Block, Grid, Line
from textcnn.errors import TextCNNError
from textcnn_pipelines.catalogue import PIPELINES
from textcnn_pipelines.cluster import Cluster
from textcnn_pipelines.jobs import Job
from textcnn_pipelines.kfp_host import KfpHost

TIME_ZONE = "Times are in UTC, unless KFP was installed with another cronScheduleTimezone."


@dataclass(frozen=True)
class Schedule:
    id: str
    name: str
    pipeline: str
    cron: str  # KFP's, which begins with seconds
    status: str


@dataclass(frozen=True)
class Schedules:
    schedules: list[Schedule]
    stopped: str | None = None

    def as_dict(self) -> dict[str, Any]:
        listed = list(map(vars, self.schedules))
        return {"schedules": listed, "stopped": self.stopped, "time_zone": TIME_ZONE}

    def blocks(self) -> list[Block]:
        blocks: list[Block] = [Line(f"Stopped {self.stopped}.")] if self.stopped else []
        if not self.schedules:
            return [*blocks, Line("There are no schedules.")]
        rows = [list(vars(schedule).values()) for schedule in self.schedules]
        header = ["id", "name", "pipeline", "cron, with seconds first", "status"]
        return [*blocks, Grid(header, rows), Line(TIME_ZONE)]


def schedules_on(host: KfpHost, name: str | None, stop: str | None = None) -> Schedules:
    """Those of textcnn's pipelines, for one name or for all, after stopping one."""
    with host.explained():
        found = [schedule for schedule in _all(host) if name in (None, schedule.name)]
        if stop and stop not in [schedule.id for schedule in found]:
            raise TextCNNError(f"There is no schedule {stop}. To see them, leave --stop out.")
        if stop:
            host.client.delete_recurring_run(stop)
    return Schedules([schedule for schedule in found if schedule.id != stop], stop)


def replace_schedule(host: KfpHost, cluster: Cluster, job: Job, cron: str) -> tuple[str, list[str]]:
    """Gives its id, and those of the ones that it replaces. They go last, so none is ever lost."""
    fields = cron.split()
    if len(fields) not in (5, 6):
        raise TextCNNError(f"'{cron}' is not a cron schedule such as '0 3 * * *'.")
    # KFP's cron begins with seconds, and would read a daily schedule as an hourly one.
    expression = " ".join(["0", *fields][-6:])
    with host.submitting(job.pipeline, job.arguments(), cluster) as submission:
        own = cluster.places.name, job.pipeline
        earlier = [x.id for x in _all(host) if (x.name, x.pipeline) == own]
        made = host.client.create_recurring_run(
            **submission, cron_expression=expression, no_catchup=True
        )
        for identity in earlier:
            host.client.delete_recurring_run(identity)
    return made.recurring_run_id, earlier


def _all(host: KfpHost) -> Iterator[Schedule]:
    token = ""
    while True:
        page = host.client.list_recurring_runs(token, 100, namespace=host.namespace)
        for run in page.recurring_runs or ():
            name, _, pipeline = (run.display_name or "").rpartition("-")
            if name and pipeline in PIPELINES:
                # Up to version 0.2, every name's runs were called textcnn-PIPELINE.
                parameters = (run.runtime_config and run.runtime_config.parameters) or {}
                cron = run.trigger and run.trigger.cron_schedule and run.trigger.cron_schedule.cron
                name = parameters.get("service_name", name)
                yield Schedule(run.recurring_run_id, name, pipeline, cron or "", run.status or "")
        if not (token := page.next_page_token):
            return
