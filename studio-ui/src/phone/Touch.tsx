import type { ComponentChildren, VNode } from "preact";
import { useRef } from "preact/hooks";

const LONG_PRESS_MS = 600;

/** A surface that tells a tap from a long press. */
export function Touch(props: {
  onTap: () => void;
  onPalm: () => void;
  children: ComponentChildren;
}): VNode {
  const press = useRef({ timer: 0, long: false });
  const lift = (): void => clearTimeout(press.current.timer);
  const begin = (): void => {
    lift();
    const timer = window.setTimeout(() => {
      press.current.long = true;
      props.onPalm();
    }, LONG_PRESS_MS);
    press.current = { timer, long: false };
  };
  const click = (): void => {
    if (!press.current.long) props.onTap();
    press.current.long = false;
  };
  return (
    <button
      type="button"
      class="touch"
      aria-label="Tap to talk, or hold to interrupt"
      onPointerDown={begin}
      onPointerUp={lift}
      onPointerCancel={lift}
      onPointerLeave={lift}
      onContextMenu={(event) => event.preventDefault()}
      onClick={click}
    >
      {props.children}
    </button>
  );
}
