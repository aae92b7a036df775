"""Build every kustomization, and check its KServe objects against KServe's document CRDs.

Usage: check_manifests.py FOLDER_OF_CRDS. The files may be .yaml or .yaml.gz. Needs kustomize.
"""

import gzip
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jsonschema
import yaml

ROOT = Path(__file__).parents[1]


def read_crds(folder: Path) -> Iterator[dict[str, Any]]:
    for path in sorted(folder.glob("*.yaml*")):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        documents = yaml.load_all(content, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        yield from (
            document
            for document in documents
            if document and document["kind"] == "CustomResourceDefinition"
        )


def closed(schema: Any) -> Any:
    """Refuse unknown fields, which an API server would otherwise drop without a word."""
    if not isinstance(schema, dict):
        return schema
    result = {key: closed(value) for key, value in schema.items()}
    if (
        "properties" in schema
        and "type" in schema
        and not schema.get("x-kubernetes-preserve-unknown-fields")
    ):
        result.setdefault("additionalProperties", False)
    return result


def main(folder: Path) -> int:
    schemas = {
        (f"{crd['spec']['group']}/{version['name']}", crd["spec"]["names"]["kind"]): closed(
            version["schema"]["openAPIV3Schema"]
        )
        for crd in read_crds(folder)
        for version in crd["spec"]["versions"]
    }
    build = ["kustomize", "build"] if shutil.which("kustomize") else ["kubectl", "kustomize"]
    faults = 0
    for path in sorted(ROOT.glob("*/manifests/**/kustomization.yaml")):
        for document in yaml.safe_load_all(subprocess.check_output([*build, path.parent])):
            errors = []
            if document["apiVersion"].startswith("serving.kserve.io"):
                schema = schemas.get((document["apiVersion"], document["kind"]))
                problems = jsonschema.Draft7Validator(schema or {}).iter_errors(document)
                errors = [f"{e.json_path}: {e.message}" for e in problems] if schema else ["no CRD"]
                print(path.parent.relative_to(ROOT), document["kind"], *errors or ["valid"])
            faults += len(errors)
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 and sys.argv[1] else __doc__)
