import type { Lane } from "../api/types";
import type { Tone } from "../ui/theme";

export const RULER_HEIGHT = 24;
const ROW_HEIGHT = 24;
export const MARK_HEIGHT = 20;
const LANE_PADDING = 3;

const LOOKS = {
  microphone: { title: "Microphone", tone: "heard", rows: 1 },
  verdict: { title: "Verdicts", tone: "good", rows: 1 },
  mode: { title: "Mode", tone: "heard", rows: 2 },
  model: { title: "Model", tone: "model", rows: 2 },
  tool: { title: "Tools", tone: "tool", rows: 1 },
  voice: { title: "Voice", tone: "voice", rows: 2 },
  face: { title: "Face", tone: "face", rows: 1 },
  body: { title: "Body", tone: "tool", rows: 1 },
  memory: { title: "Memory", tone: "model", rows: 1 },
  system: { title: "System", tone: "muted", rows: 1 },
} satisfies Record<Lane, { title: string; tone: Tone; rows: number }>;

export interface LaneBox {
  id: Lane;
  title: string;
  tone: Tone;
  rows: number;
  top: number;
  height: number;
}

/** The lanes from top to bottom, in pixels from the top of the ruler. */
export const LANES: LaneBox[] = [];
let bottom = RULER_HEIGHT;
for (const [id, look] of Object.entries(LOOKS)) {
  const height = look.rows * ROW_HEIGHT + 2 * LANE_PADDING;
  LANES.push({ id: id as Lane, ...look, top: bottom, height });
  bottom += height;
}
/** Under the lanes of events. It is a curve, and has no marks. */
export const EXPERIENCE = { top: bottom, height: 44 };
export const HEIGHT = bottom + EXPERIENCE.height;

export function laneTone(lane: Lane): Tone {
  return LOOKS[lane].tone;
}

/** The top of the marks in one of a lane's rows. */
export function markTop(lane: Lane, row: number): number {
  const top = LANES.find(({ id }) => id === lane)?.top ?? 0;
  return top + LANE_PADDING + row * ROW_HEIGHT + (ROW_HEIGHT - MARK_HEIGHT) / 2;
}
