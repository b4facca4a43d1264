import { signal } from "@preact/signals";
import { getAudioPath, keepOpen, openSocket } from "../api/socket";
import { Player } from "./player";

/** Listens in on one bot's voice. */
export class Speaker {
  readonly muted = signal(false);
  /** Browsers keep a page silent until it has been clicked or typed in. */
  readonly blocked = signal(false);
  private readonly player = new Player();
  private readonly closed = new AbortController();
  private attachment?: Promise<void>;
  readonly level = this.player.level;

  constructor(private readonly bot: string) {
    const { signal } = this.closed;
    const { context, receive } = this.player;
    const disconnect = keepOpen(
      () => getAudioPath(bot, "listen"),
      (socket) => {
        socket.onmessage = receive;
      },
    );
    signal.addEventListener("abort", disconnect);
    for (const gesture of ["click", "keydown"]) {
      addEventListener(gesture, () => void context.resume(), { signal });
    }
    const check = (): void => {
      this.blocked.value = context.state === "suspended";
    };
    context.onstatechange = check;
    check();
    this.setMuted(localStorage.getItem("muted") === "true");
  }

  /**
   * Makes this page the speaker of an offline bot, until a device or a microphone takes over.
   * Resolves once the station has accepted or refused. The listening socket still plays the voice.
   */
  attachAsSpeaker(): Promise<void> {
    this.attachment ??= new Promise((resolve) => {
      const socket = openSocket(getAudioPath(this.bot, "speaker"));
      this.closed.signal.addEventListener("abort", () => socket.close());
      socket.onopen = () => resolve();
      socket.onclose = () => {
        this.attachment = undefined;
        resolve();
      };
    });
    return this.attachment;
  }

  setMuted(muted: boolean): void {
    this.muted.value = this.player.muted = muted;
    localStorage.setItem("muted", String(muted));
    if (muted) this.player.clear();
  }

  close(): void {
    this.closed.abort();
    void this.player.context.close();
  }
}
