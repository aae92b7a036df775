"""What a compiled pipeline fixes about its cluster: images, resources, volumes and credentials."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kfp import kubernetes

from textcnn.errors import SettingsError
from textcnn_components.component import IMAGE
from textcnn_serving import s3
from textcnn_serving.kubernetes.places import CLIENT_LABEL, USER, Places
from textcnn_serving.storage import PVC_ROOT

# What the monitoring pipeline checks there. True labels may come two weeks after their texts.
DAILY_DRIFT = {"last_days": 14}
ANY_STEP = ""
STEPS = (
    "survey", "fetch", "preprocess", "train", "export", "evaluate", "compare", "publish", "deploy",
    "pin-model", "shard", "score", "join", "watch",
)  # fmt: skip
_USUAL = {
    "cpu": {ANY_STEP: "1", "train": "2"},
    # The last two may train a stand-in.
    "memory": {ANY_STEP: "2Gi", "train": "4Gi", "evaluate": "4Gi", "compare": "4Gi"},
}
_AMOUNTS = {"cpu": r"\d+m|\d+(\.\d+)?", "memory": r"\d+[MGT]i?"}


@dataclass(frozen=True)
class Cluster:
    places: Places = field(default_factory=Places)
    image: str = IMAGE
    train_image: str | None = None  # the CUDA build
    claims: Sequence[str] | None = None  # by default, the name's own
    s3_secret: str | None = None
    pull_secrets: Sequence[str] = ()
    cpu: Mapping[str, str] = field(default_factory=dict)  # by step, or for ANY_STEP
    memory: Mapping[str, str] = field(default_factory=dict)
    retries: int = 2

    def step(self, task: Any, *, image: str | None = None, may_repeat: bool = True) -> Any:
        task.set_container_image(image or self.image)
        task.set_cpu_request(_amount(task.name, self.cpu, _USUAL["cpu"]))
        task.set_memory_request(_amount(task.name, self.memory, _USUAL["memory"]))
        kubernetes.set_security_context(task, run_as_user=USER, run_as_non_root=True)
        kubernetes.add_pod_label(task, CLIENT_LABEL, self.places.name)
        if self.pull_secrets:
            kubernetes.set_image_pull_secrets(task, list(self.pull_secrets))
        if may_repeat and self.retries:
            task.set_retry(self.retries, backoff_duration="20s")
        return task

    def storage_step(self, task: Any, *, cached: bool = False, **options: Any) -> Any:
        """A step that reads or changes the world. Cache it only if an input says what it reads."""
        for claim in [self.places.name] if self.claims is None else self.claims:
            kubernetes.mount_pvc(task, claim, f"{PVC_ROOT}/{claim}")
        if self.s3_secret:
            keys = {key: s3.PREFIX + key for key in s3.VARIABLES}
            kubernetes.use_secret_as_env(task, self.s3_secret, keys, optional=True)
        return self.step(task, **options).set_caching_options(cached)

    def with_key(self, task: Any, variable: str) -> Any:
        """If the name's Secret has it."""
        secret = self.places.of("keys")
        return kubernetes.use_secret_as_env(task, secret, {variable: variable}, optional=True)


def _amount(step: str, stated: Mapping[str, str], usual: Mapping[str, str]) -> str:
    return stated.get(step) or stated.get(ANY_STEP) or usual.get(step) or usual[ANY_STEP]


def amounts(resource: str, stated: Sequence[str]) -> dict[str, str]:
    """Read options such as `--memory 4Gi --memory train=16Gi`."""
    by_step = {}
    for option in stated:
        step, _, amount = option.rpartition("=")
        if step not in (ANY_STEP, *STEPS) or not re.fullmatch(_AMOUNTS[resource], amount):
            raise SettingsError(
                f"Cannot read --{resource} {option}. Write it as "
                f"train={_USUAL[resource]['train']}, or as an amount alone for every step. The "
                f"steps are {', '.join(STEPS)}."
            )
        by_step[step] = amount
    return by_step
