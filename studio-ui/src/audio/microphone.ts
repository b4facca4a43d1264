import { signal } from "@preact/signals";
import { messageOf } from "../api/client";
import { getAudioPath, openSocket } from "../api/socket";
import { captureNode } from "./capture";
import { openMicrophone, release } from "./devices";
import { rms, toPcm } from "./pcm";

/** This browser's microphone, sent to one bot. */
export class Microphone {
  readonly state = signal<"off" | "starting" | "on">("off");
  readonly level = signal(0);
  readonly problem = signal("");
  private running?: AbortController;

  constructor(private readonly bot: string) {}

  async start(): Promise<void> {
    this.stop();
    this.running = new AbortController();
    const stopped = this.running.signal;
    const fail = (problem: string): void => {
      if (!stopped.aborted) this.stop(problem);
    };
    const onStop = (undo: () => void): void => {
      stopped.addEventListener("abort", undo);
      if (stopped.aborted) undo();
      stopped.throwIfAborted();
    };
    this.state.value = "starting";
    try {
      const stream = await openMicrophone();
      onStop(() => release(stream));
      stream.getTracks()[0]?.addEventListener("ended", () => fail("the microphone was unplugged"));
      const context = new AudioContext();
      onStop(() => void context.close());

      const socket = openSocket(getAudioPath(this.bot, "studio"));
      onStop(() => socket.close());
      socket.onopen = () => {
        this.state.value = "on";
      };
      socket.onclose = ({ reason }) => fail(reason || "the station closed the microphone's link");
      const capture = await captureNode(context, (frame) => {
        if (socket.readyState !== WebSocket.OPEN) return;
        this.level.value = Math.max(rms(frame), this.level.value * 0.75);
        socket.send(toPcm(frame));
      });
      context.createMediaStreamSource(stream).connect(capture);
    } catch (error) {
      fail(messageOf(error));
    }
  }

  stop(problem = ""): void {
    this.running?.abort();
    this.state.value = "off";
    this.level.value = 0;
    this.problem.value = problem;
  }
}
