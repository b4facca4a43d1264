#!/usr/bin/env python3
"""Makes this machine's microphone and speaker a bot's. It needs alsa-utils and websockets 14+.

STATION_TOKEN=... python3 pi.py ws://STATION:8099/ws/audio/orbit
"""

import asyncio
import json
import os
import sys
from subprocess import PIPE

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed

# 16 kHz mono in periods of 20 ms. The station paces the voice and lowers it when someone speaks,
# so with a buffer this short there is nothing to drop when it says "clear".
FORMAT = "-q -t raw -f S16_LE -r 16000 -c 1 --period-time 20000 --buffer-time 100000".split()
FRAME_BYTES = 640


async def send_microphone(socket: ClientConnection, microphone: asyncio.StreamReader) -> None:
    while audio := await microphone.read(FRAME_BYTES):
        await socket.send(audio)
    raise OSError("arecord has stopped: is there a microphone?")


async def play_voice(socket: ClientConnection, speaker: asyncio.StreamWriter) -> None:
    while True:
        message = await socket.recv()
        if isinstance(message, bytes):
            speaker.write(message)
            await speaker.drain()
        elif json.loads(message)["type"] == "replaced":
            raise OSError("another device has taken over this bot")


async def main(url: str) -> None:
    headers = {"Authorization": f"Bearer {os.environ.get('STATION_TOKEN', 'none')}"}
    async for socket in connect(url, additional_headers=headers):
        arecord = await asyncio.create_subprocess_exec("arecord", *FORMAT, stdout=PIPE)
        aplay = await asyncio.create_subprocess_exec("aplay", *FORMAT, stdin=PIPE)
        print("Connected.", flush=True)
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(send_microphone(socket, arecord.stdout))
                tasks.create_task(play_voice(socket, aplay.stdin))
        except* ConnectionClosed:
            print("Lost the station. Trying again.", flush=True)
        finally:
            for process in (arecord, aplay):
                if process.returncode is None:
                    process.kill()
                await process.wait()


if __name__ == "__main__":
    try:
        asyncio.run(main(sys.argv[1] if len(sys.argv) > 1 else "ws://127.0.0.1:8099/ws/audio/orbit"))
    except* OSError as errors:
        print(errors.exceptions[0], file=sys.stderr)
        raise SystemExit(1) from None
