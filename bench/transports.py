"""Times the way in and the way out over /ws/audio, WebRTC and xiaozhi, by the station's own events.

    python3 bench/transports.py SPEECH.wav [http://127.0.0.1:8099]

The station must be on this machine, and the recording 16 kHz mono. Needs aiortc and websockets.
"""

import asyncio
import json
import statistics
import sys
import time
import wave
from collections.abc import AsyncIterator, Callable
from fractions import Fraction
from urllib.request import Request, urlopen

import av
import numpy as np
from aiortc import MediaStreamTrack, RTCConfiguration, RTCPeerConnection, RTCSessionDescription
from websockets.asyncio.client import ClientConnection, connect

URL = sys.argv[2] if len(sys.argv) > 2 else "http://127.0.0.1:8099"
IDS = {"Device-Id": "02:00:00:00:00:02", "Client-Id": "bench"}
RATE, TRIALS = 16_000, 5
Heard = Callable[[], None]


def call(method: str, path: str, body: object = None) -> dict:
    data = None if body is None else json.dumps(body).encode()
    return json.load(urlopen(Request(URL + path, data, IDS, method=method)))


class Microphone:
    """Gives each frame once its last sample would have been recorded."""

    def __init__(self) -> None:
        self.queued, self.spoke_at = np.zeros(0, np.int16), 0.0

    async def frames(self, size: int) -> AsyncIterator[av.AudioFrame]:
        began, sent, silent = time.time(), 0, True
        while True:
            await asyncio.sleep(began + (sent + size) / RATE - time.time())
            sound, self.queued = self.queued[:size], self.queued[size:]
            if silent and len(sound):
                self.spoke_at = began + sent / RATE
            silent = not len(sound)
            frame = av.AudioFrame.from_ndarray(np.pad(sound, (0, size - len(sound)))[None], "s16", "mono")
            frame.sample_rate, frame.pts, frame.time_base = RATE, sent, Fraction(1, RATE)
            sent += size
            yield frame


async def duplex(socket: ClientConnection, packets: AsyncIterator[bytes], heard: Heard) -> None:
    async def listen() -> None:
        async for message in socket:
            if isinstance(message, bytes):
                heard()

    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(listen())
        async for packet in packets:
            await socket.send(packet)


async def raw(microphone: Microphone, heard: Heard) -> None:
    async with connect(f"ws{URL[4:]}/ws/audio/raw") as socket:
        await duplex(socket, (f.to_ndarray().tobytes() async for f in microphone.frames(320)), heard)


async def xiaozhi(microphone: Microphone, heard: Heard) -> None:
    code = call("POST", "/xiaozhi/ota/", {})["activation"]["code"]
    call("POST", "/api/xiaozhi/devices", {"code": code, "bot": "xiaozhi"})
    server = call("POST", "/xiaozhi/ota/", {})["websocket"]
    opus = av.CodecContext.create("libopus", "w")
    opus.sample_rate, opus.layout, opus.format, opus.options = RATE, "mono", "s16", {"frame_duration": "60"}
    async with connect(server["url"], additional_headers=IDS | {"Authorization": server["token"]}) as socket:
        await socket.send('{"type": "hello"}')
        await socket.send('{"type": "listen", "state": "start", "mode": "realtime"}')
        await duplex(socket, (bytes(p) async for f in microphone.frames(960) for p in opus.encode(f)), heard)


async def webrtc(microphone: Microphone, heard: Heard) -> None:
    frames, peer = microphone.frames(320), RTCPeerConnection(RTCConfiguration(iceServers=[]))

    class Track(MediaStreamTrack):
        kind = "audio"

        async def recv(self) -> av.AudioFrame:
            return await anext(frames)

    peer.addTrack(Track())
    await peer.setLocalDescription(await peer.createOffer())
    offer = {"type": "offer", "sdp": peer.localDescription.sdp}
    await peer.setRemoteDescription(RTCSessionDescription(**call("POST", "/api/webrtc/offer?bot=webrtc", offer)))
    try:
        while frame := await peer.getReceivers()[0].track.recv():
            if np.abs(frame.to_ndarray()).max() > 300:
                heard()
    finally:
        await peer.close()


async def measure(transport: Callable[[Microphone, Heard], object], speech: np.ndarray) -> None:
    bot, microphone, heard, ways = transport.__name__, Microphone(), [], []
    call("PATCH", f"/api/config?bot={bot}", {"XIAOZHI_STAY_AWAKE": True, "CONV_FOLLOWUP_MS": 0})
    line = asyncio.create_task(transport(microphone, lambda: heard.append(time.time())))

    def last(label: str) -> dict:
        return call("GET", f"/api/observability/events?bot={bot}&type={label}&newest=true&limit=1")["events"][0]

    for _ in range(TRIALS):
        await asyncio.sleep(1.5)
        microphone.queued = speech
        await asyncio.sleep(len(speech) / RATE + 1)
        way_in = last("vad:onset")["at"] - 1000 * microphone.spoke_at
        await asyncio.to_thread(call, "POST", f"/api/brain/{bot}/session/end", {})
        await asyncio.sleep(0.5)
        heard.clear()
        await asyncio.to_thread(call, "POST", f"/api/brain/{bot}/speak?wait=true", {"text": "All done."})
        ways.append((way_in, 1000 * heard[0] - last("tts:start")["at"]))
    line.cancel()
    call("DELETE", f"/api/bots/{bot}?quick=true")
    way_in, way_out = map(statistics.median, zip(*ways))
    print(f"{bot}: {way_in:.0f} ms from speech to its onset event, {way_out:.0f} ms from playback to sound")


async def main() -> None:
    with wave.open(sys.argv[1]) as file:
        speech = np.frombuffer(file.readframes(file.getnframes()), "<i2")
    await asyncio.gather(*(measure(transport, speech) for transport in [raw, webrtc, xiaozhi]))


asyncio.run(main())
