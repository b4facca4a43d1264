"""What schemathesis needs to know beyond the document. `test_openapi.py` loads it."""

import os
import re
from pathlib import Path
from typing import Any

import requests
import schemathesis
from schemathesis import Case, HookContext, Response
from schemathesis.core.failures import Failure
from schemathesis.openapi.checks import RejectedPositiveData

# The settings that hold text, some of which name a server, a port or a file.
TEXT_SETTINGS = os.environ["TEXT_SETTINGS"].split()
MODEL_URL = os.environ["MODEL_URL"]

# A request that fits the document may still be refused with 400, for these reasons alone.
BEYOND_SCHEMA = [
    # What is inside a string or a file.
    "is not a time",
    "is not a take's name",
    "text is empty|1 to 500 characters",
    "LLM_API_KEY must be plain ASCII",
    "there is no audio|cannot read this file as audio",
    "the file cannot be opened",
    "with an sdp that has Opus audio",
    # How fields relate to each other, or to the clock.
    "must not be after",
    "the speech is in the future",
    "give confTier, or a confidence",
    "give either steps or gesture|either degrees or pulseUs",
    "a film has|there must be 1 to 200 moves",
    # What this bot or take has.
    "no part named|there is no gesture|is not an expression",
    "there is no setting named",
    "a phrase cannot run from",
]


@schemathesis.hook
def before_call(_: HookContext, case: Case, kwargs: dict[str, Any]) -> None:
    confine(case)
    aim(case)
    if starts_playback(case) and case.query and case.query.get("wait") in (True, "true"):
        case.query["wait"] = "false"


def starts_playback(case: Case) -> bool:
    """Its turn lasts until another request ends it."""
    return isinstance(case.body, dict) and case.body.get("event") == "tts-start"


def aim(case: Case) -> None:
    """Swaps some valid values for ones that the station knows, to get past its first refusal."""
    for parameters in [case.path_parameters, case.query]:
        bot = "spare" if case.method == "DELETE" else "orbit"
        swap(parameters, "bot", bot, "[A-Za-z0-9_-]{1,32}")
    if "/takes/" in case.path:
        for fields in [case.query, case.body]:
            swap(fields, "name", "spare" if case.path.endswith(("save", "delete")) else "take")
    swap(case.body, "expression", "happy")
    swap(case.body, "gesture", "nod")
    if isinstance(body := case.body, dict):
        for step in body["steps"] if isinstance(body.get("steps"), list) else []:
            swap(step, "part", "neck")
        if isinstance(parts := body.get("parts"), dict) and len(parts) == 1:
            body["parts"] = {"neck": parts.popitem()[1]}
    elif isinstance(body, bytes) and len(body) % 2:
        case.body = Path("sample.bundle" if "incident" in case.path else "sample.wav").read_bytes()


def swap(fields: Any, key: str, known: str, pattern: str = ".{1,8}") -> None:
    if isinstance(fields, dict) and isinstance(old := fields.get(key), str):
        fields[key] = known if re.fullmatch(pattern, old) else old


def confine(case: Case) -> None:
    """Keeps a generated request from making the station contact anything but the test's model."""
    if not isinstance(body := case.body, dict):
        return
    if case.path == "/api/config/test-model":
        if isinstance(body.get("LLM_URL"), str) and body["LLM_URL"]:
            body["LLM_URL"] = MODEL_URL
        return
    for settings in [body if case.path == "/api/config" else None, body.get("settings")]:
        if isinstance(settings, dict):
            for key in [key for key in settings if key.strip().upper() in TEXT_SETTINGS]:
                settings[key] = None
    if isinstance(sdp := body.get("sdp"), str):
        body["sdp"] = re.sub("(?i)candidate", "x", sdp)


@schemathesis.hook
def after_call(_: HookContext, case: Case, response: Response) -> None:
    """Undoes what would keep later requests waiting."""
    if response.status_code == 200 and case.path.endswith("/tts-hold"):
        requests.post(response.request.url, json={"hold": False})
    elif response.status_code == 200 and starts_playback(case):
        requests.post(response.request.url, json={"event": "tts-end"})


@schemathesis.hook
def filter_failure(_: HookContext, failure: Failure, case: Case, response: Response) -> bool:
    is_refusal = isinstance(failure, RejectedPositiveData)
    return not (is_refusal and re.search("|".join(BEYOND_SCHEMA), response.json()["error"]))
