"""Each alert fires on its fault and on no other, under promtool, on real servers' series."""

import subprocess
import time

import httpx
import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.support import (
    ROOT,
    command,
    give_labels,
    need,
    planted,
    running,
    with_targets,
    write_log,
)
from textcnn.traffic.matching import TrueLabel

RULES = ROOT / "monitoring/alerts.yaml"
ALERTS = [
    rule["alert"]
    for rule in yaml.safe_load(RULES.read_bytes())["groups"][0]["rules"]
    if "alert" in rule
]
# Steps of five minutes: a healthy day, and then three hours
STEPS = 28 * 12
FAULT_STEPS = 3 * 12
# A series' name and some of its labels: how much it grows in a step, or "=" and its value
HEALTHY = {
    "textcnn_predictions_total decision=accept label=物流": 90,
    "textcnn_predictions_total decision=review": 10,
    "textcnn_oov_rate_sum": 1,
    "textcnn_requests_total status=200": 100,
    "textcnn_requests_total status=400": 1,
    "textcnn_request_seconds_bucket verb=predict le=0.01": 100,
    "textcnn_request_seconds_bucket verb=predict le=0.5": 100,
    "textcnn_request_seconds_bucket verb=predict le=+Inf": 100,
    "textcnn_log_dropped_total model=collector": 0,
    "textcnn_collector_events_total outcome=unknown_version": 0,
    "textcnn_model_info": "=1",
    "textcnn_behind_registry": "=0",
    "textcnn_drift_cause kind=preprocessing": "=stale",
    "textcnn_drift_cause kind=promise": "=stale",
    "textcnn_drift_check_age_seconds": "=80000",
    "textcnn_drift_verdict_age_seconds": "=90000",
}
FAULTS = [
    (None, None, None),
    ("TextcnnUnknownTokensRose", "textcnn_oov_rate_sum", 10),
    ("TextcnnReviewRateRose", "textcnn_predictions_total decision=review", 60),
    ("TextcnnRequestsFail", "textcnn_requests_total status=400", 20),
    ("TextcnnSlow", "textcnn_request_seconds_bucket verb=predict le=0.01", 80),
    ("TextcnnLogIsDropping", "textcnn_log_dropped_total model=collector", 5),
    ("TextcnnCollectorLacksTheModel", "textcnn_collector_events_total outcome=unknown_version", 5),
    ("TextcnnIsDown", "textcnn_model_info", "=stale"),
    ("TextcnnIsBehindRegistry", "textcnn_behind_registry", "=1"),
    ("TextcnnDrift", "textcnn_drift_cause kind=preprocessing", "=1"),
    ("TextcnnMissesItsPromise", "textcnn_drift_cause kind=promise", "=1"),
    ("TextcnnMonitorIsQuiet", "textcnn_drift_check_age_seconds", "=200000"),
    ("TextcnnMonitorIsQuiet", "textcnn_drift_check_age_seconds", "=stale"),
    ("TextcnnHasNoVerdict", "textcnn_drift_verdict_age_seconds", "=300000"),
]


@pytest.fixture(scope="module")
def scraped(classifier, model_path, tmp_path_factory):
    need("promtool")
    folder = tmp_path_factory.mktemp("alerts")
    samples = []
    careful = with_targets(classifier, precision=0.95)
    texts = [f"<p>{x}" for x in planted(20).texts]
    careful.save(folder / "m")
    write_log(folder / "log", careful, texts, when=time.time() - 500)
    give_labels(folder / "log", [TrueLabel(("投诉",), text=text) for text in texts])
    subprocess.run(command("drift", "m", "log"), cwd=folder, check=True, capture_output=True)
    for arguments in (
        ("serve", model_path),
        ("collect", model_path, "--log", "log"),
        ("dashboard",),
    ):
        with running(folder, *arguments) as server:
            for instances in (["快递", ""], [1]) if "serve" in arguments else ():
                httpx.post(f"{server.url}/v1/models/textcnn:predict", json={"instances": instances})
            families = text_string_to_metric_families(
                httpx.get(f"{server.url}/metrics", timeout=60).text
            )
            samples += [sample for family in families for sample in family.samples]
    return samples


def series_name(scraped, described):
    name, *pairs = described.split()
    wanted = dict(pair.split("=") for pair in pairs)
    sample = next(x for x in scraped if x.name == name and x.labels.items() >= wanted.items())
    return name + "{" + ",".join(f'{key}="{value}"' for key, value in sample.labels.items()) + "}"


def values(healthy, faulty):
    total = 0
    steps = [healthy] * (STEPS - FAULT_STEPS) + [faulty] * FAULT_STEPS
    return " ".join(x[1:] if isinstance(x, str) else str(total := total + x) for x in steps)


def test_every_alert_has_a_fault_here():
    assert {alert for alert, *_ in FAULTS} == {None, *ALERTS}


def test_the_dashboard_exports_the_verdict_and_its_age(scraped):
    value = {sample.name: sample.value for sample in scraped}
    assert (value["textcnn_drift"], 500 < value["textcnn_drift_verdict_age_seconds"] < 900) == (
        1,
        True,
    )


@pytest.mark.parametrize(("alert", "changed", "faulty"), FAULTS)
def test_an_alert_fires_on_its_fault_alone(scraped, tmp_path, alert, changed, faulty):
    series = [
        {
            "series": series_name(scraped, name),
            "values": values(usual, faulty if name == changed else usual),
        }
        for name, usual in HEALTHY.items()
    ]
    firing = {
        "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": f"{5 * (STEPS - 1)}m",
        "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else [],
    }
    test = {"interval": "5m", "input_series": series, "promql_expr_test": [firing]}
    (path := tmp_path / "test.yaml").write_text(
        yaml.safe_dump({"rule_files": [str(RULES)], "evaluation_interval": "5m", "tests": [test]})
    )
    done = subprocess.run(["promtool", "test", "rules", path], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
