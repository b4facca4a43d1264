/** The station's audio is mono at this rate. */
export const RATE = 16_000;

export function fromPcm(bytes: ArrayBuffer): Float32Array<ArrayBuffer> {
  const samples = new Int16Array(bytes, 0, bytes.byteLength >> 1);
  return Float32Array.from(samples, (sample) => sample / 32_768);
}

export function toPcm(samples: Float32Array): Int16Array<ArrayBuffer> {
  return Int16Array.from(samples, (sample) => Math.max(-1, Math.min(1, sample)) * 32_767);
}

export function rms(samples: Float32Array): number {
  const energy = samples.reduce((sum, sample) => sum + sample * sample, 0);
  return Math.sqrt(energy / Math.max(1, samples.length));
}

/** Where a level sits on a meter that spans 80 dB, from 0 to 1. */
export function meterShare(level: number): number {
  return Math.max(0, Math.min(1, 1 + Math.log10(level) / 4));
}

/** Brings a low-passed stream to `RATE` by linear interpolation, whatever its blocks' sizes. */
export class Resampler {
  private previous = 0;
  /** How far past `previous` the next output lies, in input samples. */
  private phase = 0;

  constructor(private readonly inputRate: number) {}

  push(block: Float32Array): number[] {
    const output: number[] = [];
    for (const sample of block) {
      for (; this.phase < 1; this.phase += this.inputRate / RATE) {
        output.push(this.previous + (sample - this.previous) * this.phase);
      }
      this.phase -= 1;
      this.previous = sample;
    }
    return output;
  }
}
