import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { brainCall, toCurl } from "../../src/api/call";

const LOCAL = "http://127.0.0.1:8099";

/** The arguments that a shell would hand to curl. */
function argumentsOf(command: string): string[] {
  const script = `STATION_TOKEN=secret; curl() { printf '%s\\0' "$@"; }; ${command}`;
  return execFileSync("sh", ["-c", script], { encoding: "utf8" }).split("\0").slice(0, -1);
}

test.each([
  "what time is it",
  "it's five o'clock",
  "'; echo broken; '",
  '$(echo broken) `echo broken` $HOME "quoted" \\ * ! &',
  "two\nlines\tand 💉 привет",
])("a shell passes %j through unchanged", (text) => {
  const command = toCurl(brainCall("orbit", "debug/say", { text }), LOCAL);
  expect(argumentsOf(command)).toEqual([
    `${LOCAL}/api/brain/orbit/debug/say`,
    "-d",
    JSON.stringify({ text }),
  ]);
});

test("a query and a file's name stay one argument each", () => {
  const call = { path: "/audio?bot=a&tap=true", body: new File([], "Jo's $take.wav") };
  expect(argumentsOf(toCurl(call, LOCAL))).toEqual([
    `${LOCAL}/audio?bot=a&tap=true`,
    "--data-binary",
    "@./Jo's $take.wav",
  ]);
});

test("a remote station is sent the token from the environment", () => {
  const command = toCurl(brainCall("orbit", "session/end", undefined), "https://robot.test:8443");
  expect(argumentsOf(command)).toContain("Authorization: Bearer secret");
});

test("a local station that requires a token is sent it too", () => {
  const command = toCurl(brainCall("orbit", "session/end", undefined), LOCAL, true);
  expect(argumentsOf(command)).toContain("Authorization: Bearer secret");
});
