import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect } from "vitest";
import { WebSocket } from "ws";
import { RATE } from "../../src/audio/pcm";
import type { Station } from "./station";

/** Records the station's own voice saying `text`, with silence around it. Returns the WAV's path. */
export async function recordSpeech(station: Station, text: string): Promise<string> {
  await station.configure("narrator");
  const socket = new WebSocket(
    `${station.url.replace("http", "ws")}/ws/audio/narrator?role=listen`,
  );
  const frames: Buffer[] = [];
  socket.on("message", (data: Buffer, binary) => binary && frames.push(data));
  await once(socket, "message");
  await station.inject("narrator", "speak", { text });
  socket.close();
  await once(socket, "close");
  expect(frames).not.toHaveLength(0);

  const silence = Buffer.alloc(2 * RATE * 2);
  const path = join(station.folder, "speech.wav");
  await writeFile(path, wav(Buffer.concat([silence, ...frames, silence])));
  return path;
}

export async function writeSilence(station: Station): Promise<string> {
  const path = join(station.folder, "silence.wav");
  await writeFile(path, wav(Buffer.alloc(RATE * 2)));
  return path;
}

/** Returns a reader of the loudest sample that the page has since played from a socket. */
export async function watchPlayback(page: Page): Promise<() => Promise<number>> {
  const played = await page.evaluateHandle(() => {
    const played = { peak: 0 };
    const { start } = AudioBufferSourceNode.prototype;
    AudioBufferSourceNode.prototype.start = function (when) {
      played.peak = Math.max(played.peak, ...(this.buffer?.getChannelData(0) ?? []));
      start.call(this, when);
    };
    return played;
  });
  return () => played.evaluate(({ peak }) => peak);
}

function wav(pcm: Buffer): Buffer {
  const header = Buffer.alloc(44);
  header.write("RIFF....WAVEfmt ");
  header.writeUInt32LE(36 + pcm.length, 4);
  header.writeUInt32LE(16, 16); // the format's length
  header.writeUInt16LE(1, 20); // integer samples
  header.writeUInt16LE(1, 22); // channels
  header.writeUInt32LE(RATE, 24);
  header.writeUInt32LE(RATE * 2, 28); // bytes a second
  header.writeUInt16LE(2, 32); // bytes a sample
  header.writeUInt16LE(16, 34); // bits a sample
  header.write("data", 36);
  header.writeUInt32LE(pcm.length, 40);
  return Buffer.concat([header, pcm]);
}
