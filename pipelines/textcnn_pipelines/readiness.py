"""Whether a cluster, with its KFP, is ready for a name."""

from textcnn.errors import TextCNNError
from textcnn_pipelines.kfp_host import KfpHost
from textcnn_serving.kubernetes.places import Places
from textcnn_serving.kubernetes.readiness import CheckResult, Readiness, check_cluster


def readiness(
    places: Places, namespace: str | None, host: str | None, s3_secret: str | None
) -> Readiness:
    return Readiness([*check_cluster(places, namespace or "", s3_secret), _kfp(host, namespace)])


def _kfp(url: str | None, namespace: str | None) -> CheckResult:
    if not url:
        return CheckResult("kfp", None, "It was not asked.", "Give its address with --host.")
    host = KfpHost(url, namespace)
    try:
        with host.explained():
            host.client.list_experiments(page_size=1, namespace=host.namespace)
    except TextCNNError as error:
        return CheckResult("kfp", False, f"{host.url} cannot be used.", str(error))
    return CheckResult(
        "kfp", True, f"It is {'multi-user' if host.is_multi_user else 'standalone'}.", ""
    )
