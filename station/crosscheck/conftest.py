"""These tests meet Station with clients that it did not write. Build the binary first."""

import os
import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

# No window closes and no watchdog bites, however slow the machine.
PATIENT = dict.fromkeys(["CONV_LISTEN_MS", "CONV_FOLLOWUP_MS", "CONV_THINK_TIMEOUT_MS"], "600000")


@pytest.fixture(scope="session")
def binary() -> Path:
    return Path(__file__).parents[2] / "target/debug/station"


@pytest.fixture
def started() -> Iterator[list[subprocess.Popen[str]]]:
    """The stations that `start` has started."""
    processes: list[subprocess.Popen[str]] = []
    yield processes
    for process in processes:
        process.terminate()
        process.wait()


@pytest.fixture
def start(binary: Path, tmp_path: Path, started: list[subprocess.Popen[str]]) -> Callable[..., str]:
    """Starts a station with these settings and its data in `tmp_path`, and returns its URL."""

    def start(**settings: str) -> str:
        command = [binary, "--port", "0", "--data-dir", tmp_path]
        env = os.environ | PATIENT | {"LLM_URL": "", "LLM_MODEL": "none"} | settings
        started.append(subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True))
        return re.search(r"http://[\d.:]+", started[-1].stdout.readline())[0]

    return start
