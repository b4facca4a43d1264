import { clamp } from "../ui/format";
import { RULER_HEIGHT } from "./lanes";
import { Scale } from "./scale";
import type { Store } from "./store";

/** A press that moves less than this is a click. */
const CLICK_PIXELS = 4;
const ZOOM_PER_WHEEL_PIXEL = 0.002;
const PIXELS_PER_WHEEL_LINE = 30;

/**
 * Drag pans, and the wheel or a pinch zooms, until `signal` aborts. A drag along the ruler, or
 * with Shift, selects a range.
 */
export function bindGestures(
  surface: HTMLElement,
  { viewport, range }: Store,
  onClick: (x: number, y: number) => void,
  signal: AbortSignal,
): void {
  /** Where each pressed pointer was last seen. */
  const pointers = new Map<number, number>();
  let dragged = false;
  /** The time where a selection began. */
  let anchor: number | undefined;
  const share = (clientX: number): number => {
    const { left, width } = surface.getBoundingClientRect();
    return (clientX - left) / width;
  };
  const timeAt = (clientX: number): number =>
    new Scale(viewport.window.value, 1).time(clamp(share(clientX), 0, 1));

  const press = (event: PointerEvent): void => {
    if (event.button !== 0) return;
    surface.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event.clientX);
    dragged = pointers.size > 1;
    const selects = !dragged && (event.shiftKey || event.offsetY < RULER_HEIGHT);
    anchor = selects ? timeAt(event.clientX) : undefined;
  };
  const move = ({ pointerId, clientX }: PointerEvent): void => {
    const last = pointers.get(pointerId);
    if (last === undefined || (!dragged && Math.abs(clientX - last) < CLICK_PIXELS)) return;
    dragged = true;
    pointers.set(pointerId, clientX);
    const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
    const apart = (x: number): number => Math.max(20, Math.abs(x - (other ?? 0)));
    if (anchor !== undefined) {
      const time = timeAt(clientX);
      viewport.show(viewport.window.value);
      range.value = { from: Math.min(anchor, time), to: Math.max(anchor, time) };
    } else if (other === undefined) viewport.pan(share(last) - share(clientX));
    else viewport.zoom(apart(last) / apart(clientX), share(other));
  };
  const lift = (event: PointerEvent): void => {
    const clicked = pointers.delete(event.pointerId) && !dragged && event.type === "pointerup";
    if (clicked) onClick(event.offsetX, event.offsetY);
  };
  const wheel = (event: WheelEvent): void => {
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_WHEEL_LINE;
    const [across, down] = [event.deltaX * unit, event.deltaY * unit];
    if (event.shiftKey || Math.abs(across) > Math.abs(down)) {
      viewport.pan((across || down) / surface.clientWidth);
    } else {
      // A trackpad's pinch arrives as small steps of the wheel with Ctrl held.
      const speed = ZOOM_PER_WHEEL_PIXEL * (event.ctrlKey ? 4 : 1);
      viewport.zoom(Math.exp(down * speed), share(event.clientX));
    }
  };

  surface.addEventListener("pointerdown", press, { signal });
  surface.addEventListener("pointermove", move, { signal });
  surface.addEventListener("pointerup", lift, { signal });
  surface.addEventListener("pointercancel", lift, { signal });
  surface.addEventListener("wheel", wheel, { signal, passive: false });
}
