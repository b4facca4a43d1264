import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { vi } from "vitest";
import type { Recorded, Schemas } from "../../src/api/types";

export const BINARY = process.env.STATION_BIN ?? "../target/debug/station";

/** A station of the test's own, with the commands as its only model. */
export class Station {
  url = "";
  folder = "";
  private process?: ChildProcess;

  /** After `halt`, it starts again with the same address and data. */
  async start(...flags: string[]): Promise<void> {
    this.folder ||= await mkdtemp(join(tmpdir(), "studio-test-"));
    const port = this.url ? new URL(this.url).port : "0";
    const child = spawn(BINARY, ["--port", port, "--data-dir", this.dataDir, ...flags], {
      env: { ...process.env, LLM_MODEL: "none", LLM_URL: undefined },
      stdio: ["ignore", "pipe", "pipe"],
    });
    this.process = child;
    let log = "";
    child.stderr.on("data", (chunk) => {
      log += chunk;
    });
    const ended = once(child, "close").then(() =>
      Promise.reject(new Error(`the station ended\n${log}`)),
    );
    const ready = async (): Promise<void> => {
      const [line] = await once(createInterface(child.stdout), "line");
      this.url = /http:\/\/[\w.]+:\d+/.exec(line)?.[0] ?? "";
      await vi.waitFor(() => this.call("GET", "/healthz"), { timeout: 590_000, interval: 100 });
    };
    await Promise.race([ready(), ended]);
  }

  get dataDir(): string {
    return join(this.folder, "data");
  }

  async halt(): Promise<void> {
    if (this.process?.kill()) await once(this.process, "close");
  }

  async remove(): Promise<void> {
    await this.halt();
    await rm(this.folder, { recursive: true, force: true });
  }

  async call<T>(method: string, path: string, body?: object): Promise<T> {
    const response = await fetch(this.url + path, { method, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
    return response.json();
  }

  /** Answers once any turn that it starts has settled. */
  inject(bot: string, action: string, body: object): Promise<Schemas["Injected"]> {
    return this.call("POST", `/api/brain/${bot}/${action}?wait=true`, body);
  }

  /** Has a bot hear an audio file that is not addressed to it. */
  async feed(bot: string, file: string): Promise<void> {
    const request = { method: "POST", body: await readFile(file) };
    const response = await fetch(`${this.url}/api/perception/debug/audio?bot=${bot}`, request);
    if (!response.ok) throw new Error(await response.text());
  }

  /** Creates the bot if it is new. */
  async configure(bot: string, settings: object = {}): Promise<void> {
    await this.call("PATCH", `/api/config?bot=${bot}`, settings);
  }

  async events(bot: string, type: string): Promise<Recorded[]> {
    const path = `/api/observability/events?bot=${bot}&type=${type}`;
    return (await this.call<Schemas["Page"]>("GET", path)).events;
  }
}
