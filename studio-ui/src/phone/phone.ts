import { effect, signal, untracked } from "@preact/signals";
import { createRef } from "preact";
import { messageOf } from "../api/client";
import { openMicrophone, release } from "../audio/devices";
import { Call } from "./call";
import { Camera, scaledDown } from "./camera";
import { Link } from "./link";

/** This browser as one bot's face, ears, voice and eyes. */
export class Phone {
  readonly canvas = createRef<HTMLCanvasElement>();
  readonly link: Link;
  readonly camera = new Camera((jpeg) => this.link.send(jpeg));
  readonly call: Call;
  /** Whether the user has turned the sound on. */
  readonly started = signal(false);
  readonly hearing = signal(false);
  /** Whether the user has muted the microphone, which can also be off for lack of permission. */
  readonly muted = signal(false);
  /** The text box's content, which is kept until the station has acknowledged it. */
  readonly draft = signal("");
  readonly sending = signal(false);
  /** What went wrong with the microphone, the camera or the typed text. */
  readonly problem = signal("");
  private microphone?: MediaStream;
  private readonly stopFollowing: () => void;

  constructor(readonly bot: string) {
    this.link = new Link(bot, () => this.snapshot());
    this.call = new Call(bot, () => this.stop("another device has taken over the sound"));
    this.link.connect();
    // The call follows the link, which is the first to know of a restart or a takeover.
    this.stopFollowing = effect(() => {
      const [started, state] = [this.started.value, this.link.state.value];
      untracked(() => {
        if (started && state === "connected") this.call.dial();
        else this.call.hangUp();
        if (state === "dismissed" || state === "missing") this.stop();
      });
    });
  }

  /** Call it in answer to a tap. Without a microphone, the voice still plays. */
  async start(): Promise<void> {
    if (this.link.state.value === "dismissed") this.link.connect();
    // A browser offers WebRTC its real addresses only once it may use the microphone.
    await this.setHearing(true);
    this.started.value = true;
  }

  /** Muting lets go of the microphone, so that the system's own indicator goes out. */
  async setMuted(muted: boolean): Promise<void> {
    this.recordMuted(muted);
    await this.setHearing(!muted);
  }

  async sendDraft(): Promise<void> {
    const text = this.draft.value;
    this.sending.value = true;
    await this.attempt(async () => {
      if (!(await this.link.sendText(text))) {
        throw new Error("the link dropped before the station confirmed your text: send it again");
      }
      if (this.draft.value === text) this.draft.value = "";
    });
    this.sending.value = false;
  }

  private recordMuted(muted: boolean): void {
    this.muted.value = muted;
    this.link.reportMuted(muted);
  }

  private async setHearing(on: boolean): Promise<void> {
    await this.attempt(async () => {
      const stream = on ? await openMicrophone() : undefined;
      if (this.microphone) release(this.microphone);
      this.microphone = stream;
      this.hearing.value = on;
      stream?.getTracks()[0]?.addEventListener("ended", () => this.setHearing(false));
      await this.call.useMicrophone(stream);
    });
  }

  toggleCamera(): Promise<void> {
    return this.attempt(() => this.camera.toggle());
  }

  close(): void {
    this.stopFollowing();
    this.link.close();
    this.call.hangUp();
    this.stop();
  }

  private stop(problem = ""): void {
    this.started.value = false;
    this.recordMuted(false);
    void this.setHearing(false);
    if (this.camera.state.value === "on") void this.camera.toggle();
    this.problem.value = problem;
  }

  private async attempt(work: () => Promise<void>): Promise<void> {
    this.problem.value = "";
    await work().catch((error: unknown) => {
      this.problem.value = messageOf(error);
    });
  }

  private snapshot(): string {
    const face = this.canvas.current;
    if (!face) throw new Error("the face is not on the screen");
    return scaledDown(face, face.width, face.height).toDataURL("image/jpeg").replace(/^.*,/, "");
  }
}
