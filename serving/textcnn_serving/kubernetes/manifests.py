"""All that a name needs before its first pipeline run, as YAML.

`make compile` writes the repository's kustomize folders from here too.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import jinja2
import yaml

import textcnn
from textcnn.errors import SettingsError
from textcnn_serving.kubernetes import places as constants
from textcnn_serving.kubernetes.definition import Object
from textcnn_serving.kubernetes.places import Places
from textcnn_serving.storage import PVC_ROOT

PARTS = ("kserve", "torchserve", "volume", "settings", "collector", "dashboard", "rbac", "toolbox")
_OBJECT_NAME = r"[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?"


@dataclass(frozen=True)
class Manifests:
    places: Places = field(default_factory=Places)
    namespace: str | None = None
    images: str = ""  # what comes before textcnn-kserve in that image's name
    tag: str = textcnn.__version__
    pull_secrets: Sequence[str] = ()
    registry: str | None = None  # by default, on the name's volume
    storage_class: str | None = None
    runner: str = "pipeline-runner"  # the account that runs pipeline pods
    metrics_from: str | None = None  # the namespace of Prometheus
    keep_text: bool = False

    def __post_init__(self) -> None:
        names = self.namespace, self.storage_class, self.metrics_from, *self.pull_secrets
        for name in filter(None, (*names, self.runner)):
            if not re.fullmatch(_OBJECT_NAME, name):
                raise SettingsError(f"{name!r} cannot be the name of a Kubernetes object.")
        if not re.fullmatch(r"([\w.-]+(:\d+)?(/[\w.-]+)*/?)?", self.images, re.ASCII):
            raise SettingsError(
                f"{self.images!r} is no prefix for images. Write it as registry.example.com/team."
            )
        if not re.fullmatch(r"\w[\w.-]{0,127}", self.tag, re.ASCII):
            raise SettingsError(f"{self.tag!r} cannot be the tag of an image.")
        if self.registry and not self.registry.startswith(("s3://", self.places.on_volume(""))):
            raise SettingsError(
                f"The registry must be s3://BUCKET/PATH, or {self.places.on_volume('PATH')}."
            )

    def image(self, target: str) -> str:
        return "/".join(filter(None, [self.images.rstrip("/"), f"textcnn-{target}:{self.tag}"]))

    def part(self, name: str) -> str:
        """One of PARTS, with its comments and without the namespace."""
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("textcnn_serving.kubernetes"),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        return environment.get_template(f"{name}.yaml.jinja").render(
            vars(self),
            constants=constants,
            name=self.places.name,
            image=self.image,
            volume=f"{PVC_ROOT}/{self.places.name}",
            service_name="{{.Name}}",  # which KServe fills in
        )

    def objects(self) -> list[Object]:
        objects: list[Object] = [x for name in PARTS for x in yaml.safe_load_all(self.part(name))]
        return [self.placed(document) for document in objects]

    def placed(self, document: Object) -> Object:
        namespace = {"namespace": self.namespace} if self.namespace else {}
        return document | {"metadata": document["metadata"] | namespace}
