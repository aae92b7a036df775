"""Submitting, waiting and scheduling. No KFP backend runs in a test, so its API is a stand-in."""

import json
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support import FEEDBACK, QUICK_FLAGS
from textcnn.settings import Settings, settings_from_json
from textcnn_pipelines import waiting


@pytest.fixture
def api(monkeypatch):
    """It keeps what is posted. `runs` are its answers about a run, and `logs` its pods'."""
    stand_in = SimpleNamespace(
        posted={}, schedules={}, runs=[], logs={}, reply={"experiment_id": "e", "run_id": "r"}
    )

    class Api(BaseHTTPRequestHandler):
        def send(self, document):
            self.send_response(200 if document is not None else 503)
            self.end_headers()
            self.wfile.write(
                (document if isinstance(document, str) else json.dumps(document)).encode()
            )

        def do_GET(self):
            url = urlsplit(self.path)
            if url.path.endswith("/log"):
                self.send(stand_in.logs.get(url.path.split("/")[-2]))
            elif url.path.endswith("/runs/r"):
                self.send(stand_in.runs.pop(0))
            elif url.path.endswith("/recurringruns"):  # one on each page
                at = int(parse_qs(url.query).get("page_token", ["0"])[0])
                listed = list(stand_in.schedules.values())
                token = str(at + 1) if listed[at + 1 :] else ""
                self.send({"recurringRuns": listed[at : at + 1], "next_page_token": token})
            else:
                self.send(stand_in.reply)

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            stand_in.posted[kind := self.path.rpartition("/")[2]] = body
            if kind == "recurringruns":
                body["recurring_run_id"] = uuid.uuid4().hex
                stand_in.schedules[body["recurring_run_id"]] = body
            self.send(body | stand_in.reply)

        def do_DELETE(self):
            del stand_in.schedules[self.path.rpartition("/")[2].partition("?")[0]]
            self.send({})

        def log_message(self, *_):
            pass

    monkeypatch.setattr(waiting, "POLL_SECONDS", 0.01)
    with HTTPServer(("127.0.0.1", 0), Api) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        stand_in.url = f"http://127.0.0.1:{server.server_port}"
        stand_in.flags = "--host", stand_in.url, "--image", "r/cpu:1", "--json"
        yield stand_in
        server.shutdown()


def test_submitting_sends_the_pipeline_its_parameters_and_its_schedule(cli, api):
    run = ("pipeline", "run", *api.flags)
    posted = api.posted
    assert cli(*run, "--data", "pvc://rows/a.csv", "--gpus", 2).json == {
        "run_id": "r",
        "url": f"{api.url}/#/runs/details/r",
    }
    assert (
        cli(*run, "monitoring", "--schedule", "0 3 * * *").json["recurring_run_id"] in api.schedules
    )
    assert cli(*run, "--data", "mine.csv").refused("cannot read mine.csv")
    given = posted["runs"]["runtime_config"]["parameters"]
    assert (given["gpu_count"], given["deploy_model"], settings_from_json(given["settings"])) == (
        "2",
        True,
        Settings(),
    )
    assert "/mnt/pvc/rows" in json.dumps(posted["runs"])
    assert posted["recurringruns"]["trigger"]["cron_schedule"]["cron"] == "0 0 3 * * *"


def test_standalone_kfp_refuses_a_namespace_that_it_would_not_run_in(cli, api):
    flags = "pipeline", "run", *api.flags, "--data", "s3://rows/a.csv", "--namespace", "ml"
    assert cli(*flags).refused("standalone", "--namespace")
    api.reply["multi_user"] = True
    assert cli(*flags).json["run_id"] == "r"
    assert api.posted["experiments"]["namespace"] == "ml"
    assert api.posted["runs"]["runtime_config"]["parameters"]["namespace"] == ""


