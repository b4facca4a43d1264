//! What the model is told that it can do and sense, and what happens when it does.

use std::{collections::BTreeSet, future::ready, sync::Arc};

use bodylink::{Accepted, FaultKind, Holder, Profile, Refusal, Step};
use brain::{Abilities, Input, Output};
use futures::{FutureExt, future::BoxFuture};
use serde_json::{Value, json};
use vocabulary::ToolSpec;

use super::{Motion, face::EXPRESSIONS, link::Acknowledged, mind, task::Task};
use crate::tools;

impl Task {
    /// The names of the station's own tools, even those not on offer now. No other may have one.
    pub fn reserved_names(&self) -> Vec<String> {
        let body = body_tools(self.limbs.body.profile()).map(|(tool, _)| tool);
        let own = brain::own_tools().into_iter().chain(tools::specs()).chain(body);
        own.map(|tool| tool.name).chain(mind::TOOL_NAMES.map(String::from)).collect()
    }

    /// Tells the brain, if anything has changed.
    pub fn offer_abilities(&mut self) {
        for loss in self.shared.mcp.losses(&self.id, &self.abilities.tools) {
            self.note(loss);
        }
        let profile = self.limbs.body.profile();
        let mut tools = tools::specs();
        tools.extend(body_tools(profile).into_iter().filter_map(|(tool, has)| has.then_some(tool)));
        tools.extend(self.mind_tools());
        let mut taken = BTreeSet::from_iter(self.reserved_names());
        let outside = self.peer_tools().chain(self.shared.mcp.tools(&self.id));
        tools.extend(outside.filter(|tool| taken.insert(tool.name.clone())));

        // The embedded model is too small to use cues, and would read them out.
        let cues = Vec::from_iter(
            EXPRESSIONS.into_iter().chain(profile.gestures.keys().map(String::as_str)),
        );
        let guide = (!self.settings.llm.url.is_empty()).then(|| {
            let how = "To act as you speak, put a cue before its word, as in \"[happy] Hello!\"";
            format!("{how} The cues are: {}.", cues.join(", "))
        });
        let abilities = Abilities { tools: Arc::new(tools), guide };
        if self.abilities != abilities {
            self.abilities = abilities.clone();
            self.later.push_back(Input::Abilities(abilities));
        }
    }

    /// Starts a call. Its result can be read aloud as it is, unless it comes from outside.
    pub fn use_tool(
        &mut self,
        name: &str,
        arguments: Value,
    ) -> BoxFuture<'static, Result<String, String>> {
        if let Some(result) = self.use_mind_tool(name, &arguments) {
            return result;
        }
        let text = |key: &str| arguments[key].as_str().unwrap_or_default().to_lowercase();
        let result = match name {
            "move" => serde_json::from_value::<Step>(arguments)
                .map_err(|error| format!("bad arguments: {error}"))
                .and_then(|step| self.act(Motion::Steps(vec![step]))),
            "gesture" => self.act(Motion::Gesture(text("name"))),
            "set_face" => match self.set_face(&text("expression"), None) {
                Ok(Output::Offline) => Err("the face is offline".into()),
                result => result.map(|_| "Okay.".into()).map_err(|error| error.to_string()),
            },
            _ if tools::specs().iter().any(|tool| tool.name == name) => {
                return tools::call(name.into(), arguments, self.shared.clock.clone()).boxed();
            }
            _ => match self.check_arguments(name, &arguments) {
                Ok(()) => return self.use_outside_tool(name, arguments),
                Err(why) => Err(why),
            },
        };
        ready(result).boxed()
    }

    fn peer_tools(&self) -> impl Iterator<Item = ToolSpec> {
        self.links.iter().flat_map(|link| &link.hello.tools).map(|tool| ToolSpec {
            name: tool.name.clone(),
            description: tool.description.clone(),
            parameters: tool.parameters.clone(),
        })
    }

    /// A device or a server gets only a tool that is on offer, with arguments that fit its schema.
    fn check_arguments(&self, name: &str, arguments: &Value) -> Result<(), String> {
        let tool = self.abilities.tools.iter().find(|tool| tool.name == name);
        let tool = tool.ok_or_else(|| format!("there is no tool named {name:?}"))?;
        check_fit(name, &tool.parameters, arguments)
    }

    fn use_outside_tool(
        &mut self,
        name: &str,
        arguments: Value,
    ) -> BoxFuture<'static, Result<String, String>> {
        if self.peer_tools().all(|tool| tool.name != name)
            && let Some(result) = self.shared.mcp.call(&self.id, name, &arguments, &self.notes)
        {
            return result;
        }
        let sent = self.command_peer(Holder::Brain, None, name, arguments);
        async { sent?.await }.map(|done| describe(done.map_err(|e| e.to_string())?)).boxed()
    }

    /// A word in square brackets that is no cue was only an aside, and does nothing.
    pub fn cue(&mut self, name: &str) {
        if self.limbs.body.profile().gestures.contains_key(name) {
            self.move_body(Holder::Brain, Motion::Gesture(name.into())).ok();
        } else {
            self.set_face(name, None).ok();
        }
    }

    fn act(&mut self, motion: Motion) -> Result<String, String> {
        let Accepted { targets, clamped, .. } =
            self.move_body(Holder::Brain, motion).map_err(describe_refusal)?;
        let limit = |part: &String| {
            format!(" My {part} is at its limit, and stops at {} degrees.", targets[part])
        };
        Ok(clamped.iter().map(limit).fold("Okay.".into(), |said, limit| said + &limit))
    }
}

