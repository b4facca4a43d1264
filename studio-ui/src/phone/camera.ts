import { signal } from "@preact/signals";
import { openCamera, release } from "../audio/devices";

const FRAME_EVERY_MS = 1000;
const LONGEST_SIDE = 640;

/** A picture at no more than the size that a model or a person needs. */
export function scaledDown(
  picture: CanvasImageSource,
  width: number,
  height: number,
): HTMLCanvasElement {
  const scale = Math.min(1, LONGEST_SIDE / Math.max(width, height));
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = [Math.round(width * scale), Math.round(height * scale)];
  canvas.getContext("2d")?.drawImage(picture, 0, 0, canvas.width, canvas.height);
  return canvas;
}

/** Hands over a frame every second while it is on. */
export class Camera {
  readonly state = signal<"off" | "starting" | "on">("off");
  private stop?: () => void;

  constructor(private readonly onFrame: (jpeg: Blob) => void) {}

  async toggle(): Promise<void> {
    if (this.state.value !== "off") return this.stop?.();
    this.state.value = "starting";
    const stream = await openCamera().finally(() => {
      this.state.value = "off";
    });
    const video = document.createElement("video");
    Object.assign(video, { srcObject: stream, muted: true, playsInline: true });
    const timer = setInterval(() => {
      if (video.videoWidth === 0) return;
      const frame = scaledDown(video, video.videoWidth, video.videoHeight);
      frame.toBlob((jpeg) => jpeg && this.stop && this.onFrame(jpeg), "image/jpeg", 0.75);
    }, FRAME_EVERY_MS);
    this.stop = () => {
      clearInterval(timer);
      release(stream);
      this.stop = undefined;
      this.state.value = "off";
    };
    stream.getTracks()[0]?.addEventListener("ended", this.stop);
    this.state.value = "on";
    await video.play();
  }
}
