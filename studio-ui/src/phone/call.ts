import { signal } from "@preact/signals";
import { messageOf } from "../api/client";
import type { Line } from "./line";
import { rtcLine } from "./rtcLine";
import { socketLine } from "./socketLine";

const RETRY_MS = 1500;

/** The microphone and the speaker. It tries WebRTC, then a WebSocket, and calls again after a drop. */
export class Call {
  readonly connected = signal(false);
  readonly problem = signal("");
  private line?: Line;
  private retry?: number;
  private microphone?: MediaStream;

  constructor(
    private readonly bot: string,
    private readonly onReplaced: () => void,
  ) {}

  /** How loud the voice is now. */
  readonly level = (): number => this.line?.level() ?? 0;

  async useMicrophone(stream: MediaStream | undefined): Promise<void> {
    this.microphone = stream;
    await this.line?.useMicrophone(stream);
  }

  dial(open = "RTCPeerConnection" in window ? rtcLine : socketLine): void {
    this.hangUp();
    const onLost = (problem: string): void => {
      if (line !== this.line) return;
      if (open === rtcLine && !this.connected.value) {
        this.dial(socketLine);
      } else {
        this.hangUp();
        this.problem.value = problem;
        this.retry = window.setTimeout(() => this.dial(), RETRY_MS);
      }
    };
    const line = open(this.bot, {
      onOpen: () => {
        this.connected.value = true;
        this.problem.value = "";
      },
      onLost,
      onReplaced: () => line === this.line && this.onReplaced(),
    });
    this.line = line;
    line.useMicrophone(this.microphone).catch((error: unknown) => onLost(messageOf(error)));
  }

  hangUp(): void {
    clearTimeout(this.retry);
    this.line?.close();
    this.line = undefined;
    this.connected.value = false;
  }
}
