"""What a cluster lacks for a name, found out before anything is started."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from kubernetes import client

from textcnn.base.display import Block, Line
from textcnn.http.keys import KEY_VARIABLE
from textcnn_serving import s3
from textcnn_serving.kubernetes.api import APPS, CORE, KSERVE, Api, explained_errors
from textcnn_serving.kubernetes.definition import Object
from textcnn_serving.kubernetes.manifests import Manifests
from textcnn_serving.kubernetes.places import RUNTIMES, Places

_OLDEST_KSERVE = (0, 16)  # which first knows the mode `Standard` by that name
_KSERVE_NAMESPACES = ("kserve", "kubeflow")
_DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class"
_INSTALL = (
    "Install KServe v0.20: https://kserve.github.io/website/docs/getting-started/quickstart-guide"
)
Found = tuple[bool | None, str, str]  # as in `CheckResult`


@dataclass(frozen=True)
class CheckResult:
    name: str
    ok: bool | None  # None if it could not be told, or is optional and absent
    detail: str
    fix: str  # empty if it is ok


@dataclass(frozen=True)
class Readiness:
    checks: list[CheckResult]

    @property
    def ok(self) -> bool:
        return all(check.ok is not False for check in self.checks)

    def as_dict(self) -> dict[str, Any]:
        return {"ok": self.ok, "checks": list(map(vars, self.checks))}

    def blocks(self) -> list[Block]:
        blocks: list[Block] = []
        for check in self.checks:
            word = {True: "ok", False: "MISSING", None: "open"}[check.ok]
            line = f"{word:8}{check.name}: {check.detail}"
            blocks.append(Line(line, "bad") if check.ok is False else Line(line))
            blocks += [Line(f"{'':8}{check.fix}", "aside")] if check.fix else []
        return blocks


def check_cluster(places: Places, namespace: str, s3_secret: str | None) -> Iterator[CheckResult]:
    with explained_errors():
        api = Api(namespace, is_patient=False)
        api.call("GET", "/api")
        cluster = _Cluster(api, places, s3_secret)
        looks: dict[str, Callable[[], Found]] = {
            "kserve": cluster.kserve,
            "kserve version": cluster.version,
            "deployment mode": cluster.mode,
            "ingress": cluster.ingress,
            "manifests": cluster.manifests,
            "rights": cluster.rights,
            "storage class": cluster.storage,
            "secrets": cluster.secrets,
            "api key": cluster.key,
        }
        for name, look in looks.items():
            try:
                ok, detail, fix = look()
            except client.ApiException as error:
                ok = None
                detail = f"Kubernetes answered {error.status} {error.reason}."
                fix = "Ask an administrator to run this check."
            yield CheckResult(name, ok, detail, "" if ok else fix)


@dataclass
class _Cluster:
    api: Api
    places: Places
    s3_secret: str | None

    @property
    def apply(self) -> str:
        flags = f"--name {self.places.name} --namespace {self.api.namespace} --images PREFIX"
        return f"Run: textcnn cluster manifests {flags} | kubectl apply -f -"

    @cached_property
    def config(self) -> dict[str, Object]:
        """KServe's own settings, by section."""
        data = self._of_kserve(CORE, "configmaps/inferenceservice-config").get("data", {})
        return {name: json.loads(data[name]) for name in ("deploy", "ingress") if name in data}

    def _of_kserve(self, group: str, path: str) -> Object:
        found = (self.api.get(f"{group}/namespaces/{x}/{path}") for x in _KSERVE_NAMESPACES)
        return next(filter(None, found), {})

    def kserve(self) -> Found:
        if not self.api.get(KSERVE):
            return False, "The cluster has no InferenceService.", _INSTALL
        return True, "The cluster has InferenceServices.", ""

    def version(self) -> Found:
        controller = self._of_kserve(APPS, "deployments/kserve-controller-manager")
        if not controller:
            return False, f"No controller is in {' or '.join(_KSERVE_NAMESPACES)}.", _INSTALL
        image = controller["spec"]["template"]["spec"]["containers"][0]["image"]
        if not controller.get("status", {}).get("availableReplicas"):
            return False, f"{image} is not running.", "Look at the controller's pod with kubectl."
        if not (tag := re.search(r":v?(\d+)\.(\d+)[^/]*$", image)):
            return None, f"{image} names no version.", "See that it is v0.16 or later."
        return (int(tag[1]), int(tag[2])) >= _OLDEST_KSERVE, f"The controller is {image}.", _INSTALL

    def mode(self) -> Found:
        if "deploy" not in self.config:
            return False, "KServe's inferenceservice-config was not found.", _INSTALL
        service = self.api.get(self.api.here(KSERVE, "inferenceservices", self.places.name)) or {}
        mode = service.get("status", {}).get("deploymentMode")
        if mode in ("Knative", "Serverless") and not self.api.get("/apis/serving.knative.dev/v1"):
            return False, "The service is in Knative mode, with no Knative.", "Install Knative."
        default = self.config["deploy"].get("defaultDeploymentMode")
        return True, f"The service has {mode or 'Standard'}. KServe's default is {default}.", ""

    def ingress(self) -> Found:
        if not (config := self.config.get("ingress")):
            return False, "KServe's inferenceservice-config was not found.", _INSTALL
        fix = (
            "Install that, or set disableIngressCreation under ingress in inferenceservice-config."
        )
        if config.get("disableIngressCreation"):
            return True, "None is made, so a service is reached only inside the cluster.", ""
        if config.get("enableGatewayApi"):
            is_there = bool(self.api.get("/apis/gateway.networking.k8s.io/v1"))
            return is_there, "KServe expects the Gateway API.", fix
        wanted = config.get("ingressClassName") or "istio"
        is_there = bool(self.api.get(f"/apis/networking.k8s.io/v1/ingressclasses/{wanted}"))
        return is_there, f"KServe expects the ingress class {wanted}.", fix

    def manifests(self) -> Found:
        lacking = [f"the runtime {self.places.of(x)}" for x in RUNTIMES if not self._runtime(x)]
        stopped = []
        for name in map(self.places.of, ("collector", "dashboard", "toolbox")):
            if not (deployment := self.api.get(self.api.here(APPS, "deployments", name))):
                lacking.append(name)
            elif not deployment.get("status", {}).get("availableReplicas"):
                stopped.append(name)
        if lacking:
            return False, f"Not there: {', '.join(lacking)}.", self.apply
        fix = "See why with kubectl describe pod. The volume must be writable by user 10001."
        if stopped:
            return False, f"Not running: {', '.join(stopped)}.", fix
        return True, "The runtimes are there, and the collector, dashboard and toolbox run.", ""

    def _runtime(self, runtime: str) -> Object | None:
        group = "/apis/serving.kserve.io/v1alpha1"
        return self.api.get(self.api.here(group, "servingruntimes", self.places.of(runtime)))

    def rights(self) -> Found:
        """Of each account that the name's Role is bound to, against what the Role should give."""
        group = "/apis/rbac.authorization.k8s.io/v1"
        binding = self.api.get(self.api.here(group, "rolebindings", self.places.of("deployer")))
        if not binding:
            return False, "No account may roll this name out.", self.apply
        role = next(x for x in Manifests(self.places).objects() if x["kind"] == "Role")
        accounts = [x for x in binding["subjects"] if x["kind"] == "ServiceAccount"]
        lacking = [
            f"{account['name']} may not {verb} {resource}"
            for account in accounts
            for rule in role["rules"]
            for resource in rule["resources"]
            for verb in rule["verbs"]
            if not self._may(account, verb, resource, rule)
        ]
        names = ", ".join(account["name"] for account in accounts)
        return not lacking, "; ".join(lacking[:4]) or f"{names} may roll it out.", self.apply

    def _may(self, account: Object, verb: str, resource: str, rule: Object) -> bool:
        home = account.get("namespace") or self.api.namespace
        attributes = {
            "namespace": self.api.namespace,
            "verb": verb,
            "group": rule["apiGroups"][0],
            "resource": resource,
            "name": rule.get("resourceNames", [""])[-1],
        }
        spec = {
            "user": f"system:serviceaccount:{home}:{account['name']}",
            "resourceAttributes": attributes,
        }
        path = self.api.here("/apis/authorization.k8s.io/v1", "localsubjectaccessreviews")
        body = {"metadata": {"namespace": self.api.namespace}, "spec": spec}
        return bool(self.api.call("POST", path, body)["status"]["allowed"])

    def storage(self) -> Found:
        claim = self.api.get(self.api.here(CORE, "persistentvolumeclaims", self.places.name)) or {}
        if claim.get("status", {}).get("phase") == "Bound":
            return True, f"The claim {self.places.name} is bound.", ""
        classes = [x["metadata"] for x in self.api.items("/apis/storage.k8s.io/v1/storageclasses")]
        defaults = (
            x["name"] for x in classes if x.get("annotations", {}).get(_DEFAULT_CLASS) == "true"
        )
        wanted = claim.get("spec", {}).get("storageClassName") or next(defaults, None)
        fix = "Give `cluster manifests` a --storage-class that many pods can share (ReadWriteMany)."
        if wanted not in [x["name"] for x in classes]:
            return False, f"There is no storage class {wanted or 'by default'}.", fix
        return None, f"No claim is bound yet, so {wanted} has not shown that it can be shared.", fix

    def secrets(self) -> Found:
        """Those that the runtimes pull with, and the one for S3."""
        specs = [(self._runtime(runtime) or {}).get("spec", {}) for runtime in RUNTIMES]
        wanted: dict[str, tuple[str, ...]] = {
            secret["name"]: () for spec in specs for secret in spec.get("imagePullSecrets") or ()
        }
        settings = self.api.get(self.api.here(CORE, "configmaps", self.places.name)) or {}
        if self.s3_secret or settings.get("data", {}).get("REGISTRY", "").startswith("s3://"):
            wanted[self.s3_secret or self.places.of("s3")] = s3.VARIABLES[:2]
        faults = []
        for name, keys in wanted.items():
            if not (secret := self.api.get(self.api.here(CORE, "secrets", name))):
                faults.append(f"There is no Secret {name}.")
            else:
                faults += [f"{name} lacks {x}." for x in keys if x not in secret.get("data", {})]
        found = f"{', '.join(wanted)} can be used." if wanted else "None is needed."
        return not faults, " ".join(faults) or found, "Make it with kubectl create secret."

    def key(self) -> Found:
        name = self.places.of("keys")
        secret = self.api.get(self.api.here(CORE, "secrets", name)) or {}
        if KEY_VARIABLE in secret.get("data", {}):
            return True, f"{name} has one.", ""
        return (
            None,
            "There is none, so anyone may call the service, and it takes no feedback.",
            f"Run: kubectl create secret generic {name} --from-literal={KEY_VARIABLE}=KEY",
        )
