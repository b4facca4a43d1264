import type { Recorded } from "../api/types";
import { clock, DAY, day, sentence } from "../ui/format";
import type { Palette } from "../ui/theme";
import { columnsOf, type Experience } from "./experience";
import { EXPERIENCE, HEIGHT, LANES, laneTone, MARK_HEIGHT, RULER_HEIGHT } from "./lanes";
import type { Mark } from "./marks";
import { extent, flagRoom, isNarrow, type Row, visible } from "./rows";
import type { Scale } from "./scale";
import { filterOf, matcher } from "./search";
import type { Slice } from "./slice";

export interface Scene {
  pen: CanvasRenderingContext2D;
  scale: Scale;
  colours: Palette;
  now: number;
}

/** Counts in equal buckets of time. */
export interface Density {
  from: number;
  bucketMs: number;
  counts: number[];
}

const FONT = "500 11.5px Inter, system-ui, sans-serif";
/** A row with less room than this for each mark becomes a density band. */
const CROWDED_PIXELS = 5;
const BUCKET_PIXELS = 3;
/** Narrower than any glyph, so that cutting a label to `room / this` never cuts what would fit. */
const GLYPH_PIXELS = 3;

export function paintLanes(
  scene: Scene,
  slice: Slice | undefined,
  rows: Row[],
  search: string,
  experience: Experience | string,
): void {
  const { pen, scale, colours, now } = scene;
  pen.font = FONT;
  pen.textBaseline = "middle";
  fill(scene, colours.surface, 1, 0, 0, scale.width, HEIGHT);
  shade(scene, now, Infinity);
  shade(scene, -Infinity, slice?.from ?? Infinity);
  shade(scene, slice?.to ?? Infinity, now);
  paintGrid(scene);
  for (const { id, tone, top, height } of LANES) {
    const counts = slice?.overview?.lanes[id];
    if (slice?.overview && counts)
      paintBand(scene, { ...slice.overview, counts }, colours[tone], top + 4, height - 6);
  }
  const matches = matcher(filterOf(search));
  for (const row of rows) paintRow(scene, row, matches);
  paintExperience(scene, experience);
  fill(scene, colours.accent, 1, Math.round(scale.x(now)), 0, 1.5, HEIGHT);
}

/** Bars by the square root of the count, so that one event shows beside a thousand. */
export function paintBand(
  scene: Scene,
  density: Density,
  colour: string,
  top: number,
  height: number,
): void {
  const { pen, scale } = scene;
  const most = Math.max(...density.counts);
  const width = density.bucketMs / scale.msPerPixel;
  pen.fillStyle = colour;
  pen.globalAlpha = 0.8;
  density.counts.forEach((count, index) => {
    const left = scale.x(density.from) + index * width;
    if (count === 0 || left + width < 0 || left > scale.width) return;
    const bar = Math.max(2, Math.round(Math.sqrt(count / most) * height));
    const pixels = Math.round(left + width) - Math.round(left);
    pen.fillRect(
      Math.round(left),
      top + height - bar,
      Math.max(1, pixels > 3 ? pixels - 1 : pixels),
      bar,
    );
  });
}

/** Greys out time that has not come, or has not been loaded. */
function shade(scene: Scene, from: number, to: number): void {
  const { scale, colours } = scene;
  const [left, right] = [Math.max(0, scale.x(from)), Math.min(scale.width, scale.x(to))];
  if (left < right) fill(scene, colours.sunken, 1, left, 0, right - left, HEIGHT);
}

function paintGrid(scene: Scene): void {
  const { pen, scale, colours } = scene;
  const { step, times } = scale.ticks(96);
  for (const time of times) {
    const x = Math.round(scale.x(time));
    const label = clock(time, step);
    fill(scene, colours.line, 0.7, x, 0, 1, HEIGHT);
    pen.globalAlpha = 1;
    pen.fillStyle = colours.muted;
    pen.fillText(step >= DAY || label === "00:00" ? day(time) : label, x + 6, RULER_HEIGHT / 2 + 1);
  }
  for (const { top } of [...LANES, EXPERIENCE])
    fill(scene, colours.line, 1, 0, top, scale.width, 1);
}

