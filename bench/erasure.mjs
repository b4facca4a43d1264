// Times erasing one minute from a large journal, while another bot is being recorded.
//
//   node bench/erasure.mjs target/release/station [MEGABYTES]
//
// It records a minute of conversation, and repeats it with shifted times until the journal has the
// size asked for (1,000 MB by default). The erased minute is near the start, which is the worst case.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";

const [binary, megabytes = "1000"] = process.argv.slice(2);
const MINUTE_MS = 60_000;
const PERIOD_MS = 2 * MINUTE_MS;
const directory = mkdtempSync(join(tmpdir(), "erasure-"));
const database = join(directory, "station.db");

const model = createServer((_, response) => {
  const chunk = { choices: [{ delta: { content: "Okay, I see." }, finish_reason: "stop" }] };
  response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
}).listen(0, "127.0.0.1");
await once(model, "listening");

async function startStation() {
  const env = { ...process.env, LLM_URL: `http://127.0.0.1:${model.address().port}/v1` };
  const options = { env: { ...env, DATA_MAX_MB: "100000" }, stdio: ["ignore", "pipe", "inherit"] };
  const child = spawn(binary, ["--port", "0", "--data-dir", directory], options);
  const [line] = await once(createInterface(child.stdout), "line");
  const url = /http:\/\/[\w.]+:\d+/.exec(line)[0];
  const post = async (path, body) => {
    const response = await fetch(url + path, { method: "POST", body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.json();
  };
  return { post, stop: () => child.kill() && once(child, "close") };
}

/** Returns when the recorded minute began. */
async function recordMinute() {
  const { post, stop } = await startStation();
  const start = Date.now();
  await post("/api/perception/memories", { text: "The spare key is in the shed." });
  for (let turn = 0; Date.now() - start < MINUTE_MS - 5000; turn++) {
    await post("/api/perception/debug/speech", { text: `Track ${turn} is by the COPYWORD band.` });
    await post("/debug/say?wait=true", { text: `Where is key ${turn} of COPYWORD?` });
  }
  await stop();
  return start;
}

/** Returns how many periods back copy 0 is. Copy N is N periods later, and has the word `wordNx`. */
function repeatJournal() {
  const db = new DatabaseSync(database);
  db.exec("PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON");
  const tables = ["segments", "steps", "parts", "events"].map((name) => {
    const rows = db.prepare(`SELECT * FROM ${name}`).all();
    const marks = Object.keys(rows[0]).map(() => "?");
    return { rows, insert: db.prepare(`INSERT INTO ${name} VALUES (${marks})`) };
  });
  const templateBytes = JSON.stringify(tables.map(({ rows }) => rows)).length;
  const maxCopies = Math.ceil((megabytes * 1e6) / templateBytes);
  db.exec("DELETE FROM segments; DELETE FROM bots");
  let copy = 0;
  for (; statSync(database).size < megabytes * 1e6; copy++) {
    const shift = (time) => Number(time) - (maxCopies - copy) * PERIOD_MS;
    const convert = ([column, value]) => {
      if (column === "seq") return null;
      if (column === "id" || column === "segment") return value + copy * tables[0].rows.length;
      if (column === "at" || column === "started_at") return shift(value);
      if (typeof value !== "string") return value;
      return value.replace(/\b\d{13}\b/g, shift).replaceAll("COPYWORD", `word${copy}x`);
    };
    db.exec("BEGIN");
    for (const { rows, insert } of tables) {
      for (const row of rows) insert.run(...Object.entries(row).map(convert));
    }
    db.exec("COMMIT");
  }
  const { events } = db.prepare("SELECT count(*) AS events FROM events").get();
  // Otherwise the first erasure would wait for all of this to reach the disk.
  db.exec("PRAGMA synchronous = FULL; PRAGMA wal_checkpoint(TRUNCATE)");
  db.close();
  console.log(`${Math.round(statSync(database).size / 1e6)} MB, ${events} events`);
  return maxCopies;
}

function listFiles() {
  const entries = readdirSync(directory, { recursive: true, withFileTypes: true });
  return entries.filter((entry) => entry.isFile()).map((it) => join(it.parentPath, it.name));
}

function measureDirectory() {
  const sizes = listFiles().map((path) => statSync(path, { throwIfNoEntry: false })?.size ?? 0);
  return sizes.reduce((total, size) => total + size);
}

async function measureErasure({ post }, from, word) {
  const sizeBefore = measureDirectory();
  let [peakSize, slowestMs, unrecorded, isRunning] = [sizeBefore, 0, 0, true];
  const otherBot = (async () => {
    for (; isRunning; await sleep(10)) {
      const start = performance.now();
      const { recorded } = await post("/debug/hear?bot=other", { text: "hm" });
      slowestMs = Math.max(slowestMs, performance.now() - start);
      unrecorded += Number(!recorded);
      peakSize = Math.max(peakSize, measureDirectory());
    }
  })();
  const start = performance.now();
  const { events } = await post("/api/perception/erase", { from, to: from + MINUTE_MS });
  const elapsedMs = Math.round(performance.now() - start);
  isRunning = false;
  await otherBot;
  console.log({
    events,
    elapsedMs,
    extraMegabytes: Math.round((peakSize - sizeBefore) / 1e5) / 10,
    otherBot: { slowestMs: Math.round(slowestMs), unrecorded },
    filesWithErasedWord: listFiles().filter((path) => readFileSync(path).includes(word)),
  });
}

try {
  const start = await recordMinute();
  const copyCount = repeatJournal();
  const station = await startStation();
  for (const copy of [1, 5, 9]) {
    await measureErasure(station, start - (copyCount - copy) * PERIOD_MS, `word${copy}x`);
  }
  await station.stop();
} finally {
  model.close();
  rmSync(directory, { recursive: true });
}
