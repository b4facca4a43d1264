import type { Mode } from "../api/types";
import { blend, type Expression, type Shape, shapeOf } from "./expressions";

/** What a face is asked to show. */
export interface Mood {
  expression: Expression;
  mode: Mode;
  /** Muted, quiet or out of touch: the face dims. */
  dimmed: boolean;
}

/** One frame of a face. Everything but `shape` and `seconds` is within -1 to 1. */
export interface Pose {
  shape: Shape;
  blink: number;
  gazeX: number;
  gazeY: number;
  voice: number;
  listening: number;
  thinking: number;
  dim: number;
  seconds: number;
}

const BLINK_MS = 170;
/** The level (RMS) at which the mouth is wide open. */
const LOUD = 0.16;

/** Brings a mood to life: eases between shapes, blinks, glances about and moves the mouth. */
export class Animator {
  private pose: Pose = {
    shape: shapeOf("neutral"),
    blink: 0,
    gazeX: 0,
    gazeY: 0,
    voice: 0,
    listening: 0,
    thinking: 0,
    dim: 0,
    seconds: 0,
  };
  private blinkAt = 0;
  private glance = { x: 0, y: 0, until: 0 };

  /** With `calm`, the face moves only to show something. */
  constructor(private readonly calm: boolean) {}

  step(now: number, { expression, mode, dimmed }: Mood, level: number): Pose {
    const last = this.pose;
    const share = (settleMs: number): number =>
      1 - Math.exp((last.seconds * 1000 - now) / settleMs);
    const ease = (from: number, to: number, settleMs: number): number =>
      from + (to - from) * share(settleMs);
    if (now > this.blinkAt + BLINK_MS) this.blinkAt = now + 1800 + Math.random() * 3500;
    if (now > this.glance.until && !this.calm) {
      const until = now + 900 + Math.random() * 2600;
      this.glance = { x: Math.random() * 2 - 1, y: Math.random() - 0.5, until };
    }
    const roaming = mode === "idle" ? 1 : 0.15;
    const thinking = mode === "thinking";
    const listening = !dimmed && (mode === "listening" || mode === "followup");
    this.pose = {
      shape: blend(last.shape, shapeOf(expression), share(90)),
      blink: Math.sin(Math.PI * Math.max(0, (now - this.blinkAt) / BLINK_MS)),
      gazeX: ease(last.gazeX, thinking ? 0.8 : this.glance.x * roaming, 70),
      gazeY: ease(last.gazeY, thinking ? -0.9 : this.glance.y * roaming, 70),
      voice: ease(last.voice, Math.min(1, level / LOUD), 35),
      listening: ease(last.listening, Number(listening), 120),
      thinking: ease(last.thinking, Number(thinking), 120),
      dim: ease(last.dim, Number(dimmed), 200),
      seconds: now / 1000,
    };
    return this.calm ? { ...this.pose, seconds: 0 } : this.pose;
  }
}
