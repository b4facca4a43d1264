"""The xiaozhi-sdk client as a device. Its defaults call outside hosts, so none is left in force."""

import asyncio
import base64
import io
import json
import threading
import wave
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests
import websockets
import xiaozhi_sdk.ota
from xiaozhi_sdk import XiaoZhiWebsocket

MAC = "02:00:00:00:00:01"
PACKET_BYTES = 1920
JPEG = b"\xff\xd8\xff\xe0" + bytes(range(256)) * 40 + b"\xff\xd9"
CALLS = {"Louder.": ("self_set_volume", {"volume": 70}), "What do you see?": ("look", {})}


@pytest.fixture
def model():
    """A chat server that calls the tools in CALLS, and otherwise gives one answer."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            last = str(asked[-1]["messages"][-1]["content"])
            delta = {"content": "The capital of France is Paris."}
            for text, (name, arguments) in CALLS.items():
                if text in last:
                    call = {"name": name, "arguments": json.dumps(arguments)}
                    delta = {"tool_calls": [{"index": 0, "id": name, "function": call}]}
            chunk = json.dumps({"choices": [{"delta": delta, "finish_reason": "stop"}]})
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            self.wfile.write(f"data: {chunk}\n\ndata: [DONE]\n\n".encode())

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}/v1", asked
    server.shutdown()


async def spoken(url, text):
    """Has another bot say the text, and returns its samples."""
    async with websockets.connect(f"ws{url[4:]}/ws/audio/asker", max_queue=None) as socket:
        await socket.recv()
        speak = f"{url}/api/brain/asker/speak?wait=true"
        await asyncio.to_thread(requests.post, speak, json={"text": text})
        async with websockets.connect(f"ws{url[4:]}/ws/audio/asker"):
            audio = b""
            while isinstance(message := await socket.recv(), bytes) or "replaced" not in message:
                audio += message if isinstance(message, bytes) else b""
            return audio


def transcribe(url, pcm):
    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setparams((1, 2, 24_000, 0, "NONE", ""))
        wav.writeframes(pcm)
    return requests.post(f"{url}/transcribe", data=file.getvalue()).json()["text"].lower()


def client(url, on_message):
    rates = {"audio_sample_rate": 16_000, "audio_output_sample_rate": 24_000}
    return XiaoZhiWebsocket(on_message, ota_url=f"{url}/xiaozhi/ota/", **rates)


async def pair(url):
    device = client(url, None)
    assert not await device.init_connection(MAC)
    device.ota_task.cancel()
    assert not await device.ota.check_activate("")
    [waiting] = requests.get(f"{url}/api/xiaozhi/devices").json()["pending"]
    requests.post(f"{url}/api/xiaozhi/devices", json={"code": waiting["code"]}).raise_for_status()
    assert await device.ota.check_activate("")


async def converse(url, asked):
    messages, volumes = asyncio.Queue(), []
    device = client(url, messages.put)

    def set_volume(arguments):
        volumes.append(arguments["volume"])
        return True, False

    async def take_photo(arguments):
        return await device.async_analyze_image(JPEG, arguments["question"])

    def tool(function, argument, kind):
        schema = {"type": "object", "properties": {argument: {"type": kind}}}
        run = {"tool_func": function, "is_async": asyncio.iscoroutinefunction(function)}
        return {"name": function.__name__, "description": "", "inputSchema": schema} | run

    async def reply():
        got = [await messages.get()]
        while got[-1] != {"type": "tts", "state": "stop"}:
            got.append(await messages.get())
        return got

    await device.set_mcp_tool(
        [tool(set_volume, "volume", "integer"), tool(take_photo, "question", "string")]
    )
    question = await spoken(url, "What is the capital of France?") + bytes(8 * PACKET_BYTES)
    await pair(url)
    assert await device.init_connection(MAC)
    while not requests.get(f"{url}/api/xiaozhi/devices").json()["approved"][0]["connected"]:
        await asyncio.sleep(0.05)

    # With the talk button held, no stall of this machine can end the question early.
    device.mode = "manual"
    await device._start_listen()
    for start in range(0, len(question) - PACKET_BYTES, PACKET_BYTES):
        await device.send_audio(question[start : start + PACKET_BYTES])
        await asyncio.sleep(0.06)
    await device.websocket.send(json.dumps({"type": "listen", "state": "stop"}))
    texts = [message["text"].lower() for message in await reply() if "text" in message]
    assert "capital of france" in texts[0] and "paris" in texts[-1]
    voice = b"".join(frame.tobytes() for frame in device.output_audio_queue)
    assert "capital of france is paris" in await asyncio.to_thread(transcribe, url, voice)

    await device.send_text("Louder.")
    await reply()
    assert volumes == [70]

    await device.send_text("What do you see?")
    await reply()
    assert requests.get(f"{url}/api/perception/frame/{MAC}").content == JPEG
    assert base64.b64encode(JPEG).decode() in json.dumps(asked[-1])
    await device.close()


def test_the_client_pairs_asks_aloud_and_serves_a_tool_and_a_photo(start, model, monkeypatch):
    # It would find its own address by connecting a socket to a public one.
    monkeypatch.setattr(xiaozhi_sdk.ota, "get_ip", lambda: "127.0.0.1")
    model_url, asked = model
    asyncio.run(asyncio.wait_for(converse(start(LLM_URL=model_url), asked), 180))
