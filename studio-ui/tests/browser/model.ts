import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/**
 * Serves a model that always gives one reply, until the test ends. Returns its `LLM_URL`. With
 * `tool`, its first answer is a call of that instead.
 */
export async function serveModel(reply: string, tool?: string): Promise<string> {
  const call = { index: 0, id: "1", type: "function", function: { name: tool, arguments: "{}" } };
  const first = tool ? [streamOf({ tool_calls: [call] }, "tool_calls")] : [];
  return serveRequests((request, response) => {
    request.resume().on("end", () => {
      response.writeHead(200, { "content-type": "text/event-stream" });
      response.end(first.pop() ?? streamOf({ content: reply }, "stop"));
    });
  });
}

/** Like `serveModel`, but it answers 401 without `key`, and replies with the requested model's name. */
export function serveModelWithKey(key: string): Promise<string> {
  return serveRequests(async (request, response) => {
    const { model } = (await json(request)) as { model: string };
    if (request.headers.authorization !== `Bearer ${key}`)
      return void response.writeHead(401).end();
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(streamOf({ content: `This is ${model}.` }, "stop"));
  });
}

async function serveRequests(listener: RequestListener): Promise<string> {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
}

function streamOf(delta: object, finish_reason: string): string {
  const chunks = [
    { choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
    { choices: [{ index: 0, delta: {}, finish_reason }] },
    { choices: [], usage: { prompt_tokens: 321, completion_tokens: 12 } },
  ];
  const lines = [...chunks.map((chunk) => JSON.stringify(chunk)), "[DONE]"];
  return lines.map((line) => `data: ${line}\n\n`).join("");
}
