import { signal } from "@preact/signals";
import createClient from "openapi-fetch";
import { removeApiDetails } from "./messages";
import type { paths } from "./schema";

/** A refusal in the station's own words. `status` is 0 when the station could not be reached. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Set while the station wants a token from this browser: 401 for none, 403 for too weak a one. */
export const locked = signal<ApiError | undefined>(undefined);

/** The `Date` header counts whole seconds, so a smaller difference says nothing about the clocks. */
const LEAST_SKEW_MS = 3000;
let skewMs = 0;

/** The time by the station's clock, which dates every event. */
export function stationNow(): number {
  return Date.now() + skewMs;
}

/** Like `fetch`, but anything other than success is an `ApiError`. */
export async function send(request: Request): Promise<Response> {
  const sentAt = Date.now();
  const response = await fetch(request).catch((error: unknown) => {
    throw request.signal.aborted ? error : new ApiError(0, "the station cannot be reached");
  });
  if (Date.now() - sentAt < 1000) {
    const skew = Date.parse(response.headers.get("date") ?? "") + 500 - Date.now();
    if (Math.abs(skew - skewMs) > LEAST_SKEW_MS) skewMs = skew;
  }
  if (response.ok) return response;

  const problem: { error?: string } = await response.json().catch(() => ({}));
  const error = new ApiError(
    response.status,
    removeApiDetails(problem.error ?? `the station answered ${response.status}`),
  );
  // A refused pairing says nothing about the token that this browser already has.
  const isPairing = new URL(request.url).pathname === "/api/pair";
  if ([401, 403].includes(error.status) && !isPairing) locked.value = error;
  throw error;
}

export const api = createClient<paths>({ fetch: send });

/** The body of an answer. `send` has already thrown for every answer that has none. */
export async function body<T>(answer: Promise<{ data?: T }>): Promise<T> {
  return (await answer).data as T;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
