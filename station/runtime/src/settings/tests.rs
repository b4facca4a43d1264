use std::fs;

use serde_json::json;
use tempfile::TempDir;

use super::*;

fn load(dir: &TempDir, variables: &[(&str, &str)]) -> Result<Settings, SettingsError> {
    Settings::load(dir.path(), variables.iter().map(|&(name, text)| (name.into(), text.into())))
}

fn change(settings: &Settings, bot: Option<&BotId>, changes: Value) -> Result<(), String> {
    let changes = serde_json::from_value(changes).unwrap();
    settings.change(bot, changes).map_err(|error| error.to_string())
}

#[test]
fn each_source_wins_over_the_one_before() {
    let (dir, bot) = (TempDir::new().unwrap(), BotId::default());
    let volume = |settings: &Settings| {
        let entry = settings.entries(Some(&bot)).into_iter().find(|entry| entry.key == "VOLUME");
        (settings.of_bot(&bot).playback.volume, entry.unwrap().source)
    };
    assert_eq!(volume(&load(&dir, &[("VOLUME", "")]).unwrap()), (100, Source::Default));
    fs::write(dir.path().join("station.toml"), "\u{feff}volume = 10\r\n").unwrap();
    assert_eq!(volume(&load(&dir, &[]).unwrap()), (10, Source::File));
    let settings = load(&dir, &[("VOLUME", "20")]).unwrap();
    assert_eq!(volume(&settings), (20, Source::Env));
    change(&settings, None, json!({"VOLUME": 30})).unwrap();
    change(&settings, Some(&bot), json!({"VOLUME": "40"})).unwrap();

    let settings = load(&dir, &[("VOLUME", "20")]).unwrap();
    assert!(settings.warnings()[0].contains("VOLUME is overridden"));
    assert_eq!(volume(&settings), (40, Source::Bot));
    change(&settings, Some(&bot), json!({"VOLUME": null})).unwrap();
    assert_eq!(volume(&settings), (30, Source::Console));
}

#[test]
fn a_bad_value_is_explained_and_changes_nothing() {
    let (dir, bot) = (TempDir::new().unwrap(), BotId::default());
    let settings = load(&dir, &[]).unwrap();
    for (key, value, why) in [
        ("VOLUME", json!(1.5), "a whole number from 0 to 100"),
        ("STT_MIN_CONFIDENCE", json!("NaN"), "a number from 0 to 1"),
        ("brainBargeHold", json!("maybe"), "true, false, 1 or 0"),
        ("WAKE_NAME", json!(["a"]), "one value"),
        ("LLM_URL", json!("localhost:11434"), "an address such as"),
        ("LLM_URL", json!("https://me:pw@example.com/v1"), "no password"),
        ("LLM_API_KEY", json!("key"), "set LLM_URL before"),
        ("DATA_MAX_MB", json!(5), "the same for all bots"),
        ("MODELS_DIR", json!("/tmp"), "read at start-up"),
    ] {
        let error =
            change(&settings, Some(&bot), json!({"CONV_GRACE_MS": 1, key: value})).unwrap_err();
        assert!(error.contains(why), "{error}");
    }
    assert_eq!(settings.of_bot(&bot).rules, Rules::default());
    assert!(load(&dir, &[("VOLUME", "loud")]).is_err());
}

#[test]
fn a_key_goes_only_to_the_origin_that_it_was_given_with() {
    let dir = TempDir::new().unwrap();
    let key = |settings: &Settings| {
        settings.of_bot(&BotId::default()).keys.get(engines::Service::Llm).cloned()
    };
    let settings =
        load(&dir, &[("LLM_URL", "https://a.example/v1"), ("LLM_API_KEY", "k")]).unwrap();
    for (url, sent) in [
        ("https://a.example/v2", true),
        ("http://a.example/v1", false),
        ("https://a.example:444/v1", false),
        ("https://b.example/v1", false),
    ] {
        change(&settings, None, json!({"LLM_URL": url})).unwrap();
        assert_eq!(key(&settings).is_some(), sent, "{url}");
    }
    assert!(settings.warnings().iter().any(|warning| warning.contains("LLM_API_KEY is not used")));

    fs::write(dir.path().join("station.toml"), "\nLLM_API_KEY = sk-unquoted").unwrap();
    let error = load(&dir, &[]).err().unwrap().to_string();
    assert!(error.contains("line 2") && !error.contains("sk-"), "{error}");
}

#[test]
fn a_trial_saves_nothing() {
    let (dir, bot) = (TempDir::new().unwrap(), BotId::default());
    let settings = load(&dir, &[]).unwrap();
    let tried = settings.trying(&bot, Map::from_iter([("VOLUME".into(), 5.into())])).unwrap();
    assert_eq!((tried.playback.volume, settings.of_bot(&bot).playback.volume), (5, 100));
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 0);
}

#[test]
fn mcp_servers_come_from_the_file_alone_and_mistakes_are_named() {
    let dir = TempDir::new().unwrap();
    let read = |table: &str| {
        fs::write(dir.path().join("station.toml"), format!("[MCP.home]\n{table}")).unwrap();
        load(&dir, &[]).map_err(|error| error.to_string())
    };
    for (table, why) in [
        ("allow = {}", "[mcp.home]: give either a command or a url"),
        ("command = 'x'", "missing field `allow`"),
        ("command = 'x'\nallow = {}\nVOLUME = 3", "settings go above the first table"),
        ("command = 'x'\nallow = {'a b' = []}", "a b"),
        ("command = 'x'\nallow = {}\ntoken = 't'", "a token goes with a url"),
        ("command = 'x'\nallow = {}\ntimeout_ms = 0", "from 100 to 600000"),
        ("url = 'https://me:pw@example.com'\nallow = {}", "no password"),
    ] {
        let error = read(table).err().unwrap();
        assert!(error.contains(why), "{error}");
    }
    let settings = read("Command = 'x'\ntimeout_ms = '500'\nallow.Orbit = ['*']").unwrap();
    assert!(settings.mcp_servers()[0].allows(&BotId::default(), "any"));
    let refused = change(&settings, None, json!({"mcp": {"home": {"command": "y"}}}));
    assert!(refused.unwrap_err().contains("no setting named"));
}