/// A link fault's message names a port and an OS error. The refusal's event has it.
fn describe_refusal(refusal: Refusal) -> String {
    match refusal {
        Refusal::Fault(fault) if fault.kind == FaultKind::Link => {
            "the link to the body was lost, and it holds until it is told to recover".into()
        }
        other => other.to_string(),
    }
}

/// Checks a tool's arguments against its JSON Schema.
pub(super) fn check_fit(name: &str, schema: &Value, arguments: &Value) -> Result<(), String> {
    let schema = jsonschema::validator_for(schema)
        .map_err(|error| format!("{name} cannot be used, as its JSON Schema is wrong: {error}"))?;
    schema.validate(arguments).map_err(|error| match error.instance_path().as_str() {
        "" => format!("bad arguments: {error}"),
        path => format!("bad arguments: {}: {error}", &path[1..]),
    })
}

/// Each with whether this body has a use for it.
fn body_tools(Profile { joints, gestures, .. }: &Profile) -> [(ToolSpec, bool); 3] {
    let range = |(name, joint): (&String, &bodylink::JointSpec)| {
        format!("{name}: {} to {} {}", joint.min, joint.max, joint.help).trim().to_string()
    };
    let ranges = Vec::from_iter(joints.iter().map(range)).join("; ");
    let step = json!({
        "part": {"type": "string", "enum": Vec::from_iter(joints.keys())},
        "degrees": {"type": "number", "description": ranges},
        "relative": {"type": "boolean"},
    });
    let gesture = json!({"name": {"type": "string", "enum": Vec::from_iter(gestures.keys())}});
    let face = json!({"expression": {"type": "string", "enum": EXPRESSIONS}});
    let step = ToolSpec::new("move", "Turn one part of your body.", step, &["part", "degrees"]);
    let gesture = ToolSpec::new("gesture", "Make a gesture when asked to.", gesture, &["name"]);
    let face = ToolSpec::new("set_face", "Make a face when asked to.", face, &["expression"]);
    [(step, !joints.is_empty()), (gesture, !gestures.is_empty()), (face, true)]
}

fn describe(Acknowledged { result, error, telemetry, .. }: Acknowledged) -> Result<String, String> {
    let mut text = match (error, result) {
        (Some(error), _) => return Err(format!("the device refused: {error}")),
        (_, Value::Null) => "Done.".into(),
        (_, Value::String(text)) => text,
        (_, result) => result.to_string(),
    };
    text.extend(telemetry.map(|values| format!(" It now reports {}", json!(values))));
    Ok(text)
}
