import { RATE, Resampler } from "./pcm";

// The globals of an audio worklet, which the DOM's types leave out.
declare const sampleRate: number;
declare const AudioWorkletProcessor: new () => { port: MessagePort };
declare function registerProcessor(name: string, processor: new () => object): void;

const FRAME_SAMPLES = RATE / 50;

/** Posts its input as 20 ms frames at the station's rate. */
class Capture extends AudioWorkletProcessor {
  private readonly resampler = new Resampler(sampleRate);
  private readonly pending: number[] = [];

  process(inputs: Float32Array[][]): boolean {
    const block = inputs[0]?.[0];
    if (block) this.pending.push(...this.resampler.push(block));
    if (this.pending.length >= FRAME_SAMPLES) {
      this.port.postMessage(Float32Array.from(this.pending.splice(0, FRAME_SAMPLES)));
    }
    return true;
  }
}

registerProcessor("capture", Capture);
