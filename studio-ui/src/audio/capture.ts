import workletUrl from "./capture.worklet?worker&url";

/** Below half of the station's rate, so that resampling folds little back into speech. */
const CUTOFF_HZ = 7000;

/** A node that hands over whatever is connected to it, in frames at the station's rate. */
export async function captureNode(
  context: AudioContext,
  onFrame: (frame: Float32Array) => void,
): Promise<AudioNode> {
  await context.audioWorklet.addModule(workletUrl);
  const lowPass = (): AudioNode => new BiquadFilterNode(context, { frequency: CUTOFF_HZ, Q: -3 });
  const worklet = new AudioWorkletNode(context, "capture", { numberOfOutputs: 0 });
  worklet.port.onmessage = ({ data }: MessageEvent<Float32Array>) => onFrame(data);
  const input = lowPass();
  input.connect(lowPass()).connect(worklet);
  return input;
}
