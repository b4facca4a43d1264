import type { RefObject, VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { fitCanvas } from "../ui/canvas";
import { Animator, type Mood } from "./animator";
import type { Expression } from "./expressions";
import { paintFace } from "./paint";

interface Props extends Mood {
  /** How loud the voice is now (RMS). */
  level: () => number;
  canvasRef?: RefObject<HTMLCanvasElement | null>;
  /** Called when an expression is first painted, which a hidden page never does. */
  onShown?: (expression: Expression) => void;
}

export function Face(props: Props): VNode {
  const own = useRef<HTMLCanvasElement>(null);
  const canvas = props.canvasRef ?? own;
  const latest = useRef(props);
  latest.current = props;

  useEffect(() => {
    const pen = canvas.current?.getContext("2d", { alpha: false });
    if (!pen) return;
    const animator = new Animator(matchMedia("(prefers-reduced-motion)").matches);
    let shown: Expression | undefined;
    let frame = requestAnimationFrame(function draw(now) {
      const { expression, level, onShown } = latest.current;
      fitCanvas(pen.canvas);
      paintFace(pen, animator.step(now, latest.current, level()));
      if (shown !== expression) onShown?.(expression);
      shown = expression;
      frame = requestAnimationFrame(draw);
    });
    return () => cancelAnimationFrame(frame);
  }, [canvas]);

  const label = `The face: ${props.expression}, ${props.mode}`;
  return <canvas ref={canvas} class="face" role="img" aria-label={label} />;
}
