//! Tools from outside the station.

use bodylink::protocol::ToPeer;
use futures::FutureExt;
use serde_json::{Value, json};

use crate::fakes::{reply_to, run};

fn adapter(tools: Value) -> bodylink::protocol::Hello {
    serde_json::from_value(json!({"id": "lamp", "roles": ["adapter"], "tools": tools})).unwrap()
}

#[test]
fn arguments_that_do_not_fit_the_schema_never_reach_the_device() {
    run("", json!({}), async |_, bot| {
        let level = json!({"level": {"type": "integer", "maximum": 9}});
        let tools = json!([
            {"name": "dim", "parameters": {"type": "object", "properties": level, "required": ["level"]}},
            {"name": "odd", "parameters": {"type": "object", "required": 1}},
        ]);
        let mut link = bot.greet(adapter(tools), false).await.unwrap();
        assert!(matches!(link.next().await, Some(ToPeer::Welcome { .. })));
        for (call, why) in [
            (r#"dim {"level": 10}"#, "level: 10 is greater than the maximum of 9"),
            (r#"dim {"level": "low"}"#, "is not of type"),
            ("dim {}", "is a required property"),
            ("odd {}", "its JSON Schema is wrong"),
        ] {
            let reply = reply_to(&bot, &format!("Call {call}")).await;
            assert!(reply.contains(why), "{reply}");
        }
        assert!(link.next().now_or_never().flatten().is_none());
    });
}

#[test]
fn the_stations_own_names_are_reserved() {
    run("", json!({}), async |_, bot| {
        for name in ["set_timer", "calculate", "move", "remember", "recall", "forget", "look"] {
            let refused = bot.greet(adapter(json!([{"name": name}])), false).await.err().unwrap();
            assert!(refused.to_string().contains(&format!("a tool named {name}")), "{refused}");
        }
    });
}
