import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

interface Relay {
  url: string;
  /** While true, connections stay open and all their traffic is dropped. */
  stalled: boolean;
}

/** A TCP relay to `target`, which lasts until the test has finished. */
export async function startRelay(target: string): Promise<Relay> {
  const relay = { url: "", stalled: false };
  const sockets: Socket[] = [];
  const forward = (from: Socket, to: Socket): void => {
    sockets.push(from);
    from.on("data", (chunk) => relay.stalled || to.write(chunk));
    from.on("close", () => relay.stalled || to.end());
    from.on("error", () => from.destroy());
  };
  const server = createServer((client) => {
    const upstream = connect(Number(new URL(target).port), "127.0.0.1");
    forward(client, upstream);
    forward(upstream, client);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  await once(server, "listening");
  relay.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return relay;
}