def test_files_that_settings_name_must_be_within_a_pods_reach(cli, api):
    def submit(setting):
        return cli("pipeline", "run", *api.flags, "--data", "s3://rows/a.csv", "--set", setting)

    assert submit("train.start_from=old.textcnn").refused("cannot read old.textcnn")
    assert submit("train.pretrained=org/a-hub-model").status == 0
    assert submit("train.pretrained=pvc://vectors/zh.txt").status == 0
    assert "/mnt/pvc/vectors" in json.dumps(api.posted["runs"])


def test_a_schedule_replaces_that_of_its_own_name_and_pipeline(cli, api):
    def schedule(pipeline, name, cron):
        flags = "--name", name, "--data", f"pvc://{name}/x", "--schedule", cron
        return cli("pipeline", "run", pipeline, *api.flags, *flags).json

    def listed(*flags):
        found = cli("pipeline", "schedules", "--host", api.url, "--json", *flags).json["schedules"]
        return [(x["name"], x["pipeline"], x["cron"]) for x in found]

    first = schedule("training", "topic", "0 1 * * *")
    other = schedule("training", "my-urgency", "0 2 * * *")
    schedule("monitoring", "topic", "0 3 * * *")
    again = schedule("training", "topic", "0 4 * * *")
    assert (again["replaced"], "UTC" in again["time_zone"]) == ([first["recurring_run_id"]], True)
    assert listed("--name", "my-urgency") == [("my-urgency", "training", "0 0 2 * * *")]
    assert (
        listed("--stop", other["recurring_run_id"])
        == listed()
        == [
            ("topic", "monitoring", "0 0 3 * * *"),
            ("topic", "training", "0 0 4 * * *"),
        ]
    )
    assert cli("pipeline", "schedules", "--host", api.url, "--stop", "x").refused("no schedule")


def as_on_a_cluster(api, log, state):
    """Give each step of a local run's log a pod, and show them one more at a time."""
    tasks = []
    events = re.findall(r"textcnn-event .*\n", log.read_text("utf-8"))
    for line in events:
        if (event := json.loads(line.partition(" ")[2]))["kind"] == "started":
            pods = [{"pod_name": f"pod-{event['text']}"}]
            tasks.append({"display_name": event["text"], "state": "SUCCEEDED", "child_tasks": pods})
        pod = tasks[-1]["child_tasks"][0]["pod_name"]
        api.logs[pod] = api.logs.get(pod, "I0102 the launcher's own line\n") + line
    tasks[-1]["state"] = state
    api.runs += [{"state": "RUNNING", "run_details": {"task_details": tasks[:n]}} for n in (0, 1)]
    api.runs += [None, {"state": state, "run_details": {"task_details": tasks}}]


def test_waiting_ends_as_a_local_run_does(cli, api, tmp_path):
    here = cli("pipeline", "run", "--data", FEEDBACK, *QUICK_FLAGS, "--json")
    as_on_a_cluster(api, tmp_path / "local_outputs/training.log", "SUCCEEDED")
    there = cli("pipeline", "run", *api.flags, "--data", "s3://rows/a.csv", "--wait")
    keys = "verdict", "reasons", "published", "metrics"
    assert [there.json[key] for key in keys] == [here.json[key] for key in keys]
    assert re.findall("running .*", there.err) == re.findall("running .*", here.err) != []
    assert f"{api.url}/#/runs/details/r" in there.err


@pytest.mark.parametrize(
    ("has_logs", "message"), [(True, "nothing at absent.csv"), (False, "The step survey failed")]
)
def test_waiting_gives_a_failed_steps_own_message(cli, api, tmp_path, has_logs, message):
    cli("pipeline", "run", "--data", "absent.csv")
    as_on_a_cluster(api, tmp_path / "local_outputs/training.log", "FAILED")
    api.logs = api.logs if has_logs else {}
    assert cli("pipeline", "run", *api.flags, "--data", "s3://a/b.csv", "--wait").refused(message)
