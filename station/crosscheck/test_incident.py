"""Exports, read by the mcap package and by Python's zipfile."""

import io
import json
import subprocess
import zipfile

import requests
from mcap.reader import make_reader


def export(url, format):
    response = requests.get(f"{url}/api/observability/incident", {"format": format}, timeout=60)
    response.raise_for_status()
    return response.content


def test_the_mcap_package_reads_the_export(start):
    url = start()
    requests.post(f"{url}/debug/say?wait=true", json={"text": "what is 2 times 3"}, timeout=60)
    reader = make_reader(io.BytesIO(export(url, "mcap")), validate_crcs=True)
    (attachment,) = reader.iter_attachments()
    events = json.loads(zipfile.ZipFile(io.BytesIO(attachment.data)).read("incident.json"))["events"]

    topics = {}
    for schema, channel, message in reader.iter_messages():
        assert json.loads(schema.data)["type"] == "object"
        topics.setdefault(channel.topic, []).append((message.log_time, json.loads(message.data)))
    (verdict,) = [event for event in events if event["lane"] == "verdict"]
    assert topics["/events/verdict"] == [(verdict["at"] * 1_000_000, verdict)]
    assert len(topics["/log"]) == len(events)
    assert reader.get_summary().statistics.message_count == 2 * len(events)
    assert next(reader.iter_metadata()).metadata["bot"] == "orbit"


def test_a_repacked_bundle_is_read_in_memory_and_only_up_to_its_limit(start, binary, tmp_path):
    url = start()
    original = zipfile.ZipFile(io.BytesIO(export(url, "bundle")))
    inner = tmp_path / "inner"
    inner.mkdir()

    def replay(extra):
        with zipfile.ZipFile(inner / "a.bundle", "w", zipfile.ZIP_DEFLATED) as bundle:
            entries = {name: original.read(name) for name in original.namelist()} | extra
            for name, content in entries.items():
                bundle.writestr(name, content)
        command = [binary, "replay", "a.bundle"]
        return subprocess.run(command, cwd=inner, capture_output=True, text=True, check=False)

    assert replay({"../outside": "x", "clips/../../outside.wav": "x"}).returncode == 0
    assert not list(tmp_path.rglob("outside*"))
    refused = replay({"segments.json": b" " * (101 << 20)})
    assert refused.returncode == 2 and "100 MiB" in refused.stderr
    with open(inner / "a.bundle", "rb") as bundle:
        opened = requests.post(f"{url}/api/observability/incident/open", bundle, timeout=60)
    assert opened.status_code == 413
