import type { Schemas } from "./types";

const RETRY_MS = 1000;

export function openSocket(path: string): WebSocket {
  const socket = new WebSocket(location.origin.replace(/^http/, "ws") + path);
  socket.binaryType = "arraybuffer";
  return socket;
}

/** A bot's audio socket. Opening it never creates the bot, which may have been deleted. */
export function getAudioPath(bot: string, role: Schemas["Role"]): string {
  return `/ws/audio/${bot}?role=${role}&create=false`;
}

/** Keeps a socket open until the returned function is called. `setUp` is given each new one. */
export function keepOpen(getPath: () => string, setUp: (socket: WebSocket) => void): () => void {
  let socket: WebSocket;
  let retry: number | undefined;
  const reopen = (): void => {
    retry = window.setTimeout(open, RETRY_MS);
  };
  const open = (): void => {
    socket = openSocket(getPath());
    socket.addEventListener("close", reopen);
    setUp(socket);
  };
  open();
  return () => {
    clearTimeout(retry);
    socket.removeEventListener("close", reopen);
    socket.close();
  };
}
