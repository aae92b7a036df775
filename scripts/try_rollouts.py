"""Prove a cluster: a good rollout, a broken one, a rollback, and traffic that reaches the log.

Run it in the toolbox pod of a namespace that has no service yet, with labelled rows in
/tmp/rows.csv: python try_rollouts.py RUNTIME
"""

import json
import sys
import time
import urllib.request
from pathlib import Path

import textcnn
from textcnn.traffic.reading import read_log
from textcnn_serving.check import check
from textcnn_serving.kubernetes.plan import Rollout
from textcnn_serving.kubernetes.rollout import deploy
from textcnn_serving.kubernetes.service import Service
from textcnn_serving.registry import Registry
from textcnn_serving.storage import mounted

REGISTRY = Registry("pvc://textcnn/registry")
BROKEN_SECONDS = 180


def address() -> str:
    state = Service(Rollout()).state()
    assert state
    return str(state.status["address"]["url"])


def assert_live(model: textcnn.Classifier) -> None:
    assert REGISTRY.current() == model.version
    assert check(model, address(), "textcnn", {}).ok


def roll_out(rows: str, runtime: str) -> None:
    first, second, third = (textcnn.train(rows, seed=seed, max_epochs=2) for seed in range(3))
    for model in (first, second, third):
        REGISTRY.add(model)
    deploy(REGISTRY, first.version, None, Rollout(runtime=runtime))
    deploy(REGISTRY, second.version, first.version, Rollout())
    assert_live(second)

    # The registry's own check passes, and the pod cannot start: it finds two models, or a bad one.
    home = Path(mounted(REGISTRY.version_uri(third.version)))
    (home / "stray.textcnn").touch()
    (home / "model-store/textcnn.mar").write_bytes(b"not an archive")
    try:
        deploy(REGISTRY, third.version, second.version, Rollout(timeout_seconds=BROKEN_SECONDS))
    except textcnn.TextCNNError as error:
        print("Refused, as it should be:", error)
    else:
        raise AssertionError("A broken model was reported as deployed.")
    assert_live(second)

    deploy(REGISTRY, first.version, second.version, Rollout())
    assert_live(first)


def assert_traffic_is_logged() -> None:
    body, kind = (
        json.dumps({"instances": ["快递还没到"]}).encode(),
        {"Content-Type": "application/json"},
    )
    urllib.request.urlopen(
        urllib.request.Request(f"{address()}/v1/models/textcnn:predict", body, kind)
    ).close()
    for _ in range(60):
        if records := list(read_log(Path(mounted("pvc://textcnn/traffic")), [])):
            assert [(x.text, x.model) for x in records] == [("快递还没到", REGISTRY.current())]
            return
        time.sleep(1)
    raise AssertionError("No traffic reached the collector.")


if __name__ == "__main__":
    roll_out("/tmp/rows.csv", sys.argv[1])
    assert_traffic_is_logged()
    print("The rollouts and the log work on this cluster.")
