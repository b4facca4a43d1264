//! Builds the pages with npm, unless `STUDIO_PREBUILT` names a folder that has them.

use std::{env, fs, path::Path, process::Command};

const SOURCES: [&str; 6] =
    ["src", "index.html", "face.html", "vite.config.ts", "tsconfig.json", "package-lock.json"];

fn main() {
    println!("cargo::rerun-if-env-changed=STUDIO_PREBUILT");
    let pages = env::var("STUDIO_PREBUILT").unwrap_or_else(|_| build());
    println!("cargo::rustc-env=STUDIO_BUILD={pages}");
}

fn build() -> String {
    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");
    }
    let modified = |path: &str| fs::metadata(path).and_then(|file| file.modified()).ok();
    if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
        npm(&["ci", "--omit=dev", "--no-audit", "--no-fund"]);
    }
    let pages = Path::new(&env::var("OUT_DIR").expect("cargo sets it")).join("pages");
    let pages = pages.display().to_string();
    npm(&["run", "build", "--", "--emptyOutDir", "--outDir", &pages]);
    pages
}

fn npm(arguments: &[&str]) {
    let status =
        Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" }).args(arguments).status();
    let status = status.expect("building the Studio needs npm, from Node 26 or later");
    assert!(status.success(), "npm {} failed", arguments.join(" "));
}
