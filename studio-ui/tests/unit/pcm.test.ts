import { expect, test } from "vitest";
import { fromPcm, meterShare, RATE, Resampler, toPcm } from "../../src/audio/pcm";

const tone = (index: number, rate: number): number => Math.sin((2 * Math.PI * 440 * index) / rate);

test.each([8000, 16_000, 44_100, 48_000])("a tone at %i Hz is resampled block by block", (rate) => {
  const input = Float32Array.from({ length: rate }, (_, index) => tone(index + 1, rate));
  const resampler = new Resampler(rate);
  const output: number[] = [];
  for (let at = 0; at < rate; at += 128)
    output.push(...resampler.push(input.subarray(at, at + 128)));
  expect(Math.abs(output.length - RATE)).toBeLessThanOrEqual(1);
  const errors = output.map((sample, index) => Math.abs(sample - tone(index, RATE)));
  expect(Math.max(...errors)).toBeLessThan(0.02);
});

test("samples beyond full scale clip, and do not wrap", () => {
  const back = fromPcm(toPcm(Float32Array.of(2, -2, 0.5)).buffer);
  expect([...back].map((sample) => sample.toFixed(3))).toEqual(["1.000", "-1.000", "0.500"]);
});

test("the meter runs from silence to full scale", () => {
  expect([0, 0.01, 1].map(meterShare)).toEqual([0, 0.5, 1]);
});
