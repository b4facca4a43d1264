//! Requests that a small model gets wrong, answered by calling the tools directly.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Value, json};
use text2num::{Language, replace_numbers_in_text};
use vocabulary::{ChatRequest, Message, ToolCall, ToolSpec};

/// Longer speech is not a command.
const MAX_CHARS: usize = 200;
const CANNOT_KNOW: &str = "I can't know that. I run offline, with no news or weather.";

const TIMER_USAGE: &str = "I can only set, list and cancel timers, so I have changed nothing.";

#[derive(Debug, PartialEq)]
pub(super) enum Answer {
    Say(String),
    Call(ToolCall),
}

/// A tool's name and arguments.
type Call = (&'static str, Value);
type Command = fn(&Captures) -> Option<Call>;

/// Each pattern must match the whole of the tidied request.
const COMMANDS: &[(&str, Command)] = &[
    (
        r"(what is )?(the )?(current )?time( is it| it is)?|what (the )?time (is it|it is|is)",
        |_| Some(("get_time", json!({}))),
    ),
    (
        r"(what is )?(the |today's )?date|what (day|date|month|year)( of the week)? (is it|it is|is)|what is the day",
        |_| Some(("get_date", json!({}))),
    ),
    (
        r"(cancel|stop|delete|clear|remove|turn off|forget( about)?) (all )?(of )?(the |my |that )?((?<label>.+) )?timers?( for (?<time>.+))?",
        cancel_timer,
    ),
    (
        r"timers? status|(list|check|show) (the |my )?timers?|(what|which|any|are there any) timers.*|how (long|much time).* (left|remaining)( on .*timer)?",
        |_| Some(("list_timers", json!({}))),
    ),
    (r"remind me in (?<time>.+?) (to|about) (?<label>.+)", set_timer),
    (r"remind me (to|about) (?<label>.+) in (?<time>.+)", set_timer),
    // Without a verb that creates a timer, the word before "timer" could be another verb.
    (
        r"((set|start|create)( me| up)? (an? |the |another )?|make( me)? (an? |another )|an? |another )((?<label>[a-z]+) )?timer (for |of |to )?(?<time>.+)",
        set_timer,
    ),
    (r"(make |new )?timer (for |of )?(?<time>.+)", set_timer),
    (
        r"((set|start|make|create)( me| up)? )?(an? )?(?<time>.+) timer( for (?<label>.+))?",
        set_timer,
    ),
    (
        r"(be|keep|stay|go) (quiet|silent)|go to sleep|stop listening|(enter |start )?quiet mode( on)?",
        |_| Some(("be_quiet", json!({}))),
    ),
    (
        r"((be|keep|stay|go) (quiet|silent)|go to sleep|stop listening|shut up|don't talk) for (the next )?(?<time>.+)",
        |found| Some(("be_quiet", json!({"minutes": seconds_in(&found["time"])? / 60.0}))),
    ),
    (r"((what is|how much is|calculate|compute|work out) )?(?<sum>.+?)( equals?| is)?", |found| {
        Some(("calculate", json!({"expression": expression(&found["sum"])?})))
    }),
];

const OPERATORS: &[(&str, &str)] = &[
    (r"\b(the )?square root of ([\d.]+)", "sqrt($2)"),
    (r"\bto the power of\b", "^"),
    (r"\bsquared\b", "^2"),
    (r"\bcubed\b", "^3"),
    (r"\b(times|multiplied by)\b|×", "*"),
    (r"(\d) ?x ?(\d)", "$1*$2"),
    (r"\b(divided by|over)\b|÷", "/"),
    (r"\bplus\b", "+"),
    (r"\b(minus|negative)\b|−", "-"),
    (r" ?(%|\bper ?cent\b)", "%"),
];

macro_rules! regex {
    ($pattern:expr) => {{
        static REGEX: LazyLock<Regex> = LazyLock::new(|| compile($pattern));
        &*REGEX
    }};
}

mod memories;
mod relevance;

pub(super) use memories::{find_memory, is_question};

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are valid")
}

