/** The numbers that a face is drawn from. Any two shapes can be blended. */
export interface Shape {
  eyeWidth: number;
  leftHeight: number;
  rightHeight: number;
  /** How much of the eye the upper lid covers, from 0 to 1. */
  lid: number;
  /** Positive lowers the lids towards the nose. */
  slant: number;
  /** How far the cheeks push up into the eyes, from 0 to 1. */
  cheek: number;
  hearts: number;
  blush: number;
  /** From -1, a frown, to 1. */
  smile: number;
  mouthWidth: number;
  mouthOpen: number;
  /** The tilt of the head, in radians. */
  tilt: number;
  red: number;
  green: number;
  blue: number;
}

const neutral: Shape = {
  eyeWidth: 21,
  leftHeight: 28,
  rightHeight: 28,
  lid: 0,
  slant: 0,
  cheek: 0,
  hearts: 0,
  blush: 0,
  smile: 0.35,
  mouthWidth: 16,
  mouthOpen: 0,
  tilt: 0,
  red: 94,
  green: 234,
  blue: 212,
};

const eyes = (height: number): Partial<Shape> => ({ leftHeight: height, rightHeight: height });
const rgb = (red: number, green: number, blue: number): Partial<Shape> => ({ red, green, blue });

const CHANGES = {
  neutral: {},
  happy: { cheek: 0.5, eyeWidth: 24, smile: 1, mouthWidth: 24, blush: 0.5 },
  sad: { lid: 0.3, slant: -0.45, smile: -0.8, ...rgb(125, 180, 255) },
  angry: { lid: 0.36, slant: 0.55, eyeWidth: 24, smile: -0.5, ...rgb(255, 115, 100) },
  surprised: { ...eyes(34), eyeWidth: 27, smile: 0, mouthWidth: 9, mouthOpen: 0.8 },
  curious: { leftHeight: 25, rightHeight: 34, tilt: -0.12, smile: 0.4, mouthWidth: 10 },
  sleepy: { lid: 0.7, slant: -0.1, eyeWidth: 24, smile: 0, mouthWidth: 7, ...rgb(150, 160, 225) },
  confused: { leftHeight: 30, rightHeight: 15, tilt: 0.14, smile: -0.35, mouthWidth: 12 },
  excited: {
    ...eyes(35),
    ...rgb(253, 214, 90),
    eyeWidth: 25,
    cheek: 0.22,
    smile: 1,
    mouthWidth: 26,
    mouthOpen: 0.6,
  },
  love: { hearts: 1, smile: 0.9, mouthWidth: 20, blush: 1, ...rgb(255, 128, 170) },
} satisfies Record<string, Partial<Shape>>;

export type Expression = keyof typeof CHANGES;
export const EXPRESSIONS = Object.keys(CHANGES) as Expression[];

/** The expression of that name, or neutral if this face has none. */
export function knownExpression(name: string | null | undefined): Expression {
  return EXPRESSIONS.find((known) => known === name) ?? "neutral";
}

export function shapeOf(expression: Expression): Shape {
  return { ...neutral, ...CHANGES[expression] };
}

export function blend(from: Shape, to: Shape, share: number): Shape {
  const mixed = { ...from };
  for (const key of Object.keys(mixed) as (keyof Shape)[]) {
    mixed[key] += (to[key] - from[key]) * share;
  }
  return mixed;
}
