"""Prometheus's own `promtool` reads the metrics, and tries the example alerts."""

import re
import subprocess
from pathlib import Path

import requests

MONITORING = Path(__file__).parents[2] / "monitoring"


def test_the_metrics_are_accepted_and_have_all_that_the_alerts_use(start):
    url = start()
    requests.post(f"{url}/debug/say?wait=true", json={"text": "what is 12 times 7"})
    metrics = requests.get(f"{url}/metrics").text
    subprocess.run(["promtool", "check", "metrics"], input=metrics, text=True, check=True)
    assert 'station_turns_total{bot="orbit",state="done"} 1\n' in metrics
    for name in re.findall(r"station_\w+", (MONITORING / "alerts.yml").read_text()):
        assert f"\n{name}{{" in metrics


def test_the_alerts_fire_when_they_should():
    subprocess.run(["promtool", "check", "rules", "alerts.yml"], cwd=MONITORING, check=True)
    subprocess.run(["promtool", "test", "rules", "alerts.test.yml"], cwd=MONITORING, check=True)
