//! `station completions` and `--json-logs`.

use std::process::Stdio;

use serde_json::Value;
use tempfile::tempdir;
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::process::command;

async fn completions(shell: &str) -> (Option<i32>, String) {
    let output = command().args(["completions", shell]).output().await.unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

#[tokio::test]
async fn each_shell_gets_the_commands_and_their_options() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let (code, script) = completions(shell).await;
        assert!(
            code == Some(0) && script.contains("doctor") && script.contains("junit"),
            "{shell}"
        );
    }
    assert_eq!(completions("cmd").await, (Some(2), String::new()));
}

#[cfg(unix)]
#[tokio::test]
async fn bash_completes_an_option_of_a_command() {
    let press_tab = r#"COMP_WORDS=(station test --ju); COMP_CWORD=2
        _station station --ju test; echo "${COMPREPLY[@]}""#;
    let (folder, script) = (tempdir().unwrap(), completions("bash").await.1 + press_tab);
    let file = folder.path().join("script");
    std::fs::write(&file, script).unwrap();
    let output = tokio::process::Command::new("bash").arg(file).output().await.unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), "--junit\n");
}

#[tokio::test]
async fn json_logs_are_one_object_a_line() {
    let (data, mut station) = (tempdir().unwrap(), command());
    station.args(["--json-logs", "--port", "0", "--data-dir"]).arg(data.path());
    // A key with no URL is warned of at once.
    station.env("LLM_API_KEY", "s3cret").env_remove("RUST_LOG");
    let mut child = station.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    let line: Value = serde_json::from_str(&lines.next_line().await.unwrap().unwrap()).unwrap();
    assert!(line["level"] == "WARN" && line["timestamp"].is_string(), "{line}");
    assert!(line["fields"]["message"].as_str().unwrap().starts_with("LLM_API_KEY is not used"));
}
