"""Run by try_images.sh inside an image, with its files in /trial."""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml

from textcnn.http.sockets import free_ports

MODEL = "/trial/model.textcnn"
ROWS = "/trial/feedback.csv"


def textcnn(*arguments: str) -> Any:
    return json.loads(subprocess.check_output(["textcnn", *arguments, "--json"]))


def compiled_step(folder: Path) -> None:
    """The fetch step, with the very command that the compiled pipeline gives a pod."""
    pipeline = next(yaml.safe_load_all(Path("/trial/training.yaml").read_bytes()))
    container = pipeline["deploymentSpec"]["executors"]["exec-fetch"]["container"]
    artifact = {
        "name": "data",
        "type": {"schemaTitle": "system.Dataset"},
        "uri": str(folder / "data"),
    }
    task = {
        "inputs": {
            "parameterValues": {
                "uri": ROWS,
                "repository": "",
                "revision": "",
                "settings": "{}",
                "fingerprint": "",
                "feedback_uri": "",
                "feedback_until": 0,
            }
        },
        "outputs": {
            "artifacts": {"data": {"artifacts": [artifact]}},
            "outputFile": str(folder / "out.json"),
        },
    }
    arguments = [json.dumps(task) if word == "{{$}}" else word for word in container["args"]]
    subprocess.run([*container["command"], *arguments], check=True)
    rows = (folder / "data/rows.jsonl").read_bytes().splitlines()
    assert len(rows) == len(Path(ROWS).read_bytes().splitlines()) - 1


def main(target: str, folder: Path) -> None:
    assert os.getuid() != 0
    assert (importlib.util.find_spec("torch") is None) == (target in ("kserve", "monitor"))
    if target.startswith("pipeline"):
        compiled_step(folder)
        textcnn("train", ROWS, "-o", trained := str(folder / "m.textcnn"))
        assert textcnn("predict", trained, "快递还没到")["label"] == "物流"
        subprocess.run([sys.executable, "-c", "import torch; print(torch.__version__)"], check=True)
    elif target == "monitor":
        assert textcnn("drift", MODEL, ROWS, "--workspace", str(folder))["drift"] is False
    else:
        port = str(free_ports(1)[0])
        serve = ["textcnn", "serve", MODEL, "--runtime", target, "--port", port, "--json"]
        with subprocess.Popen(serve, stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                assert textcnn("check", MODEL, json.loads(server.stdout.readline())["url"])["ok"]
            finally:
                server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
