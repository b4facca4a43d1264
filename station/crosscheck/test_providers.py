"""The official clients accept the mocks that Station is tested with, and ask as Station does."""

import io
import json
import math
import struct
import threading
import wave
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import anthropic
import openai
import pytest
import requests
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from pydantic import TypeAdapter

DIALECTS = Path(__file__).parents[1] / "engines/src/remote/dialects"
HI = [{"role": "user", "content": "Hi."}]


def wav_of(samples, rate: int) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setparams((1, 2, rate, 0, "NONE", ""))
        wav.writeframes(b"".join(struct.pack("<h", int(sample * 32767)) for sample in samples))
    return file.getvalue()


def tone() -> bytes:
    return wav_of((math.sin(at / 9) / 3 for at in range(2400)), 24_000)


def vowel() -> bytes:
    """Enough like a voice to be transcribed."""
    peaks = lambda hz: sum(1 / (1 + ((hz - peak) / 120) ** 2) for peak in [700, 1200, 2600])
    gains = {n: 0.06 * (peaks(130 * n) + 0.5 / n) for n in range(1, 28)}
    phases = (math.tau * (130 * at / 16_000 + 0.8 * math.sin(at / 842)) for at in range(16_000))
    voiced = [sum(gain * math.sin(n * phase) for n, gain in gains.items()) for phase in phases]
    return wav_of([0] * 4000 + voiced + [0] * 4000, 16_000)


def chunk(delta: dict) -> bytes:
    choice = {"index": 0, "delta": delta, "finish_reason": "stop"}
    return f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n".encode()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.seen.append((self.path, self.headers, body))
        if self.path.endswith("/transcriptions"):
            kind, answer = "application/json", json.dumps({"text": "Wie spät ist es?"}).encode()
        elif self.path.endswith("/speech"):
            kind, answer = "audio/wav", tone()
        else:
            kind, answer = "text/event-stream", self.server.chat(json.loads(body))
        self.send_response(200)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass


class Provider(ThreadingHTTPServer):
    """Plays the queued streams. With none, it calls the tool that the user names, or echoes."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"http://127.0.0.1:{self.server_port}"
        self.url, self.seen, self.queued = f"{self.host}/v1", [], []

    def chat(self, request: dict) -> bytes:
        if self.queued:
            return (DIALECTS / f"{self.queued.pop(0)}.sse").read_bytes()
        last = request["messages"][-1]
        if last["role"] == "user" and last["content"].startswith("Call "):
            _, name, arguments = last["content"].split("\n")[0].split(" ", 2)
            call = {"index": 0, "id": "a", "function": {"name": name, "arguments": arguments}}
            return chunk({"tool_calls": [call]})
        return chunk({"content": "Gut."})

    def last(self, route: str) -> tuple:
        return next(request for request in reversed(self.seen) if request[0].endswith(route))


@pytest.fixture
def provider():
    with Provider() as server:
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def say(url: str, text: str, bot: str = "orbit") -> dict:
    return requests.post(f"{url}/debug/say?wait=true", json={"text": text, "bot": bot}).json()["turn"]


def form(request: tuple) -> dict:
    _, headers, body = request
    parts = message_from_bytes(f"content-type: {headers['content-type']}\n\n".encode() + body)
    name = lambda part: part.get_param("name", header="content-disposition")
    return {name(part): part.get_payload(decode=True) for part in parts.get_payload()}


def conform(kind, body: bytes) -> None:
    """Validates all of a request, though the clients' types check their lists only when read."""
    adapter, asked = TypeAdapter(kind), json.loads(body)

    def read(value):
        if isinstance(value, dict):
            return {key: read(inner) for key, inner in value.items()}
        is_list = isinstance(value, list) or hasattr(value, "__next__")
        return [read(inner) for inner in value] if is_list else value

    assert read(adapter.validate_python(asked)) == asked