/** What is pleasant rises from the middle of the lane, and what is unpleasant hangs from it. */
function paintExperience(
  { pen, scale, colours, now }: Scene,
  experience: Experience | string,
): void {
  const reach = EXPERIENCE.height / 2 - 2;
  const middle = EXPERIENCE.top + EXPERIENCE.height / 2;
  pen.globalAlpha = 0.7;
  if (typeof experience === "string") {
    pen.fillStyle = colours.muted;
    pen.fillText(sentence(experience), 6, middle);
    return;
  }
  const area = (levels: number[], height: number, colour: string): void => {
    pen.fillStyle = colour;
    pen.beginPath();
    pen.moveTo(0, middle);
    for (const [x, level] of levels.entries()) pen.lineTo(x, middle + level * height);
    pen.lineTo(levels.length, middle);
    pen.fill();
  };
  const [pleasant, unpleasant] = columnsOf(experience, scale, now);
  area(pleasant, -reach, colours.good);
  area(unpleasant, reach, colours.bad);
}

function paintRow(scene: Scene, row: Row, matches: (event: Recorded) => boolean): void {
  const { scale, now } = scene;
  const marks = visible(row, scale);
  const [first] = marks;
  if (first && marks.length * CROWDED_PIXELS > scale.width) {
    const colour = scene.colours[laneTone(first.lane)];
    paintBand(scene, densityOf(marks, scale), colour, row.top, MARK_HEIGHT);
    return;
  }
  marks.forEach((mark, index) => {
    const next = marks[index + 1];
    const found = mark.events.some(matches);
    paintMark(
      scene,
      mark,
      row.top,
      next ? extent(next, scale, now).left : Infinity,
      found ? 1 : 0.22,
    );
  });
}

function densityOf(marks: Mark[], scale: Scale): Density {
  const bucketMs = scale.msPerPixel * BUCKET_PIXELS;
  const from = Math.floor(scale.range.from / bucketMs) * bucketMs;
  const counts = new Array<number>(Math.ceil(scale.width / BUCKET_PIXELS) + 2).fill(0);
  for (const { start } of marks) {
    const bucket = Math.floor((start - from) / bucketMs);
    if (bucket >= 0) counts[bucket] = (counts[bucket] ?? 0) + 1;
  }
  return { from, bucketMs, counts };
}

function paintMark(scene: Scene, mark: Mark, top: number, nextLeft: number, alpha: number): void {
  const { pen, scale, colours, now } = scene;
  const { left, width } = extent(mark, scale, now);
  const solid = width < 8;
  const beside = isNarrow(width) && flagRoom(left + width, nextLeft) > width;
  const colour = colours[mark.tone];
  pen.fillStyle = pen.strokeStyle = colour;
  pen.beginPath();
  pen.roundRect(left + 0.5, top + 0.5, Math.max(2.5, width - 1.5), MARK_HEIGHT - 1, solid ? 2 : 4);
  pen.globalAlpha = alpha * (solid ? (mark.hollow ? 0.45 : 1) : mark.hollow ? 0.04 : 0.22);
  pen.fill();
  if (!solid) {
    pen.globalAlpha = alpha * 0.6;
    pen.setLineDash(mark.hollow ? [3, 3] : []);
    pen.stroke();
  }
  const x = beside ? left + width + 4 : Math.max(0, left) + 6;
  const room = beside ? flagRoom(left + width, nextLeft) : Math.min(left + width, nextLeft) - x - 5;
  if (room < 16) return;
  pen.globalAlpha = alpha;
  pen.fillStyle = beside || mark.hollow ? colour : colours.text;
  const label = mark.events[0].via ? `💉 ${mark.label}` : mark.label;
  pen.fillText(shortened(pen, label, room), x, top + MARK_HEIGHT / 2 + 0.5);
}

function shortened(pen: CanvasRenderingContext2D, label: string, room: number): string {
  const text = label.slice(0, Math.ceil(room / GLYPH_PIXELS));
  const { width } = pen.measureText(text);
  if (width <= room) return text;
  const glyphs = [...text];
  const kept = glyphs.slice(0, Math.max(0, Math.floor((glyphs.length * (room - 12)) / width)));
  return kept.length < 2 ? "" : `${kept.join("").trimEnd()}…`;
}

function fill(
  { pen }: Scene,
  colour: string,
  alpha: number,
  ...box: [number, number, number, number]
): void {
  pen.fillStyle = colour;
  pen.globalAlpha = alpha;
  pen.fillRect(...box);
}
