import { expect, test } from "vitest";
import { removeApiDetails } from "../../src/api/messages";

test.each([
  ["there is no memory 3: /api/perception/memories lists them", "there is no memory 3"],
  ["no device waits: GET /api/xiaozhi/devices lists them", "no device waits"],
  ["the known ones are a, b and more, at /api/bots", "the known ones are a, b and more"],
  [`bad body: name: "a/b" is not a take's name`, `"a/b" is not a take's name`],
  [
    "http://host/api/v1 answered 404: /api/v1 is unknown",
    "http://host/api/v1 answered 404: /api/v1 is unknown",
  ],
])("%j is shown as %j", (message, expected) => {
  expect(removeApiDetails(message)).toBe(expected);
});
