"""Running a pipeline on this machine.

KFP's local runner cannot be stopped once it has started, and its steps leave temporary folders. So
it runs as a supervised process: this module, run as a script, with its job in a file.
"""

import json
import os
import subprocess
import sys
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from textcnn.base.processes import Supervisor
from textcnn.errors import TextCNNError
from textcnn_components.events import EVENTS_VARIABLE, StepEvent, read_events

_JOB = "job.json"
_EVENTS = "events.jsonl"
_OUTPUTS = "outputs.json"


def run_locally(
    name: str, arguments: Mapping[str, Any], root: Path, on_event: Callable[[StepEvent], None]
) -> dict[str, str]:
    """Run each step as a process of this Python, with the artifacts and the log under `root`.

    Gives the paths of the pipeline's artifacts.
    """
    if clash := [str(v) for v in (root.resolve(), *arguments.values()) if "python3" in str(v)]:
        raise TextCNNError(
            f"KFP's local runner would rewrite the 'python3' in {clash[0][:200]}. Use another path."
        )
    root.mkdir(parents=True, exist_ok=True)
    log = root / f"{name}.log"
    cause = "A step failed."
    with Supervisor() as supervisor, log.open("wb") as printed:
        folder = supervisor.folder
        (folder / _JOB).write_text(json.dumps([name, arguments, str(root)]))
        process = supervisor.start(
            [sys.executable, "-P", "-m", __name__, folder],
            os.environ | {EVENTS_VARIABLE: str(folder / _EVENTS), "PYTHONUNBUFFERED": "1"},
            stdout=printed,
            stderr=printed,
        )
        with (folder / _EVENTS).open("a+b") as events:
            events.seek(0)
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.1)
                for event in read_events(events):
                    cause = event.text if event.kind == "failed" else cause
                    on_event(event)
        if process.returncode:
            raise TextCNNError(f"{cause} The run's log is {log}.")
        return dict(json.loads((folder / _OUTPUTS).read_bytes()))


def _run_job(folder: Path) -> None:
    from kfp import dsl, local

    from textcnn_pipelines.catalogue import PIPELINES
    from textcnn_pipelines.cluster import Cluster

    name, arguments, root = json.loads((folder / _JOB).read_bytes())
    warnings.simplefilter("ignore")  # that a local run ignores images and resources
    local.init(local.SubprocessRunner(use_venv=False), pipeline_root=root)
    outputs = PIPELINES[name](Cluster(claims=(), retries=0))(**arguments).outputs
    paths = {name: x.path for name, x in outputs.items() if isinstance(x, dsl.Artifact)}
    (folder / _OUTPUTS).write_text(json.dumps(paths))


if __name__ == "__main__":
    _run_job(Path(sys.argv[1]))
