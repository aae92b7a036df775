"""Compiling a pipeline, running it on this machine, and submitting it to a cluster."""

import contextlib
import io
import os
import re
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import kfp
import kfp_server_api
import urllib3
from kfp import compiler, local

from textcnn.errors import TextCNNError
from textcnn.files import write_bytes
from textcnn_pipelines import batch, monitoring, training
from textcnn_pipelines.cluster import Cluster

PIPELINES = {"training": training.build, "batch": batch.build, "monitoring": monitoring.build}
TOKEN_VARIABLE = "KFP_TOKEN"


def compile_pipeline(name: str, cluster: Cluster, folder: Path) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        compiler.Compiler().compile(PIPELINES[name](cluster), draft := f"{scratch}/{name}.yaml")
        write_bytes(path := folder / f"{name}.yaml", Path(draft).read_bytes())
    return path


def _quiet() -> contextlib.AbstractContextManager[Any]:
    """KFP warns that a local run ignores images and resources, which is what we want of it."""
    return warnings.catch_warnings(action="ignore")


class _Log(io.StringIO):
    """Keeps the runner's output, and passes on only the start of each step."""

    def __init__(self, on_step: Callable[[str], None]) -> None:
        super().__init__()
        self._on_step, self._stderr = on_step, sys.stderr

    def write(self, text: str) -> int:
        if step := re.search(r"Executing task .*?'([\w-]+)'", text):
            with contextlib.redirect_stderr(self._stderr):
                self._on_step(step[1])
        return super().write(text)


def run_locally(
    name: str, arguments: dict[str, Any], root: Path, on_step: Callable[[str], None]
) -> Any:
    """Run each step as a process of this Python. Gives the pipeline's outputs."""
    if clash := [str(v) for v in (root.resolve(), *arguments.values()) if "python3" in str(v)]:
        raise TextCNNError(
            f"KFP's local runner would rewrite the 'python3' in {clash[0][:200]}. Use another path."
        )
    log, failed = _Log(on_step), None
    with contextlib.redirect_stdout(log), contextlib.redirect_stderr(log), _quiet():
        local.init(local.SubprocessRunner(use_venv=False), pipeline_root=str(root))
        try:
            outputs = PIPELINES[name](Cluster(claims=()))(**arguments).outputs
        except RuntimeError as error:
            failed = error
    write_bytes(path := root / f"{name}.log", log.getvalue().encode("utf-8", "replace"))
    if failed:
        ours = re.findall(r"textcnn\.errors\.\w+: (.*)", log.getvalue())
        raise TextCNNError(
            f"{ours[-1] if ours else 'A step failed.'} The run's log is {path}."
        ) from failed
    return outputs


def submit(
    name: str,
    arguments: dict[str, Any],
    cluster: Cluster,
    host: str,
    namespace: str | None,
    schedule: str | None,
) -> dict[str, str]:
    """Start a run, or with `schedule` (cron, five fields) a recurring one."""
    if schedule and len(schedule.split()) not in (5, 6):
        raise TextCNNError(f"'{schedule}' is not a cron schedule such as '0 3 * * *'.")
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(sys.stderr), _quiet():
        package = str(compile_pipeline(name, cluster, Path(scratch)))
        try:
            client = kfp.Client(
                host=host,
                namespace=namespace or "kubeflow",
                existing_token=os.environ.get(TOKEN_VARIABLE),
            )
            experiment = client.create_experiment("textcnn", namespace=namespace).experiment_id
            common = {
                "experiment_id": experiment,
                "job_name": f"textcnn-{name}",
                "pipeline_package_path": package,
                "params": arguments,
            }
            if not schedule:
                return {"run_id": client.run_pipeline(**common).run_id}
            # KFP's cron begins with seconds, and would read a daily schedule as an hourly one.
            cron = schedule if len(schedule.split()) == 6 else f"0 {schedule}"
            job = client.create_recurring_run(**common, cron_expression=cron, no_catchup=True)
            return {"recurring_run_id": job.recurring_run_id}
        except (kfp_server_api.ApiException, urllib3.exceptions.HTTPError, OSError) as error:
            cause = getattr(error, "reason", None) or error
            raise TextCNNError(
                f"Cannot submit to {host}: {cause}. Check the address, --namespace, and the token "
                f"in {TOKEN_VARIABLE}."
            ) from error