/// The next step of a turn, if the turn is a command.
pub(super) fn answer(ChatRequest { messages, tools, note, .. }: &ChatRequest) -> Option<Answer> {
    let call = |(name, arguments): Call| {
        let (id, arguments) = (format!("command_{}", messages.len()), arguments.to_string());
        Answer::Call(ToolCall { id, name: name.into(), arguments, extra: None })
    };
    match messages.last()? {
        Message::User { text } => memories::command(text).map(call).or_else(|| {
            let request =
                Some(text).filter(|text| text.len() <= MAX_CHARS).map(|text| tidy(text))?;
            let said = || {
                let unknown = asks_about_the_world(&request).then(|| CANNOT_KNOW.into());
                let usage = || is_timer_request(&request).then(|| TIMER_USAGE.into());
                let answer = || memories::answer(&request, note.as_deref());
                unknown.or_else(usage).or_else(answer).map(Answer::Say)
            };
            command(&request).or_else(|| action(&request, tools)).map(call).or_else(said)
        }),
        Message::Tool { text, .. } => Some(Answer::Say(match text.strip_prefix("Error: ") {
            Some(error) => format!("Sorry, {error}"),
            None if let Some(query) = get_recall_query(messages) => {
                memories::filter_recalled(&query, text)
            }
            None if text.ends_with('.') => text.clone(),
            None => format!("That is {text}."),
        })),
        _ => None,
    }
}

/// The query of the `recall` call that the last of `messages` answers, if it answers one.
fn get_recall_query(messages: &[Message]) -> Option<String> {
    let Message::Assistant { calls, .. } = messages.iter().nth_back(1)? else { return None };
    let call = calls.last().filter(|call| call.name == "recall")?;
    Some(serde_json::from_str::<Value>(&call.arguments).ok()?["query"].as_str()?.into())
}

/// Lower case, with digits for numbers, and without punctuation or politeness.
pub(super) fn tidy(text: &str) -> String {
    let text = text.to_lowercase().replace('’', "'").replace("what's", "what is");
    let text = regex!(r"([a-z\d])-([a-z])").replace_all(&text, "$1 $2");
    // Otherwise "thirty second" would be read as 32nd.
    let text = regex!(r"\bsecond\b").replace_all(&text, "seconds");
    let text = replace_numbers_in_text(&text, &Language::english(), 0.0);
    let text = regex!(r#"[.,?:;"]+(\s|$)|!+$|\s+"#).replace_all(&text, " ");
    let polite = regex!(
        r"^((please|hey|hi|ok|okay|so|and|now|(can|could|would|will) you|do you know|tell me) )+|( (please|now|right now|today|for me|thanks|thank you))+$"
    );
    polite.replace_all(text.trim(), "").into()
}

fn command(request: &str) -> Option<Call> {
    static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        COMMANDS.iter().map(|(pattern, _)| compile(&format!("^(?:{pattern})$"))).collect()
    });
    PATTERNS.iter().zip(COMMANDS).find_map(|(pattern, (_, call))| call(&pattern.captures(request)?))
}

/// A gesture or an expression that the bot has, asked for by name.
fn action(request: &str, tools: &[ToolSpec]) -> Option<Call> {
    let name = regex!(r"^(turn your head|face)\b|^turn(?<side>( to the)? (left|right))$")
        .replace(request, "look$side");
    let name = regex!(r"\b(to|the|your|a|an|do|take) ").replace_all(&name, "");
    let name = match &*name {
        "look at me"
        | "look straight"
        | "look straight ahead"
        | "look forward"
        | "look forwards" => "look ahead",
        "nod head" => "nod",
        "smile" => "look happy",
        "frown" => "look sad",
        name => name,
    };
    let offered = |tool: &'static str, key: &str, value: &str| {
        let allowed =
            &tools.iter().find(|spec| spec.name == tool)?.parameters["properties"][key]["enum"];
        allowed.as_array()?.contains(&value.into()).then(|| (tool, json!({key: value})))
    };
    let expression = name.strip_prefix("look ").or(name.strip_prefix("be ")).unwrap_or_default();
    offered("gesture", "name", &name.replace(' ', "_"))
        .or_else(|| offered("set_face", "expression", expression))
}

fn asks_about_the_world(request: &str) -> bool {
    let world = regex!(
        r"\b(weather|forecast|headlines|(the|any|latest|today's) news|(temperature|cold|hot|warm) (outside|out)|(is|will) it (going to )?(rain|snow)(ing)?)\b"
    );
    world.is_match(request)
}

/// Whether `request` is an instruction about a timer. A chat model would claim to have obeyed it.
fn is_timer_request(request: &str) -> bool {
    regex!(r"\btimers?\b").is_match(request)
        && !regex!(r"^(what|who|why|when|where|which|how|is|are|do|does|i|my|the)\b")
            .is_match(request)
}

