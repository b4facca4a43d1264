//! Tool calls. Those that change the conversation itself are answered here, so that they replay.

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use vocabulary::{ToolCall, ToolSpec};

use crate::{Brain, Effect, Kind, language::spoken_duration, turn::QuietFor};

const LONGEST_QUIET_MINUTES: f64 = 10_080.0;

/// The tools that the brain answers itself.
pub fn own() -> Vec<ToolSpec> {
    let label = json!({"type": "string", "description": "What the timer is for"});
    vec![
        ToolSpec::new(
            "set_timer",
            "Start a timer. You announce it when it is due.",
            json!({"seconds": {"type": "number"}, "label": label}),
            &["seconds"],
        ),
        ToolSpec::new("list_timers", "The running timers and their time left.", json!({}), &[]),
        ToolSpec::new(
            "cancel_timer",
            "Cancel the timer with this label, or all timers.",
            json!({"label": label}),
            &[],
        ),
        ToolSpec::new(
            "be_quiet",
            "Stop answering after this reply, for some minutes or until woken. Only when asked to.",
            json!({"minutes": {"type": "number"}}),
            &[],
        ),
    ]
}

#[derive(Deserialize)]
struct SetTimer {
    seconds: f64,
    label: Option<String>,
}

#[derive(Deserialize)]
struct CancelTimer {
    label: Option<String>,
}

#[derive(Deserialize)]
struct BeQuiet {
    minutes: Option<f64>,
}

impl Brain {
    /// Starts the calls that the turn's model has asked for.
    pub(crate) fn run_tools(&mut self) {
        while let Some(turn) = &mut self.turn
            && let Some((request, call)) = turn.start_call(&mut self.cx)
        {
            let parsed = arguments_of(&call);
            let shown = parsed.clone().unwrap_or_else(|_| call.arguments.clone().into());
            self.cx.note(turn.event(Kind::ToolCall { name: call.name.clone(), arguments: shown }));
            let outcome = match turn.recorded_result() {
                Some(result) => Ok(Outcome::Done(result)),
                None => parsed.and_then(|parsed| self.run_own(&call.name, parsed)),
            };
            let result = match outcome {
                Ok(Outcome::Done(text)) => text,
                Ok(Outcome::Outside(arguments)) => {
                    self.cx.perform(Effect::Call { request, name: call.name, arguments });
                    continue;
                }
                Err(error) => format!("Error: {error}."),
            };
            if let Some(turn) = &mut self.turn {
                turn.tool_answered(&mut self.cx, request, &result);
            }
        }
    }

    fn run_own(&mut self, name: &str, arguments: Value) -> Result<Outcome, String> {
        let (now, timers) = (self.cx.now(), &mut self.kept.timers);
        let text = match name {
            "set_timer" => {
                let SetTimer { seconds, label } = typed(arguments)?;
                self.cx.perform(Effect::Keep);
                timers.set(now, seconds, label.as_deref())?
            }
            "list_timers" => timers.list(now),
            "cancel_timer" => {
                let CancelTimer { label } = typed(arguments)?;
                self.cx.perform(Effect::Keep);
                timers.cancel(label.as_deref())
            }
            "be_quiet" => self.promise_quiet(typed(arguments)?)?,
            _ if self.tools.iter().any(|tool| tool.name == name) => {
                return Ok(Outcome::Outside(arguments));
            }
            _ => return Err(format!("there is no tool named {name:?}")),
        };
        Ok(Outcome::Done(text))
    }

    /// Quiet mode begins when the turn settles, so that it can be confirmed aloud.
    fn promise_quiet(&mut self, BeQuiet { minutes }: BeQuiet) -> Result<String, String> {
        if minutes.is_some_and(|minutes| minutes <= 0.0 || minutes > LONGEST_QUIET_MINUTES) {
            return Err("I can be quiet for up to seven days".into());
        }
        if let Some(turn) = &mut self.turn {
            turn.quiet_after = Some(QuietFor { minutes });
        }
        Ok(match minutes {
            Some(minutes) => {
                format!("I'll be quiet for {}.", spoken_duration((minutes * 60.0).round() as u32))
            }
            None => "I'll be quiet until you say my name and tell me to wake up.".into(),
        })
    }
}

enum Outcome {
    Done(String),
    /// The runtime has this tool.
    Outside(Value),
}

fn arguments_of(call: &ToolCall) -> Result<Value, String> {
    let text = Some(call.arguments.trim()).filter(|text| !text.is_empty()).unwrap_or("null");
    match serde_json::from_str(text) {
        Ok(Value::Null) => Ok(json!({})),
        Ok(object @ Value::Object(_)) => Ok(object),
        Ok(_) => Err("the arguments must be a JSON object".into()),
        Err(error) => Err(format!("the arguments are not valid JSON: {error}")),
    }
}

fn typed<T: DeserializeOwned>(arguments: Value) -> Result<T, String> {
    serde_json::from_value(arguments).map_err(|error| format!("bad arguments: {error}"))
}

/// The call as history keeps it. Providers refuse a history whose arguments are not JSON.
pub(crate) fn storable(call: &ToolCall) -> ToolCall {
    let arguments = arguments_of(call).unwrap_or_else(|_| json!({})).to_string();
    ToolCall { arguments, ..call.clone() }
}
