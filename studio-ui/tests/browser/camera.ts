import { once } from "node:events";
import type { Page } from "playwright-core";
import { onTestFinished } from "vitest";
import { WebSocket } from "ws";
import type { Station } from "./station";

/** Connects a camera that shows the page as it is now. The returned function sends a picture. */
export async function attachCamera(station: Station, bot: string, page: Page): Promise<() => void> {
  const jpeg = await page.screenshot({ type: "jpeg", quality: 30 });
  const socket = new WebSocket(`${station.url.replace("http", "ws")}/ws/peer?bot=${bot}`);
  onTestFinished(() => socket.terminate());
  socket.on("message", (data) => {
    const { type, id, name } = JSON.parse(String(data));
    if (type !== "command") return;
    if (name === "snapshot") socket.send(jpeg);
    socket.send(JSON.stringify({ type: "ack", id }));
  });
  await once(socket, "open");
  socket.send(JSON.stringify({ type: "hello", id: "eye", roles: ["camera"] }));
  await once(socket, "message");
  return () => socket.send(jpeg);
}