@pytest.mark.parametrize(
    "dialect, text, calls",
    [
        ("openai", "Sure, Zoë 👋", ["look", "time"]),
        ("llama_cpp", "Hi.", []),
        ("ollama", "", ["look", "time", "nod"]),
        ("vllm", "", ["look", "look"]),
        ("gemini", "", ["look", "time"]),
    ],
)
def test_openai_reads_the_streams(provider, dialect, text, calls):
    provider.queued = [dialect]
    client = openai.OpenAI(base_url=provider.url, api_key="k")
    chunks = client.chat.completions.create(model="m", messages=HI, stream=True)
    deltas = [choice.delta for chunk in chunks for choice in chunk.choices]
    assert "".join(delta.content or "" for delta in deltas) == text
    names = [call.function.name for delta in deltas for call in delta.tool_calls or []]
    assert [name for name in names if name] == calls


def test_anthropic_reads_the_streams(provider):
    provider.queued = ["anthropic", "anthropic_max_tokens", "anthropic_overloaded"]
    client = anthropic.Anthropic(base_url=provider.host, api_key="k")

    def ask():
        with client.messages.stream(model="m", max_tokens=9, messages=HI) as stream:
            return stream.get_final_message()

    thinking, text, look, time = ask().content
    assert (thinking.thinking, thinking.signature, text.text) == ("Hmm.", "s1", "Sure, Zoë 👋")
    assert (look.input, time.input) == ({"yaw": 20}, {})
    assert ask().stop_reason == "max_tokens"
    with pytest.raises(anthropic.APIStatusError, match="Overloaded"):
        ask()


def test_a_tool_loop_has_the_shape_that_each_client_declares(provider, start):
    url = start(LLM_URL=f"{provider.url}/messages", LLM_MODEL="m", LLM_API_KEY="k", TTS_URL=provider.url)
    provider.queued = ["anthropic", "anthropic_max_tokens", "anthropic"]
    assert say(url, "Look.")["reply"] == "Sure, Zoë"
    path, headers, body = provider.last("/messages")
    assert b"tool_result" in body
    conform(MessageCreateParamsStreaming, body)
    client = anthropic.Anthropic(base_url=provider.host, api_key="k")
    list(client.messages.create(**json.loads(body)))
    their_path, theirs, _ = provider.last("/messages")
    assert path == their_path
    assert all(headers[name] == theirs[name] for name in ["authorization", "anthropic-version"])

    requests.patch(f"{url}/api/config", json={"LLM_URL": provider.url}).raise_for_status()
    assert say(url, "Call get_time {}")["reply"] == "Gut."
    conform(CompletionCreateParamsStreaming, provider.last("/completions")[2])


def test_german_is_heard_and_answered_with_the_requests_that_openai_makes(provider, start):
    engines = {}
    for kind in ["LLM", "STT", "TTS"]:
        engines |= {f"{kind}_URL": provider.url, f"{kind}_MODEL": "m", f"{kind}_API_KEY": kind}
    url = start(**engines, STT_LANGUAGE="de", TTS_VOICE="nova")
    heard = requests.post(f"{url}/api/perception/debug/audio?tap=true&wait=true", data=vowel()).json()
    [utterance] = heard["utterances"]
    assert (utterance["text"], utterance["turn"]["heard"]) == ("Wie spät ist es?", "Gut.")
    hearing, speaking = provider.last("/transcriptions"), provider.last("/speech")

    audio = openai.OpenAI(base_url=provider.url, api_key="STT").audio
    file = ("speech.wav", form(hearing)["file"], "audio/wav")
    transcript = audio.transcriptions.create(model="m", file=file, language="de", response_format="json")
    theirs = provider.last("/transcriptions")
    assert transcript.text == "Wie spät ist es?"
    assert (hearing[0], form(hearing)) == (theirs[0], form(theirs))
    assert hearing[1]["authorization"] == theirs[1]["authorization"]

    speech = audio.speech.create(model="m", voice="nova", input="Gut.", response_format="wav")
    theirs = provider.last("/speech")
    assert speech.content == tone()
    assert (speaking[0], json.loads(speaking[2])) == (theirs[0], json.loads(theirs[2]))
    assert speaking[1]["authorization"] == "Bearer TTS"