fn cancel_timer(found: &Captures) -> Option<Call> {
    let label = match (found.name("label"), found.name("time")) {
        (Some(_), Some(_)) => return None,
        (label, time) => label.or(time).map(|label| label.as_str()),
    };
    // "Remove 5 minutes from the timer" and "cancel all but the tea timer" name no timer.
    let is_clause = regex!(r"\b(from|off|on|to|in|but|except|and|then|timers?)\b");
    let is_name = |label: &str| seconds_in(label).is_some() || !is_clause.is_match(label);
    label.is_none_or(is_name).then(|| ("cancel_timer", json!({"label": label})))
}

fn set_timer(found: &Captures) -> Option<Call> {
    let label = found.name("label").map(|label| label.as_str());
    let is_unsupported = regex!(r"^(no|daily|hourly|weekly|repeating|recurring|tomorrow)$");
    if label.is_some_and(|label| is_unsupported.is_match(label)) {
        return None;
    }
    Some(("set_timer", json!({"seconds": seconds_in(&found["time"])?, "label": label})))
}

/// A spoken duration: "1 hour and 5 minutes", "half an hour", "2 and a half minutes".
fn seconds_in(text: &str) -> Option<f64> {
    let text = regex!(r"half an? |an? half ").replace_all(text, "0.5 ");
    let text = regex!(r"(a )?quarter of an ").replace_all(&text, "0.25 ");
    let text = regex!(r"\ban? (?<rest>sec|min|hour|day)").replace_all(&text, "1 $rest");
    let part = regex!(
        r"(?<amount>\d+(\.\d+)?)(?<half> and 0\.5)? ?(?<unit>sec|min|hour|day)(ond|ute)?s?(?<more> and a half)?( and)? ?"
    );
    let seconds = |part: Captures| {
        let half = if part.name("half").or(part.name("more")).is_some() { 0.5 } else { 0.0 };
        let unit = match &part["unit"] {
            "sec" => 1.0,
            "min" => 60.0,
            "hour" => 3600.0,
            _ => 86_400.0,
        };
        Some((part["amount"].parse::<f64>().ok()? + half) * unit)
    };
    part.replace_all(&text, "").is_empty().then(|| part.captures_iter(&text).map(seconds).sum())?
}

