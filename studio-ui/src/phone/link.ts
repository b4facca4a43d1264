import { signal } from "@preact/signals";
import { ApiError, messageOf, send } from "../api/client";
import { keepOpen } from "../api/socket";
import type { Mode } from "../api/types";
import { type Expression, knownExpression } from "../face/expressions";

// The part of the protocol in docs/peers.md that a face uses.
type Command = { type: "command"; id: number; name: string; arguments: { text?: string } };
type Incoming =
  | Command
  | { type: "welcome" }
  | { type: "ack"; id: number }
  | { type: "face"; expression: string; mode: Mode; quiet: boolean; muted: boolean }
  | { type: "error"; error: string; fatal: boolean };
type Outgoing =
  | { type: "hello"; id: string; roles: ["face"] }
  | { type: "ack"; id: number; result?: object; error?: string }
  | { type: "event"; event: "tap" | "palm" }
  | { type: "shown"; expression: Expression }
  | { type: "microphone"; muted: boolean }
  | { type: "say"; text: string; id?: number };

/** The station pings every second, so this much silence means that the network has gone. */
const SILENCE_MS = 5000;
/** A hidden page never paints, and still has to answer. */
const PAINT_WAIT_MS = 250;

/** Every face page of a bot has the same id, so the newest takes over and the other is told. */
export function getPeerId(bot: string): string {
  return `face-${bot}`.slice(0, 64);
}

/**
 * The face's line to the station, which reconnects until the station dismisses it. Only `createBot`
 * creates the bot: otherwise an unknown one leaves the state at "missing".
 */
export class Link {
  readonly state = signal<"connecting" | "connected" | "dismissed" | "missing">("connecting");
  /** Whether the bot has existed since this page was loaded. */
  hasConnected = false;
  readonly problem = signal("");
  readonly face = signal({
    expression: "neutral" as Expression,
    mode: "idle" as Mode,
    quiet: false,
    muted: false,
  });
  private socket?: WebSocket;
  private disconnect?: () => void;
  private watchdog?: number;
  private shown?: Expression;
  private muted = false;
  private mayCreate = false;
  private lastSayId = 0;
  private readonly pendingSays = new Map<number, (acknowledged: boolean) => void>();

  /** `snapshot` gives the face as it is on the screen, as a base64 JPEG. */
  constructor(
    private readonly bot: string,
    private readonly snapshot: () => string,
  ) {}

  connect(): void {
    this.close();
    this.state.value = "connecting";
    this.disconnect = keepOpen(
      () => this.path,
      (socket) => {
        this.socket = socket;
        this.expectMore();
        socket.onopen = () =>
          this.send({ type: "hello", id: getPeerId(this.bot), roles: ["face"] });
        socket.onmessage = ({ data }: MessageEvent<string>) => this.receive(JSON.parse(data));
        socket.onclose = () => socket === this.socket && this.lost();
      },
    );
  }

  createBot(): void {
    this.mayCreate = true;
    this.connect();
  }

  close(): void {
    this.abandonSays();
    clearTimeout(this.watchdog);
    this.disconnect?.();
    this.socket = undefined;
  }

  /** A blob is a picture from the camera. Whatever is sent while disconnected is dropped. */
  send(message: Outgoing | Blob): void {
    if (this.socket?.readyState !== WebSocket.OPEN) return;
    if (!(message instanceof Blob)) this.socket.send(JSON.stringify(message));
    else if (this.socket.bufferedAmount === 0) this.socket.send(message);
  }

  report(expression: Expression): void {
    this.shown = expression;
    if (this.state.value === "connected") this.send({ type: "shown", expression });
  }

  reportMuted(muted: boolean): void {
    this.muted = muted;
    if (this.state.value === "connected") this.send({ type: "microphone", muted });
  }

  /** Resolves to true once the station has acknowledged `text`, and to false if the link drops first. */
  async sendText(text: string): Promise<boolean> {
    if (this.state.value !== "connected") return false;
    const id = ++this.lastSayId;
    this.send({ type: "say", text, id });
    const acknowledged = new Promise<boolean>((resolve) => this.pendingSays.set(id, resolve));
    return acknowledged.finally(() => this.pendingSays.delete(id));
  }

  private abandonSays(): void {
    for (const resolve of this.pendingSays.values()) resolve(false);
  }

  private get path(): string {
    return `/ws/peer?bot=${this.bot}&create=${this.mayCreate}`;
  }

  private receive(message: Incoming): void {
    this.expectMore();
    switch (message.type) {
      case "welcome":
        this.state.value = "connected";
        this.problem.value = "";
        [this.hasConnected, this.mayCreate] = [true, false];
        if (this.shown) this.report(this.shown);
        if (this.muted) this.reportMuted(true);
        break;
      case "ack":
        this.pendingSays.get(message.id)?.(true);
        break;
      case "face":
        this.face.value = { ...message, expression: knownExpression(message.expression) };
        break;
      case "command":
        this.obey(message).then(
          (result) => this.send({ type: "ack", id: message.id, result }),
          (error: unknown) => this.send({ type: "ack", id: message.id, error: messageOf(error) }),
        );
        break;
      case "error":
        this.problem.value = message.error;
        if (!message.fatal) break;
        this.close();
        this.state.value = "dismissed";
    }
  }

  private async obey({ name, arguments: { text = "" } }: Command): Promise<object | undefined> {
    // The station takes an acknowledgement to mean that what it sent before is on the screen.
    if (this.shown !== this.face.value.expression) await painted();
    if (name === "snapshot") return { jpeg: this.snapshot() };
    if (name === "say") this.send({ type: "say", text });
    else if (name !== "ping" && name !== "stop") throw new Error(`a face cannot ${name}`);
    return undefined;
  }

  private expectMore(): void {
    clearTimeout(this.watchdog);
    this.watchdog = window.setTimeout(() => this.connect(), SILENCE_MS);
  }

  /** A browser hides why a socket was refused. A plain request to the same address is told. */
  private lost(): void {
    this.abandonSays();
    if (this.state.value !== "missing") this.state.value = "connecting";
    send(new Request(this.path)).catch((error: unknown) => {
      if (this.state.value === "connected" || this.state.value === "dismissed") return;
      const [problem, isMissing] = [
        messageOf(error),
        error instanceof ApiError && error.status === 404,
      ];
      this.state.value = isMissing ? "missing" : "connecting";
      this.problem.value = isMissing || problem.includes("WebSocket") ? "" : problem;
    });
  }
}

function painted(): Promise<void> {
  return new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    setTimeout(resolve, PAINT_WAIT_MS);
  });
}
