import { fromPcm, RATE, rms } from "./pcm";

/** Slack for late frames. Less gives gaps, and more delays the silence after an interruption. */
const LEAD_SECONDS = 0.06;

/** Plays what a `/ws/audio` socket sends. */
export class Player {
  readonly context = new AudioContext({ sampleRate: RATE });
  muted = false;
  private readonly playing = new Set<AudioBufferSourceNode>();
  private queuedUntil = 0;
  private latest = { level: 0, until: 0 };

  /** How loud the voice is now, heard or not. */
  readonly level = (): number => (performance.now() < this.latest.until ? this.latest.level : 0);

  readonly receive = ({ data }: MessageEvent<ArrayBuffer | string>): void => {
    if (typeof data !== "string") this.play(fromPcm(data));
    else if (JSON.parse(data).type === "clear") this.clear();
  };

  clear(): void {
    for (const source of this.playing) source.stop();
    this.queuedUntil = 0;
  }

  private play(samples: Float32Array<ArrayBuffer>): void {
    const seconds = samples.length / RATE;
    this.latest = {
      level: rms(samples),
      until: performance.now() + 1000 * (seconds + LEAD_SECONDS),
    };
    if (this.muted || this.context.state !== "running" || samples.length === 0) return;
    const buffer = new AudioBuffer({ length: samples.length, sampleRate: RATE });
    buffer.copyToChannel(samples, 0);
    const source = new AudioBufferSourceNode(this.context, { buffer });
    source.connect(this.context.destination);
    source.onended = () => this.playing.delete(source);
    const now = this.context.currentTime;
    if (this.queuedUntil < now) this.queuedUntil = now + LEAD_SECONDS;
    source.start(this.queuedUntil);
    this.queuedUntil += seconds;
    this.playing.add(source);
  }
}
