"""Input past each limit is refused with its reason, by a binary that has little memory to spare.

What takes more than the cap ends the process, and what is slow to refuse times out.
"""

import json
import re
import resource
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import bombs
import pytest
import requests
from bombs import zipped
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")

MIB = 1 << 20
SPARE = 256 * MIB
PATIENCE = 60
LONG = {"text": "a" * 8001}
OPEN = "POST /api/observability/incident/open"
EVENTS = "GET /api/observability/events"


def bundle(incident=b'{"format": 1}', **more):
    return zipped({"incident.json": incident, "segments.json": b"[]"} | more)


BUNDLES = [
    (lambda: bundle(bytes(101 * MIB)), "more than 100 MiB"),
    (lambda: bundle(b'{"format": 1, "a": [' + b"0," * 20 * MIB + b"0]}"), "or values"),
    (lambda: bundle(b'{"format": 1, "a": [' + b'{"":0},' * 2 * MIB + b"0]}"), "or values"),
    (lambda: bundle(**{str(name): b"" for name in range(50_000)}), "more files"),
]

# A body that is a number is only declared, as so many bytes.
REQUESTS = [
    ("POST /debug/say", MIB + 1, 413, "at most 1 MiB"),
    ("POST /debug/say", lambda: iter([b" " * MIB, b"{}"]), 413, "at most 1 MiB"),
    ("POST /debug/say", lambda: b'{"text":' + b"[" * 500_000, 400, "recursion limit"),
    ("POST /debug/say", LONG, 400, "the most is 8000"),
    ("POST /debug/hear", LONG, 400, "the most is 8000"),
    ("POST /api/brain/orbit/speak", LONG, 400, "the most is 8000"),
    ("POST /api/brain/orbit/think", LONG, 400, "the most is 8000"),
    ("POST /api/perception/debug/speech", LONG, 400, "the most is 8000"),
    ("POST /api/perception/debug/speech", {"text": "a", "who": "a" * 65}, 400, "64 characters"),
    ("POST /api/perception/memories", {"text": "a" * 501}, 400, "500"),
    ("POST /api/perception/takes/save", {"name": "a" * 65}, 400, "1 to 64"),
    ("POST /api/perception/takes/save", {"name": "a", "windowMs": 600_001}, 400, "600000"),
    (f"GET /api/brain/{'a' * 65}/quiet", None, 400, "1 to 64"),
    ("POST /api/brain/orbit/quiet", {"on": True, "minutes": 43_201}, 400, "43200"),
    ("POST /api/brain/orbit/debug/face/film", {"count": 101, "everyMs": 1}, 400, "100 pictures"),
    ("POST /api/brain/orbit/debug/face/film", {"count": 3, "everyMs": 30_001}, 400, "60000 ms"),
    ("POST /api/bodylink/play", {"steps": [{"part": "neck", "degrees": 0}] * 201}, 400, "200"),
    (
        "POST /api/bodylink/play",
        {"steps": [{"part": "neck", "degrees": 0, "waitMs": 60_001}]},
        400,
        "60000",
    ),
    ("POST /api/bodylink/trim", {"parts": {"neck": 46}}, 400, "45"),
    ("PATCH /api/config", {"PERSONA": "a" * 16_001}, 400, "16000"),
    ("PATCH /api/config", {"BODY_PROFILE": "/dev/zero"}, 400, "over 4 MiB"),
    ("POST /api/config/test-model", {"LLM_URL": "", "LLM_API_KEY": "é"}, 400, "ASCII"),
    (f"{EVENTS}?limit=10001", None, 400, "10000"),
    (f"{EVENTS}?type={'a,' * 64}a", None, 400, "64 labels"),
    ("GET /api/observability/overview?buckets=10001", None, 400, "10000"),
    ("GET /api/observability/health?days=366", None, 400, "365"),
    ("GET /api/perception/memories?limit=1001", None, 400, "1000"),
    ("POST /transcribe", 100 * MIB + 1, 413, "at most 100 MiB"),
    ("POST /transcribe", lambda: bombs.wav(1000, 1, 1_900_000), 413, "30 minutes"),
    ("POST /transcribe", lambda: bombs.flac(8000, 1, 36_000), 413, "30 minutes"),
    ("POST /transcribe", lambda: bombs.opus(36_000), 413, "30 minutes"),
    ("POST /transcribe", lambda: bombs.mp3(3600), 413, "30 minutes"),
    ("POST /transcribe", lambda: bombs.flac(655_350, 8, 1700), 413, "700 million samples"),
    ("POST /transcribe", lambda: bombs.wav(1, 1, 1000), 400, "use 1000 to 768000 Hz"),
    ("POST /transcribe", lambda: bombs.wav(4_000_000_000, 1, 1000), 400, "use 1000 to 768000 Hz"),
    ("POST /transcribe", lambda: bombs.wav(8000, 65_535, 200_000), 400, "channel count"),
    ("POST /transcribe", bombs.vorbis, 400, "codebooks are too large"),
    ("POST /transcribe", lambda: bombs.mp3(1) + bombs.mp3(100, 0xFF), 400, "damaged"),
    ("POST /transcribe", bombs.mp4, 400, "packets overlap"),
    ("POST /api/perception/debug/audio", lambda: bombs.opus(36_000), 413, "30 minutes"),
    (OPEN, 100 * MIB + 1, 413, "at most 100 MiB"),
    (
        OPEN,
        lambda: bundle(b'{"format": 1, "a":' + b"[" * MIB + b"]" * MIB + b"}"),
        400,
        "recursion",
    ),
    *[(OPEN, make, 413, reason) for make, reason in BUNDLES],
]

