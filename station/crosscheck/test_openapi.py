"""Schemathesis sends generated requests to every route, with all of its checks on.

A longer run, with another seed: `OPENAPI_EXAMPLES=50 OPENAPI_SEED=2 pytest -s -k openapi`.
"""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import requests
from bombs import wav

# The stream never ends, and the others are WebSockets. The binary's own tests have them.
LEFT_OUT = ["/api/observability/stream", "/ws/audio/{bot}", "/ws/peer", "/xiaozhi/v1/"]
# No answer that waits for a turn to settle is kept waiting.
HURRIED = dict.fromkeys(["CONV_LISTEN_MS", "CONV_FOLLOWUP_MS"], "0")


class Engines(BaseHTTPRequestHandler):
    """A model, a recogniser and a voice that answer at once, and briefly."""

    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.end_headers()
        answer = {"choices": [{"message": {"content": "Hello"}}], "text": "Hello"}
        self.wfile.write(
            wav(16_000, 1, 16) if "speech" in self.path else json.dumps(answer).encode()
        )

    def log_message(self, *_):
        pass


@pytest.fixture
def engines():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Engines)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}/v1"
    server.shutdown()


def prepare(url, folder):
    """Gives the station a past, and the hooks the files that they send."""
    sound = wav(16_000, 1, 1600)
    for path, body in [
        ("/debug/say?wait=true", '{"text": "Hello."}'),
        ("/api/perception/memories?bot=spare", '{"text": "My bicycle is red."}'),
        ("/api/perception/debug/audio", sound),
        ("/api/perception/takes/save", '{"name": "take"}'),
    ]:
        requests.post(url + path, body).raise_for_status()
    bundle = requests.get(f"{url}/api/observability/incident?format=bundle").content
    (folder / "sample.bundle").write_bytes(bundle)
    (folder / "sample.wav").write_bytes(sound)


def test_every_route_keeps_to_the_document(start, engines, tmp_path):
    url = start(LLM_URL=engines, LLM_MODEL="any", STT_URL=engines, TTS_URL=engines, **HURRIED)
    prepare(url, tmp_path)
    entries = requests.get(f"{url}/api/config").json()["entries"]
    texts = [entry["key"] for entry in entries if not isinstance(entry["default"], (int, float))]
    assert "LLM_URL" in texts
    env = os.environ | {
        "SCHEMATHESIS_HOOKS": str(Path(__file__).with_name("openapi_hooks.py")),
        "TEXT_SETTINGS": " ".join(texts),
        "MODEL_URL": engines,
    }
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{url}/api/openapi.json"]
    command += ["--checks=all", "--request-timeout=120", "--generation-database=none"]
    command += [f"--max-examples={os.environ.get('OPENAPI_EXAMPLES', 10)}"]
    command += [f"--seed={os.environ.get('OPENAPI_SEED', 1)}"]
    command += [f"--exclude-path={path}" for path in LEFT_OUT]
    assert subprocess.run(command, env=env, cwd=tmp_path).returncode == 0
