"""A name's whole life on a cluster. The steps run in order, and one that cannot run is skipped.

`make test-cluster` runs them on a real cluster. Otherwise they run on this machine.
"""

import contextlib
import json
import os
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from tests.cluster.sites import RealCluster, ThisMachine
from tests.support import KEYWORDS, QUICK_FLAGS, eventually, planted

pytestmark = pytest.mark.timeout(3_600)
GIVEN = ("KUBECONFIG", "HOST", "IMAGES", "NAMESPACE", "OWNER", "STORAGE_CLASS", "GATEWAY", "S3")
LATER = KEYWORDS | {"物流": ["海运", "清关", "转运", "集运"]}
TRAFFIC = planted(600, 2, 0.05, LATER)


@pytest.fixture(scope="module")
def site(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    given = {name: os.environ.get(f"TEST_CLUSTER_{name}", "") for name in GIVEN}
    with contextlib.ExitStack() as stack:
        if given["KUBECONFIG"]:
            own = RealCluster(given, folder)
        else:
            own = ThisMachine(request.getfixturevalue("control_plane").admin, folder, stack)
        if own.owns_namespace:
            own.create_namespace()
        stack.callback(own.remove)
        yield own


@pytest.fixture(scope="module")
def topic(site):
    places = site.add_name("topic")
    rows = site.put(places, "rows.jsonl", planted(1_500, 1, 0.05).as_json_lines())
    flags = "--data", rows, *QUICK_FLAGS, "--runtime", "kserve"
    return SimpleNamespace(places=places, flags=flags, runs=[])


def current(site, places, *flags):
    registry = flags or ("--registry", places.on_volume("registry"))
    return site.in_toolbox(places, "registry", "list", *registry)["current"]


def answering(site, places):
    status, reply = site.predict(places, {"instances": ["快递"], "parameters": {"probe": True}})
    assert status == 200, reply
    return json.loads(reply)["model_version"]


def test_check(site, topic):
    site.needs("KServe's controller, and KFP")
    flags = "--name", topic.places.name, "--host", site.host.url, "--namespace", site.namespace
    assert site.textcnn("cluster", "check", *flags)["ok"]


def test_train_and_promote(site, topic):
    topic.runs.append(run := site.pipeline(topic.places, "training", *topic.flags))
    assert (run["verdict"], run["published"]) == ("promote", current(site, topic.places))


def test_a_cached_second_run(site, topic):
    site.needs("KFP's cache")
    again = site.pipeline(topic.places, "training", *topic.flags)
    assert (again["metrics"], again["published"]) == (topic.runs[0]["metrics"], None)
    assert ("train" in topic.runs[0]["steps_run"], "train" in again["steps_run"]) == (True, False)


def test_predict_and_explain_with_the_key(site, topic):
    assert answering(site, topic.places) == topic.runs[0]["published"]
    route = f"{site.url(topic.places, 'predictor')}/v1/models/{topic.places.name}:explain"
    _, reply = site.ask(topic.places, route, {"instances": ["今天快递"]})
    assert json.loads(reply)["explanations"][0]["label"] == "物流"
    assert (
        site.ask(topic.places, route, {"instances": ["快递"]}, Authorization="Bearer x")[0] == 401
    )


def test_the_logger_reaches_the_collector(site, topic):
    site.needs("KServe's logger")
    site.predict(topic.places, {"instances": ["快递还没到"]})
    collector = site.url(topic.places, "collector")
    assert eventually(lambda: json.loads(site.ask(topic.places, collector)[1]).get("joined"), 60)


def test_feedback(site, topic):
    places = topic.places
    site.predict(
        places, {"instances": [{"text": x, "id": f"T-{at}"} for at, x in enumerate(TRAFFIC.texts)]}
    )
    labels = {"instances": [{"id": f"T-{at}", "label": x} for at, x in enumerate(TRAFFIC.labels)]}
    route = f"{site.url(places, 'predictor')}/v1/models/{places.name}:feedback"
    assert eventually(lambda: json.loads(site.ask(places, route, labels)[1])["matched"] == 600, 60)


def test_drift(site, topic):
    assert site.pipeline(topic.places, "monitoring")["health"] == "drift"


def test_dashboard(site, topic):
    _, page = site.ask(topic.places, f"{site.url(topic.places, 'dashboard')}/metrics")
    assert f'textcnn_drift{{project="{topic.places.name}"}} 1.0' in page
    assert "textcnn_served_accuracy{" in page


def test_training_learns_from_the_feedback(site, topic):
    flags = "--feedback", topic.places.on_volume("traffic")
    topic.runs.append(run := site.pipeline(topic.places, "training", *topic.flags, *flags))
    assert (run["verdict"], run["published"]) == ("promote", current(site, topic.places))


def test_a_second_name(site, topic):
    places = site.add_name("urgency")
    rows = site.put(places, "rows.jsonl", planted(800, 3, keywords=LATER).as_json_lines())
    run = site.pipeline(places, "training", "--data", rows, *QUICK_FLAGS)
    assert answering(site, places) == run["published"]
    assert current(site, topic.places) == topic.runs[-1]["published"] != run["published"]
    assert "textcnn_drift{" not in site.ask(places, f"{site.url(places, 'dashboard')}/metrics")[1]


def deploy(site, places, version, *flags):
    return site.in_toolbox(places, "pipeline", "deploy", version, "--name", places.name, *flags)


def test_rollback(site, topic):
    site.needs("KServe's controller")
    deploy(site, topic.places, first := topic.runs[0]["published"])
    assert current(site, topic.places) == answering(site, topic.places) == first


def test_canary(site, topic):
    site.needs("the Gateway API")
    places = topic.places
    (first, second) = (run["published"] for run in topic.runs)
    gateway = "--url", site.given["GATEWAY"].replace("NAME", places.name)
    assert deploy(site, places, second, "--canary", "50", *gateway)["canary_percent"] == 50
    site.in_toolbox(places, "pipeline", "canary", "abandon", "--name", places.name, *gateway)
    assert current(site, places) == answering(site, places) == first


def test_a_broken_rollout(site, topic):
    site.needs("KServe's controller, and a kubelet")
    places = topic.places
    (first, second) = (run["published"] for run in topic.runs)
    site.put(places, f"registry/versions/{second}/stray.textcnn", "The pod now finds two models.")
    with pytest.raises(AssertionError, match=r"does not load.*previous version is back"):
        deploy(site, places, second)
    assert current(site, places) == answering(site, places) == first


def test_batch(site, topic):
    places = topic.places
    flags = "--data", site.put(places, "backlog.txt", "\n".join(TRAFFIC.texts)), "--shard-rows", 400
    assert site.pipeline(places, "batch", *flags, "-o", places.on_volume("o.csv"))["rows"] == 600
    assert site.toolbox(places, "cat", f"{site.volume(places)}/o.csv").count("\n") == 601


def test_a_schedule(site, topic):
    site.needs("KFP's scheduler")
    listing = "pipeline", "schedules", "--name", topic.places.name, *site.kfp_flags
    for hour in (1, 2):
        made = site.pipeline(topic.places, "monitoring", "--schedule", f"0 {hour} * * *")
    listed = site.textcnn(*listing)["schedules"]
    site.textcnn(*listing, "--stop", made["recurring_run_id"])
    assert ([x["cron"] for x in listed], site.textcnn(*listing)["schedules"]) == (
        ["0 0 2 * * *"],
        [],
    )


def test_s3(site, request):
    bucket, variables = site.s3(request)
    registry = "--registry", f"{bucket}/{site.namespace}-{os.urandom(4).hex()}"
    endpoint = urlsplit(variables.get("AWS_ENDPOINT_URL", ""))
    for_kserve = {
        "s3-endpoint": endpoint.netloc,
        "s3-usehttps": str(int(endpoint.scheme != "http")),
    }
    annotations = {f"serving.kserve.io/{key}": x for key, x in for_kserve.items() if x}
    places = site.add_name("stored", *registry, s3=(variables, annotations))
    rows = site.put(places, "rows.jsonl", planted(800, 4).as_json_lines())
    flags = "--data", rows, *QUICK_FLAGS, *registry, "--s3-secret", places.of("s3")
    run = site.pipeline(places, "training", *flags)
    assert run["published"] == current(site, places, *registry) is not None
