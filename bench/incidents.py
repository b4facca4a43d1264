"""Times replay and export, and fails if a replay differs.

    python3 bench/incidents.py target/release/station RECORDING... [--minutes 10]

It plays the recordings to a station in real time, at random, among injections, tool calls, changes
of settings and a restart. It then replays that, pads the journal to a million events, and exports.
"""

import argparse
import contextlib
import json
import os
import random
import re
import sqlite3
import statistics
import subprocess
import tempfile
import time
import urllib.request
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

REQUESTS = ["what is 12 times 7", "set a timer for 10 seconds", "what time is it", "nod"]
STORY = "The keeper climbed the stairs every evening, lit the lamp, and watched the boats come home."
EXPORT = "/api/observability/incident"


@contextlib.contextmanager
def station(binary: str, data: Path) -> Iterator[str]:
    command = [binary, "--port", "0", "--data-dir", str(data)]
    env = os.environ | {"LLM_MODEL": "none"}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.findall(r"http://[\d.:]+", next(process.stdout or iter([""])))[0]
        finally:
            process.terminate()


def call(url: str, body: bytes | dict[str, object] | None = None, method: str | None = None) -> bytes:
    data = json.dumps(body).encode() if isinstance(body, dict) else body
    with urllib.request.urlopen(urllib.request.Request(url, data, method=method), timeout=120) as reply:
        return reply.read()


def converse(url: str, recordings: list[Path], seconds: float) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        action = random.randrange(10)
        if action < 2:
            call(f"{url}/debug/say", {"text": random.choice(REQUESTS)})
        elif action == 2:
            call(f"{url}/debug/event", {"event": "tap"})
        elif action == 3:
            call(f"{url}/api/config", {"STT_HOLD_MS": random.randrange(300, 700)}, "PATCH")
        else:
            if action < 7:
                call(f"{url}/api/brain/orbit/speak", {"text": STORY})
                time.sleep(2)
            audio = random.choice(recordings).read_bytes()
            call(f"{url}/api/perception/debug/audio?realtime=true", audio)
        time.sleep(random.uniform(0, 3))


def pad(database: Path) -> None:
    """Doubles the events into the past, until there are a million."""
    with contextlib.closing(sqlite3.connect(database)) as db, db:
        while (found := db.execute("SELECT count(*), max(at) - min(at) FROM events").fetchone())[0] < 10**6:
            db.execute(
                "INSERT INTO events SELECT NULL, 0, step, at - ?, bot, lane, type, body FROM events",
                [found[1] + 3_600_000],
            )


def median_ms(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return 1000 * (time.perf_counter() - start)

    return statistics.median(once() for _ in range(9))


def measure(binary: str, recordings: list[Path], minutes: float, data: Path) -> None:
    bundle, start = data / "run.bundle", int(time.time() * 1000)

    def replay() -> None:
        subprocess.run([binary, "replay", bundle], check=True, stdout=subprocess.DEVNULL)

    for _ in range(2):
        with station(binary, data) as url:
            converse(url, recordings, minutes * 30)
    end = int(time.time() * 1000)
    with station(binary, data) as url:
        events = json.loads(call(f"{url}{EXPORT}?from={start}&to={end}"))["events"]
        print("events:", dict(Counter(event["type"] for event in events)))
        for since in [*random.sample(range(start, end), 20), start]:
            bundle.write_bytes(call(f"{url}{EXPORT}?format=bundle&from={since}&to={end}"))
            replay()
    taken = median_ms(replay)
    print(f"replay: identical from 21 times; {taken:.0f} ms, {(end - start) / taken:.0f} times real time")

    pad(data / "station.db")
    with station(binary, data) as url:
        for name in ["json", "md", "bundle", "mcap"]:
            address = f"{url}{EXPORT}?format={name}&to={end}"
            taken = median_ms(lambda address=address: call(address))
            print(f"export as {name}: {taken:.0f} ms, {len(call(address)) // 1000} kB")
        print(f"health report: {median_ms(lambda: call(f'{url}/api/observability/health')):.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("recordings", type=Path, nargs="+")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--data-dir", type=Path, help="keep the journal here")
    args = parser.parse_args()
    random.seed(1)
    with tempfile.TemporaryDirectory() as temporary:
        measure(args.binary, args.recordings, args.minutes, args.data_dir or Path(temporary))
