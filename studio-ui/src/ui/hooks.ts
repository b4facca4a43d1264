import { useEffect, useMemo, useState } from "preact/hooks";
import { messageOf, stationNow } from "../api/client";

const TYPING_MS = 200;

export interface Loaded<T> {
  data?: T;
  error?: string;
  reload: () => void;
}

/**
 * Loads again when `keys` change, and `pollMs` after each answer. The last data stays until the
 * next arrives.
 */
export function useLoad<T>(
  load: () => Promise<T | undefined>,
  keys: unknown[],
  pollMs?: number,
): Loaded<T> {
  const [state, setState] = useState<{ data?: T; error?: string }>({});
  const [attempt, setAttempt] = useState(0);
  const reload = (): void => setAttempt((last) => last + 1);
  useEffect(() => {
    const timer = pollMs && setTimeout(reload, pollMs);
    return () => clearTimeout(timer);
  }, [state, pollMs]);
  useEffect(() => {
    let wanted = true;
    load().then(
      (data) => wanted && setState({ data }),
      (error: unknown) => wanted && setState({ error: messageOf(error) }),
    );
    return () => {
      wanted = false;
    };
  }, [...keys, attempt]);
  return { ...state, reload };
}

/** What is being typed, once the typing pauses. */
export function useSettled(typed: string): string {
  const [settled, setSettled] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(typed), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return settled;
}

/** An address for a blob, for as long as it is shown. */
export function useObjectUrl(blob: Blob | undefined): string | undefined {
  const url = useMemo(() => blob && URL.createObjectURL(blob), [blob]);
  useEffect(() => () => URL.revokeObjectURL(url ?? ""), [url]);
  return url;
}

export interface Action {
  busy: boolean;
  error: string;
  run: (work: () => Promise<unknown>) => Promise<void>;
}

/** Tracks something that the user set off. */
export function useAction(): Action {
  const [state, setState] = useState({ busy: false, error: "" });
  const run = async (work: () => Promise<unknown>): Promise<void> => {
    setState({ busy: true, error: "" });
    const error = await work().then(() => "", messageOf);
    setState({ busy: false, error });
  };
  return { ...state, run };
}

/** The station's time, rendering again every `everyMs`. */
export function useNow(everyMs: number): number {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick((tick) => tick + 1), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return stationNow();
}

/** A form's submit handler that keeps the browser on the page. */
export function submitting(handle: () => unknown): (event: Event) => void {
  return (event) => {
    event.preventDefault();
    handle();
  };
}