HELLO = {"type": "hello", "id": "a", "roles": ["body"]}
JOINT = {"min": 0, "max": 1}
# The messages to send, and part of the error or the reason for closing.
SOCKETS = [
    ("audio/orbit", [bytes(MIB + 2)], "too long"),
    ("audio/orbit", [[bytes(MIB), bytes(2)]], "too long"),
    ("peer", [HELLO, b"\xff\xd8" + bytes(MIB)], "too long"),
    ("peer", [" " * (MIB + 1)], "too long"),
    ("peer", [HELLO | {"id": "a" * 65_536}], "65536 bytes"),
    ("peer", [HELLO | {"id": "a" * 65}], "1 to 64"),
    ("peer", [HELLO | {"tools": [{"name": f"t{n}"} for n in range(65)]}], "64 tools"),
    ("peer", [HELLO | {"joints": {f"j{n}": JOINT for n in range(65)}}], "64 joints"),
    ("peer", [HELLO | {"gestures": {f"g{n}": [] for n in range(65)}}], "64 gestures"),
    ("peer", [HELLO | {"guards": [{"name": "g", "sensors": []}] * 17}], "16 guards"),
    ("peer", [HELLO, {"type": "say"} | LONG], "8000 characters"),
    ("peer", [HELLO, {"type": "telemetry", "values": LONG}], "4096 bytes"),
    ("peer", [HELLO, '{"type": "ack", "result":' + "[" * 500_000], "recursion limit"),
]

# FILE stands for a file with that content.
COMMANDS = [
    ("test FILE", bombs.aliases, "alias|budget|limit"),
    ("test FILE", lambda: "steps: " + "[" * MIB, "recursion|depth|expected"),
    ("test FILE", lambda: "#" * (4 * MIB + 1), "over 4 MiB"),
    ("test FILE", lambda: "steps: [repeat: {times: 100001, steps: [say: a]}]", "100000 steps"),
    ("test FILE", lambda: "steps: [audio: /dev/zero]", "over 100 MiB"),
    ("test FILE", lambda: "steps: [mock: /dev/zero]", "over 4 MiB"),
    ("test /dev/zero", str, "over 4 MiB"),
    (f"check {'H;' * 64}H FILE", str, "64 terms"),
    ("check H FILE", lambda: '{"events": [{"text":' + "[" * MIB, "neither a bundle nor a trace"),
    ("sweep --takes --data-dir . --set STT_HOLD_MS=0..2000:0.000001", str, "200"),
    *[("replay FILE", make, reason) for make, reason in BUNDLES],
]


