import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { button, card, HOSTILE, shows, useStudio } from "./fixture";
import { BINARY } from "./station";

const { station, open } = useStudio("--lan", "--https-port", "0");

function getToken(...flags: string[]): string {
  const tokenArguments = ["token", "--data-dir", station.dataDir, ...flags];
  return execFileSync(BINARY, tokenArguments, { encoding: "utf8" }).trim();
}

test("a pairing link makes a phone a face over HTTPS, until its token is revoked", async () => {
  await station.configure("hall");
  const studio = await open("/?bot=hall#devices");
  await studio.getByLabel("The phone's name").fill(HOSTILE);
  await button(studio, "Show a code").click();
  const code = studio.getByRole("img", { name: "QR code" });
  await expect
    .poll(() => code.evaluate((image: HTMLImageElement) => image.naturalWidth))
    .toBeGreaterThan(0);
  const link = new URL(await studio.getByLabel("Pairing link", { exact: true }).inputValue());
  link.hostname = "127.0.0.1";

  const phone = await open(link.href, { remote: true });
  await shows(phone.getByRole("status"), "Start to");
  expect(phone.url()).toBe(`https://${link.host}/face?bot=hall`);
  await shows(studio.getByRole("region", { name: "Connected" }), "face-hall");

  const row = studio.locator(".device", { hasText: "device of hall" });
  await shows(row, /<img[\s\S]*last used/);
  studio.once("dialog", (dialog) => dialog.accept("Hall phone"));
  await button(row, "Rename").click();
  await shows(row, "Hall phone");

  studio.once("dialog", (dialog) => dialog.accept());
  await button(row, "Revoke").click();
  await phone.getByText("Pair this browser").waitFor();
  await shows(phone.getByRole("status"), "revoked, or its bot has been deleted");
});

test("a remote Studio asks for the admin token", async () => {
  const token = getToken();
  const page = await open("/", { remote: true });
  await page.getByLabel("Token").fill("mistyped");
  await button(page, "Pair").click();
  await shows(page.getByRole("alert"), "unknown or revoked");
  await page.getByLabel("Token").fill(token);
  await button(page, "Pair").click();
  await shows(page.getByRole("log"), "Nothing has been said yet");

  const linked = await open(`/#token=${token}`, { remote: true });
  await shows(linked.getByRole("log"), "Nothing has been said yet");
  expect(linked.url()).not.toContain(token);
});

test("a pairing link creates its bot, and neither it nor a bad one signs an admin out", async () => {
  const page = await open(`/#token=${getToken()}`, { remote: true });
  await shows(page.getByRole("log"), "Nothing has been said yet");
  await page.goto(`/face?bot=porch#token=${getToken("--bot", "porch")}`);
  await shows(page.getByRole("status"), "Start to");
  await page.goto("/?bot=porch#token=revoked");
  await page.getByPlaceholder("Say something to porch").waitFor();
});

test("a xiaozhi device is approved by its code, and removed", async () => {
  await station.configure("desk");
  const page = await open("/?bot=desk#devices");
  const devices = card(page, "xiaozhi devices");
  expect(await devices.getByRole("textbox").inputValue()).toMatch(/^http:.*\/xiaozhi\/ota\/$/);
  const boot = async (): Promise<{ activation?: { code: string } }> => {
    const headers = { "Device-Id": "aa:bb:cc:00:11:22", "Client-Id": "test" };
    const body = JSON.stringify({ board: { name: HOSTILE } });
    return (await fetch(`${station.url}/xiaozhi/ota/`, { method: "POST", headers, body })).json();
  };
  await shows(devices, `${(await boot()).activation?.code}`);
  await button(devices, "Approve for desk").click();
  await shows(devices, /<img[\s\S]*device of desk\s+asleep/);
  expect((await boot()).activation).toBeUndefined();
  page.once("dialog", (dialog) => dialog.accept());
  await button(devices, "Remove").click();
  await devices.getByText("device of desk").waitFor({ state: "detached" });
  expect((await boot()).activation).toBeDefined();
});
