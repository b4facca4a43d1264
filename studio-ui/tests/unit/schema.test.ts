import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";

test("the generated types match docs/openapi.json", () => {
  const check = spawnSync("npm", ["run", "types", "--", "--check"], { encoding: "utf8" });
  expect(check.status, `run "npm run types"\n${check.stderr}`).toBe(0);
});