fn expression(words: &str) -> Option<String> {
    static PATTERNS: LazyLock<Vec<Regex>> =
        LazyLock::new(|| OPERATORS.iter().map(|(pattern, _)| compile(pattern)).collect());
    let mut sum = words.to_string();
    for (pattern, (_, symbol)) in PATTERNS.iter().zip(OPERATORS) {
        sum = pattern.replace_all(&sum, *symbol).into();
    }
    let is_sum = regex!(r"^([\d\s.,+\-*/^()]|% of|sqrt)+$").is_match(&sum);
    (is_sum && regex!(r"[\d)] ?([+\-*/^]|% of).*\d|sqrt").is_match(&sum)).then_some(sum)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn asked(text: &str) -> String {
        let tool =
            |name, key: &str, values| ToolSpec::new(name, "", json!({key: {"enum": values}}), &[]);
        let gestures =
            tool("gesture", "name", vec!["look_left", "look_ahead", "nod", "shake_head", "bow"]);
        let tools = vec![gestures, tool("set_face", "expression", vec!["happy", "sad"])].into();
        let messages = vec![Message::User { text: text.into() }];
        match answer(&ChatRequest { messages, tools, ..ChatRequest::default() }) {
            Some(Answer::Call(call)) => format!("{} {}", call.name, call.arguments),
            Some(Answer::Say(text)) => text,
            None => "chat".into(),
        }
    }

    #[test]
    fn commands_call_tools_and_the_rest_is_chat() {
        for (text, expected) in [
            ("What time is it?", "get_time {}"),
            ("Could you tell me the time, please?", "get_time {}"),
            ("Do you know what time it is right now?", "get_time {}"),
            ("What’s the date today?", "get_date {}"),
            ("what day is it", "get_date {}"),
            ("what is 12 times 7", r#"calculate {"expression":"12 * 7"}"#),
            ("What's twenty-one divided by three?", r#"calculate {"expression":"21 / 3"}"#),
            ("What is 15 percent of 1,200.5?", r#"calculate {"expression":"15% of 1,200.5"}"#),
            ("the square root of nine", r#"calculate {"expression":"sqrt(9)"}"#),
            ("What is 12x7?", r#"calculate {"expression":"12*7"}"#),
            ("Cancel all timers.", r#"cancel_timer {"label":null}"#),
            ("stop the tea timer", r#"cancel_timer {"label":"tea"}"#),
            ("How long is left on my timer?", "list_timers {}"),
            ("Remind me in a minute to stir", r#"set_timer {"label":"stir","seconds":60.0}"#),
            ("set a pasta timer for 9 minutes", r#"set_timer {"label":"pasta","seconds":540.0}"#),
            ("Be quiet for ten minutes.", r#"be_quiet {"minutes":10.0}"#),
            ("Go to sleep", "be_quiet {}"),
            ("What's the weather like in New York?", CANNOT_KNOW),
            ("Look left.", r#"gesture {"name":"look_left"}"#),
            ("Could you turn your head to the left?", r#"gesture {"name":"look_left"}"#),
            ("Look at me", r#"gesture {"name":"look_ahead"}"#),
            ("Nod your head!", r#"gesture {"name":"nod"}"#),
            ("shake your head", r#"gesture {"name":"shake_head"}"#),
            ("Take a bow", r#"gesture {"name":"bow"}"#),
            ("Smile, please.", r#"set_face {"expression":"happy"}"#),
            ("Please remember that my dog is Rex.", r#"remember {"text":"my dog is Rex."}"#),
            ("Can you remember that I like jazz?", r#"remember {"text":"I like jazz"}"#),
            ("Don't forget that Jo is 9", r#"remember {"text":"Jo is 9"}"#),
            ("Forget my dog's name.", r#"forget {"query":"my dog's name."}"#),
            ("What do you remember?", r#"recall {"query":""}"#),
            ("Do you remember my dog's name?", r#"recall {"query":"my dog's name"}"#),
            ("Remember when we went sailing?", "chat"),
            ("Forget about it.", "chat"),
            ("Where are my keys?", memories::NOT_TOLD),
            ("Look out!", "chat"),
            ("Any news?", CANNOT_KNOW),
            ("What time is it in Tokyo?", "chat"),
            ("What is 42?", "chat"),
            ("I have good news", "chat"),
            ("Set a timer for when I get home", TIMER_USAGE),
            ("My locker code?", memories::NOT_TOLD),
            ("My head hurts", "chat"),
            ("", "chat"),
        ] {
            assert_eq!(asked(text), expected, "{text}");
        }
    }

    #[test]
    fn a_partly_understood_command_runs_no_other_action() {
        for verb in ["pause", "resume", "add", "extend", "reset", "restart", "snooze", "change"] {
            for object in ["timer for 5 minutes", "the 5 minute timer", "5 minutes to the timer"] {
                assert_eq!(asked(&format!("{verb} {object}")), TIMER_USAGE, "{verb} {object}");
            }
        }
        for (text, expected) in [
            ("Cancel timer for 5 minutes", r#"cancel_timer {"label":"5 minutes"}"#),
            ("Cancel the 5 minute timer", r#"cancel_timer {"label":"5 minute"}"#),
            ("Forget the tea timer", r#"cancel_timer {"label":"tea"}"#),
            ("How long is left on the 5 minute timer?", "list_timers {}"),
            ("Remove 5 minutes from the timer", TIMER_USAGE),
            ("Cancel all but the tea timer", TIMER_USAGE),
            ("Stop the tea timer for 5 minutes", TIMER_USAGE),
            ("Make the timer 5 minutes", TIMER_USAGE),
            ("Don't set a timer for 5 minutes", TIMER_USAGE),
            ("Set a daily timer for 5 minutes", TIMER_USAGE),
            ("Set a timer for 5 sections", TIMER_USAGE),
            ("Turn left", r#"gesture {"name":"look_left"}"#),
            ("Turn ahead", "chat"),
        ] {
            assert_eq!(asked(text), expected, "{text}");
        }
    }

    #[test]
    fn recalled_memories_about_something_else_are_not_read() {
        let recalled = "You told me that your safe code is 1. You told me that your bike is red.";
        assert_eq!(memories::filter_recalled("my locker code", recalled), memories::NOT_TOLD);
        assert_eq!(
            memories::filter_recalled("bikes", recalled),
            "You told me that your bike is red."
        );
        assert_eq!(memories::filter_recalled("", recalled), recalled);
    }

    #[test]
    fn durations_are_read_as_spoken() {
        for (text, seconds) in [
            ("Set a timer for 30 seconds.", 30.0),
            ("set a timer for one second", 1.0),
            ("Set a timer for three hours and ten minutes.", 11_400.0),
            ("timer for half an hour", 1800.0),
            ("Start a five-minute timer", 300.0),
            ("set a thirty second timer", 30.0),
            ("set a timer for two and a half minutes", 150.0),
            ("Set a timer for an hour and a half, please", 5400.0),
        ] {
            let expected = json!({"label": null, "seconds": seconds});
            assert_eq!(asked(text), format!("set_timer {expected}"), "{text}");
        }
    }
}
