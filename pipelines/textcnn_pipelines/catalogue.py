"""The pipelines by name, and compiling them to YAML."""

import tempfile
from pathlib import Path

from kfp import compiler

from textcnn.base.file_kinds import FileKind
from textcnn.base.files import check_output, write_bytes
from textcnn_pipelines import batch, monitoring, training
from textcnn_pipelines.cluster import Cluster

PIPELINES = {"training": training.build, "batch": batch.build, "monitoring": monitoring.build}


def compile_pipeline(name: str, cluster: Cluster, folder: Path) -> Path:
    check_output(path := folder / f"{name}.yaml", FileKind.PIPELINE)
    with tempfile.TemporaryDirectory() as scratch:
        compiler.Compiler().compile(PIPELINES[name](cluster), draft := f"{scratch}/{name}.yaml")
        write_bytes(path, Path(draft).read_bytes())
    return path
