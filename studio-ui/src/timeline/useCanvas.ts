import { effect, type ReadonlySignal, useSignal } from "@preact/signals";
import type { RefObject } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { fitCanvas } from "../ui/canvas";

type Painter = (pen: CanvasRenderingContext2D) => void;

/**
 * A canvas that is painted in CSS pixels. `prepare` reads signals and returns the painting to do;
 * however often they change, that happens once per frame.
 */
export function useCanvas(prepare: (width: number) => Painter): {
  ref: RefObject<HTMLCanvasElement | null>;
  width: ReadonlySignal<number>;
} {
  const ref = useRef<HTMLCanvasElement>(null);
  const width = useSignal(0);
  useEffect(() => {
    const pen = ref.current?.getContext("2d");
    if (!pen) return;
    const resizes = new ResizeObserver(() => {
      width.value = pen.canvas.clientWidth;
    });
    resizes.observe(pen.canvas);
    let paint: Painter;
    let frame = 0;
    const stop = effect(() => {
      paint = prepare(width.value);
      frame ||= requestAnimationFrame(() => {
        frame = 0;
        fitCanvas(pen.canvas);
        pen.reset();
        pen.scale(devicePixelRatio, devicePixelRatio);
        paint(pen);
      });
    });
    return () => {
      stop();
      resizes.disconnect();
      cancelAnimationFrame(frame);
    };
  }, []);
  return { ref, width };
}
