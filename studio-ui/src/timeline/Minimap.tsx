import { useComputed } from "@preact/signals";
import type { VNode } from "preact";
import { clock, day, MINUTE } from "../ui/format";
import { palette } from "../ui/theme";
import { paintBand } from "./paint";
import { around, Scale, spanOf } from "./scale";
import type { Store } from "./store";
import { useCanvas } from "./useCanvas";

const HEIGHT = 30;

/** Everything that is kept, with the window marked on it. Pressing it moves the window there. */
export function Minimap({ store }: { store: Store }): VNode {
  const { viewport, whole } = store;
  const range = useComputed(() => {
    const to = viewport.now.value;
    return { from: Math.min(whole.value?.first ?? to, to - MINUTE), to };
  });
  const density = useComputed(() => {
    const lanes = Object.values(whole.value?.lanes ?? {});
    const sum = (bucket: number): number =>
      lanes.reduce((total, lane) => total + (lane[bucket] ?? 0), 0);
    return (
      whole.value && { ...whole.value, counts: (lanes[0] ?? []).map((_, bucket) => sum(bucket)) }
    );
  });
  const { ref, width } = useCanvas((width) => {
    const scale = new Scale(range.value, width);
    const [colours, counted, window] = [palette.value, density.value, viewport.window.value];
    return (pen) => {
      const scene = { pen, scale, colours, now: scale.range.to };
      if (counted) paintBand(scene, counted, colours.muted, 6, HEIGHT - 6);
      const left = Math.min(width - 3, Math.max(0, scale.x(window.from)));
      const across = Math.max(3, Math.min(width, scale.x(window.to)) - left);
      pen.fillStyle = pen.strokeStyle = colours.accent;
      pen.globalAlpha = 0.16;
      pen.fillRect(left, 0, across, HEIGHT);
      pen.globalAlpha = 1;
      pen.strokeRect(left + 0.5, 0.5, across - 1, HEIGHT - 1);
    };
  });
  const move = (event: PointerEvent): void => {
    if (event.buttons !== 1) return;
    ref.current?.setPointerCapture(event.pointerId);
    const time = new Scale(range.value, width.value).time(event.offsetX);
    viewport.show(around(time, spanOf(viewport.window.value)));
  };
  const first = whole.value?.first;
  return (
    <div class="minimap" style={{ height: `${HEIGHT}px` }}>
      <span title="The oldest event that is kept">
        {first ? `${day(first)} ${clock(first, MINUTE)}` : "History"}
      </span>
      <canvas ref={ref} onPointerDown={move} onPointerMove={move} />
    </div>
  );
}
