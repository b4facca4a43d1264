export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const pad = (value: number, digits = 2): string => String(value).padStart(digits, "0");
const short = (value: number, places: number): number => Number(value.toFixed(places));
const dayFormat = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

/** The local time of day, as finely as `precisionMs` calls for. */
export function clock(time: number, precisionMs = SECOND): string {
  const date = new Date(time);
  const minutes = `${pad(date.getHours())}:${pad(date.getMinutes())}`;
  if (precisionMs >= MINUTE) return minutes;
  const seconds = `${minutes}:${pad(date.getSeconds())}`;
  return precisionMs >= SECOND ? seconds : `${seconds}.${pad(date.getMilliseconds(), 3)}`;
}

export function day(time: number): string {
  return dayFormat.format(time);
}

export function dayAndClock(time: number): string {
  return `${day(time)} ${clock(time)}`;
}

/** Minutes and seconds. */
export function stopwatch(ms: number): string {
  return `${Math.floor(ms / MINUTE)}:${pad(Math.floor((ms % MINUTE) / SECOND))}`;
}

export function duration(ms: number): string {
  if (ms < SECOND) return `${Math.round(ms)} ms`;
  if (ms < MINUTE) return `${short(ms / SECOND, 2)} s`;
  if (ms < HOUR) return `${short(ms / MINUTE, 1)} min`;
  return ms < 2 * DAY ? `${short(ms / HOUR, 1)} h` : `${short(ms / DAY, 1)} days`;
}

export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount.toLocaleString()} ${amount === 1 ? noun : plural}`;
}

/** The station's messages are lowercase fragments. */
export function sentence(message: string): string {
  return message.charAt(0).toUpperCase() + message.slice(1);
}

export function describeMissingBot(name: string, deleted: boolean): string {
  return deleted ? `The bot “${name}” has been deleted` : `There is no bot named “${name}”`;
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, value));
}
