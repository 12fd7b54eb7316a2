import json
import re
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

DOCKER = Path(__file__).parents[2] / "docker"


@pytest.fixture(scope="module")
def searched(cluster, images):
    gallery = cluster.clients[0].create_gallery("observed")
    gallery.enroll("ada", images / "first.png")
    assert gallery.identify(images / "second.png").match.subject == "ada"


def samples(process):
    with closing(HTTPConnection(process.settings.monitor)) as monitor:
        monitor.request("GET", "/metrics")
        families = text_string_to_metric_families(monitor.getresponse().read().decode())
        return [sample for family in families for sample in family.samples]


def test_one_request_id_joins_the_audit_trail_and_every_services_log(cluster, searched, eventually):
    [entry] = eventually(
        lambda: list(cluster.store.audit.entries(gallery="observed", action="identify"))
    )
    assert entry["actor"] == "admin"
    lines = cluster.log.read_text().splitlines()
    logged = [json.loads(line) for line in lines if entry["request_id"] in line]
    assert {line["service"] for line in logged} == {"coordinator", "classifier", "shard"}


def test_the_log_is_json_and_holds_no_key(cluster, searched):
    text = cluster.log.read_text()
    assert all({"time", "level", "message"} <= json.loads(x).keys() for x in text.splitlines())
    assert cluster.admin_key not in text


def test_a_search_moves_the_metrics(cluster, searched, eventually):
    moved = {sample.name for sample in samples(cluster.coordinators[0]) if sample.value}
    for name in "decisions_total", "penetration_sum", "bins_explored_sum", "stage_seconds_sum":
        assert f"ridgeline_{name}" in moved

    def prints():
        found = [each for shard in cluster.shards for each in samples(shard)]
        held = [
            s for s in found if s.name == "ridgeline_prints" and "observed" in s.labels.values()
        ]
        return sum(sample.value for sample in held)

    eventually(lambda: prints() == 2)  # one in each replica


def test_the_alerts_and_the_dashboard_use_metrics_that_exist(cluster, searched):
    exported = {sample.name for process in cluster.processes for sample in samples(process)}
    for file in "alerts.yml", "grafana/dashboards/ridgeline.json":
        used = set(re.findall(r"\b(?:ridgeline|process)_\w+", (DOCKER / file).read_text()))
        assert used and used <= exported