@pytest.fixture
def url(start, started):
    """A station that may take only so much more memory than it has."""
    url, pid = start(MALLOC_ARENA_MAX="2"), started[0].pid
    size = int(re.search(r"VmData:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) << 10
    resource.prlimit(pid, resource.RLIMIT_DATA, (size + SPARE, size + SPARE))
    yield url
    assert requests.get(f"{url}/healthz", timeout=PATIENCE).ok


def declare(url, route, size):
    """Sends a request's head alone."""
    address = urlsplit(url)
    link = socket.create_connection((address.hostname, address.port), PATIENCE)
    head = [f"{route} HTTP/1.1", f"Host: {address.netloc}", f"Content-Length: {size}"]
    link.sendall("\r\n".join([*head, "Expect: 100-continue", "Connection: close", "", ""]).encode())
    return link


def send(url, route, body):
    if isinstance(body, int):
        with declare(url, route, body) as link:
            answer = link.makefile().read()
        return int(answer.split()[1]), answer
    method, path = route.split()
    content = {"data": body()} if callable(body) else {"json": body}
    answer = requests.request(method, url + path, timeout=PATIENCE, **content)
    return answer.status_code, answer.text


def test_requests(url, subtests):
    for route, body, status, reason in REQUESTS:
        with subtests.test(f"{route[:60]}: {reason}"):
            given, text = send(url, route, body)
            assert given == status and reason in text, text[:500]


def test_uploads_share_one_allowance(url):
    with ExitStack() as links:
        for _ in range(4):
            link = links.enter_context(declare(url, "POST /transcribe", 100 * MIB))
            assert b"100 Continue" in link.recv(100)
        status, text = send(url, OPEN, MIB)
        assert status == 429 and "400 MiB" in text
        assert send(url, "POST /transcribe", lambda: bombs.wav(8000, 1, 800))[0] == 200


def test_a_thousand_bots(url):
    with requests.Session() as session:
        answers = [session.post(f"{url}/api/capture/start?bot=b{n}") for n in range(1000)]
    assert [answer.status_code for answer in answers] == [200] * 999 + [429]


def refusal(link, messages):
    try:
        for message in messages:
            link.send(json.dumps(message) if isinstance(message, dict) else message)
        while '"error"' not in (text := link.recv(PATIENCE)):
            pass
        return text
    except ConnectionClosed as closed:
        return str(closed)


def test_sockets(url, subtests):
    for path, messages, reason in SOCKETS:
        with subtests.test(f"{path}: {reason}"), connect(f"ws{url[4:]}/ws/{path}") as link:
            assert reason in refusal(link, messages)


def test_sixteen_peers(url):
    with ExitStack() as links:
        for count in range(1, 18):
            link = links.enter_context(connect(f"ws{url[4:]}/ws/peer"))
            link.send(json.dumps(HELLO | {"id": str(count), "roles": ["adapter"]}))
            assert ("welcome" if count <= 16 else "16") in link.recv(PATIENCE)


def test_the_console_cannot_pass_a_tool_s_schema(url):
    speed = {"type": "object", "properties": {"speed": {"type": "number", "maximum": 5}}}
    endless = {"type": "object", "$ref": "#"}
    tools = [{"name": "drive", "parameters": speed}, {"name": "loop", "parameters": endless}]
    with connect(f"ws{url[4:]}/ws/peer") as link:
        link.send(json.dumps(HELLO | {"tools": tools}))
        assert "welcome" in link.recv(PATIENCE)
        command = {"name": "drive", "arguments": {"speed": 6}}
        status, text = send(url, "POST /api/bodylink/peer-command", command)
        assert status == 400 and "speed: 6 is greater than the maximum of 5" in text
        assert send(url, "POST /api/bodylink/peer-command", {"name": "loop"})[0] in (400, 504)


@pytest.mark.parametrize("command, make, reason", COMMANDS, ids=[row[2] for row in COMMANDS])
def test_commands(binary, tmp_path, command, make, reason):
    content = make()
    (tmp_path / "FILE").write_bytes(content.encode() if isinstance(content, str) else content)
    done = subprocess.run(
        [binary, *command.split()],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (SPARE, SPARE)),
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert done.returncode == 2 and re.search(reason, done.stderr), done.stderr[:500]
