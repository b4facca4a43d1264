import { expect, test } from "vitest";
import { parseLink } from "../../src/timeline/link";

const MOMENT = Date.UTC(2027, 0, 8, 10, 45, 15);
const parseQuery = (query: string) => parseLink(new URLSearchParams(query), MOMENT + 1000);

test.each([
  "at=2027-01-08T12:45:15+02:00",
  "at=2027-01-08T12:45:15%2B02:00",
  "at=2027-01-08+12:45:15.000+02:00",
  "at=2027-01-08t05:45:15-05:00",
  "at=2027-01-08T10:45:15Z",
  `at=${MOMENT}`,
])("%s is that moment", (query) => {
  expect(parseQuery(query).at).toBe(MOMENT);
});

test.each([
  ["at=yesterday", "at=yesterday is not a time"],
  ["at=2027-13-08T12:45:15Z", "is not a time"],
  ["at=", "is not a time"],
  ["at=2028-01-01T00:00:00Z", "is in the future"],
  ["from=2000&to=1000", "from must be before to"],
  ["turn=turn:1", "needs both from and to"],
  ["event=first", "event=first is not"],
])("%s is refused", (query, expected) => {
  expect(() => parseQuery(query)).toThrow(expected);
});
