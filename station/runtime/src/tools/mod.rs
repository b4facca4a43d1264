//! The tools that need the world: the clock, and arithmetic. Timers are the brain's own.

mod arithmetic;

use serde_json::{Value, json};
use vocabulary::ToolSpec;

use crate::Clock;

pub(crate) fn specs() -> Vec<ToolSpec> {
    let expression = json!({"expression": {"type": "string", "description": "Like (2+3)*4^2"}});
    vec![
        ToolSpec::new("get_time", "The local time of day.", json!({}), &[]),
        ToolSpec::new("get_date", "Today's weekday and date.", json!({}), &[]),
        ToolSpec::new("calculate", "Work out arithmetic exactly.", expression, &["expression"]),
    ]
}

pub(crate) async fn call(name: String, arguments: Value, clock: Clock) -> Result<String, String> {
    match name.as_str() {
        "get_time" => Ok(clock.local().strftime("It is %-I:%M %p.").to_string()),
        "get_date" => Ok(clock.local().strftime("It is %A, %B %-d, %Y.").to_string()),
        "calculate" => {
            let expression = match &arguments["expression"] {
                Value::String(text) => text.clone(),
                Value::Number(number) => number.to_string(),
                _ => return Err("the expression is missing".into()),
            };
            let result = tokio::task::spawn_blocking(move || arithmetic::calculate(&expression));
            result.await.map_err(arithmetic::report_failure)?
        }
        _ => Err(format!("there is no tool named {name:?}")),
    }
}
