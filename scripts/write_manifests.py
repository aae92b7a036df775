"""Write the kustomize folders' files, from the source that `textcnn cluster manifests` uses."""

from pathlib import Path

import yaml

from textcnn.base.files import write_text
from textcnn_serving.kubernetes.definition import Object, inference_service
from textcnn_serving.kubernetes.manifests import Manifests
from textcnn_serving.kubernetes.places import Places

ROOT = Path(__file__).parents[1]
_HEADER = "# Written by `make compile`, from the source of `textcnn cluster manifests`.\n"
_FOLDERS = {
    "serving/manifests/runtimes": ("kserve", "torchserve"),
    "monitoring/manifests": ("volume", "collector", "dashboard"),
    "pipelines/manifests": ("rbac", "toolbox"),
}


def service(runtime: str, *, is_knative: bool = False) -> Object:
    places = Places()
    storage_uri = places.on_volume("registry/versions/VERSION")
    return inference_service(
        places, runtime, storage_uri, places.collector_url, is_knative=is_knative
    )


def manifest_files() -> dict[str, str]:
    files = {
        f"{folder}/{part}.yaml": Manifests().part(part)
        for folder, parts in _FOLDERS.items()
        for part in parts
    }
    canary = service("kserve", is_knative=True)
    canary["spec"]["predictor"]["canaryTrafficPercent"] = 10
    services = {"base": service("kserve"), "overlays/torchserve": service("torchserve")}
    for folder, document in (services | {"overlays/canary": canary}).items():
        files[f"serving/manifests/{folder}/service.yaml"] = yaml.safe_dump(
            document, sort_keys=False
        )
    return {path: _HEADER + content for path, content in files.items()}


if __name__ == "__main__":
    for path, content in manifest_files().items():
        write_text(ROOT / path, content)
