// Prints the notices that must go with a binary, for the crates and the npm packages in it.
// It fails if one of them has a licence that is not accepted here. It needs studio-ui/node_modules.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** @typedef {{name: string, version: string, licence: string, credits: string[], folder: string}} Part */

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const ACCEPTED =
  "0BSD Apache-2.0 BSD-2-Clause BSD-3-Clause ISC MIT MIT-0 MPL-2.0 Unicode-3.0 Unicode-DFS-2016 Zlib";
const LICENCE_FILE = /(^|[\\/])(licen[cs]e|copying|copyright\b|notice)/i;
const PREFACE = `This binary contains the parts listed below. Because espeak-ng is one of them, the binary
as a whole is under the GNU General Public License, version 3, which is in GPL-3.0.txt.
Station's own source is under LICENSE-MIT or LICENSE-APACHE.

The source of each part, those under MPL-2.0 included, is unchanged and is at its address below.
In Station's source, "cargo vendor" fetches the exact version of every crate. The binary also
contains Rust's standard library (MIT or Apache-2.0), and SQLite, which is in the public domain.`;

/** @type {(...words: string[]) => string} */
const cargo = (...words) =>
  execFileSync("cargo", [...words, "--locked"], { cwd: ROOT, encoding: "utf8", maxBuffer: 1e8 });

/** @type {(...path: string[]) => string} */
const read = (...path) =>
  readFileSync(join(...path), "utf8")
    .replaceAll("\r\n", "\n")
    .trim();

/** The crates that a build for this machine links. @type {(...features: string[]) => Part[]} */
function crates(...features) {
  const tree = cargo(
    "tree",
    "-p",
    "station",
    "-e",
    "normal,no-proc-macro",
    "--prefix",
    "none",
    ...features,
  );
  const linked = new Set(tree.match(/^\S+ v\S+/gm));
  const host = /^host: (.*)/m.exec(cargo("--version", "--verbose"))[1];
  return JSON.parse(cargo("metadata", "--format-version", "1", "--filter-platform", host))
    .packages.filter(({ name, version, source }) => source && linked.has(`${name} v${version}`))
    .map(({ name, version, license, repository, authors, manifest_path }) => ({
      name,
      version,
      licence: license ?? "none",
      credits: [repository, ...authors],
      folder: dirname(manifest_path),
    }));
}

/** What the Studio's pages are built from, and with. @type {() => Part[]} */
function packages() {
  return Object.entries(JSON.parse(read(ROOT, "studio-ui/package-lock.json")).packages)
    .filter(([path, { link }]) => path.startsWith("node_modules/") && !link)
    .filter(([, { dev, devOptional, optional }]) => !dev && !devOptional && !optional)
    .map(([path]) => {
      const folder = join(ROOT, "studio-ui", path);
      const { name, version, license, repository } = JSON.parse(read(folder, "package.json"));
      const credits = [repository?.url ?? repository];
      return { name, version, licence: license ?? "none", credits, folder };
    });
}

/** Whether accepted licences satisfy an SPDX expression. @type {(expression: string) => boolean} */
function isAccepted(expression) {
  const settled = expression.replace(/\(([^()]*)\)/, (_, inner) =>
    isAccepted(inner) ? "MIT" : "none",
  );
  if (settled !== expression) return isAccepted(settled);
  const known = (/** @type {string} */ name) => ACCEPTED.split(" ").includes(name.trim());
  return expression.split(/ OR |\//).some((choice) => choice.split(" AND ").every(known));
}

/** Each licence text once, with the parts that came with it. @type {(parts: Part[]) => string[]} */
function texts(parts) {
  /** @type {Map<string, Set<string>>} */
  const owners = new Map();
  for (const { name, folder } of parts) {
    const files = readdirSync(folder, { recursive: true }).filter((file) =>
      LICENCE_FILE.test(file),
    );
    for (const file of files
      .filter((file) => !/(\.(rs|m?js|map|ts)|licenses)$/i.test(file))
      .sort()) {
      const text = read(folder, file);
      owners.set(text, (owners.get(text) ?? new Set()).add(name));
    }
  }
  return [...owners].map(([text, names]) => `With ${[...names].join(", ")}:\n\n${text}`);
}

const [fromNpm, withoutVoice] = [packages(), crates("--no-default-features")];
const parts = [...crates(), ...fromNpm];
// The README promises that espeak-ng is the only part under the GPL, and that it can be left out.
const isEspeak = (/** @type {Part} */ { name, licence }) =>
  name.startsWith("espeak-ng") && licence === "GPL-3.0-or-later";
const checked = [...withoutVoice, ...parts.filter((part) => !isEspeak(part))];
const refused = checked.filter(({ licence }) => !isAccepted(licence));
if (refused.length > 0) {
  const names = new Set(refused.map(({ name, licence }) => `${name} (${licence})`));
  console.error(`error: these licences are not accepted: ${[...names].join(", ")}`);
  process.exit(1);
}

const list = parts.map(({ name, version, licence, credits }) =>
  [`${name} ${version}: ${licence}`, ...credits.filter(Boolean)].join("\n    "),
);
const note =
  "A part that came with no licence text is under the standard one, as others here have it.";
console.log(
  [PREFACE, `${note}\n\n${list.join("\n")}`, ...texts(parts)].join(`\n\n${"=".repeat(80)}\n\n`),
);
