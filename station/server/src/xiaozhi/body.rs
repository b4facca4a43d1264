//! Moves a robot through its own tools.
//!
//! Such a robot queues ten moves, freezes at the next, and can only be stopped by sending it home.
//! So a joint's move is dealt out in short steps, one at a time, and a stop deals out no more.

use std::collections::BTreeMap;

use bodylink::{
    Goal, Pose, Profile,
    protocol::{FromPeer, Telemetry},
};
use serde_json::{Value, json};
use vocabulary::Time;

use super::{
    board::Joints,
    effect::Effect,
    mcp::{Mcp, Purpose},
    tools::Tools,
};

/// The shortest step that the firmware takes, and the longest that a stop may have to wait for.
const STEP_MS: (u32, u32) = (100, 300);
/// The firmware rests after each move. Without this, its queue would slowly fill.
const REST_MS: u32 = 30;
const MAX_ACTIONS: u32 = 8;
const STATUS_MS: u32 = 500;
/// How long an action is taken to last, on a robot that can neither report its end nor be stopped.
const BLIND_MS: u32 = 5000;
/// The same for a robot that has a stop tool. A spoken "stop" halts it only during this time.
const STOPPABLE_BLIND_MS: u32 = 30_000;

pub(super) struct Body {
    stop_calls: Vec<Value>,
    joints: Option<&'static Joints>,
    status: Option<&'static str>,
    pub profile: Profile,
    /// Where the steps so far have sent the joints. One that is missing is at home.
    pub pose: Pose,
    glides: BTreeMap<String, Glide>,
    next_step: Time,
    acting: Option<Acting>,
}

struct Glide {
    target: f64,
    degrees_a_ms: f64,
}

/// Motion that the robot's own tools began.
struct Acting {
    actions: u32,
    check_at: Time,
    /// It is also idle for a moment between two actions, so once is not enough.
    seemed_idle: bool,
}

impl Body {
    pub fn new(tools: &Tools) -> Self {
        let board = tools.board();
        let joints = board.joints.as_ref().filter(|joints| tools.has(joints.tool));
        let parse = |joints: &Joints| Profile::parse(joints.profile).expect("it is tested");
        Self {
            stop_calls: tools.list_stop_calls(),
            joints,
            status: board.status.filter(|status| tools.has(status)),
            profile: joints.map(parse).unwrap_or_default(),
            pose: Pose::new(),
            glides: BTreeMap::new(),
            next_step: Time::default(),
            acting: None,
        }
    }

    pub fn aim(&mut self, goals: BTreeMap<String, Goal>) {
        for (part, Goal { degrees, duration_ms }) in goals {
            let Some(joint) = self.profile.joints.get(&part) else { continue };
            let distance = (degrees - self.pose.get(&part).unwrap_or(&0.0)).abs().max(1.0);
            let degrees_a_ms = (distance / f64::from(duration_ms)).min(joint.speed / 1000.0);
            self.glides.insert(part, Glide { target: degrees, degrees_a_ms });
        }
    }

    /// Counts a call of a tool that moves, unless the robot's queue is nearly full.
    pub fn act(&mut self, now: Time) -> Result<(), String> {
        let actions = self.acting.as_ref().map_or(0, |acting| acting.actions) + 1;
        if actions > MAX_ACTIONS && self.status.is_some() {
            return Err(format!("it already has {MAX_ACTIONS} actions to finish"));
        }
        let check_at = now.after(match self.status {
            Some(_) => STATUS_MS,
            None if self.stop_calls.is_empty() => BLIND_MS,
            None => STOPPABLE_BLIND_MS,
        });
        self.acting = Some(Acting { actions, check_at, seemed_idle: false });
        self.glides.clear();
        self.pose.clear();
        Ok(())
    }

    /// Returns the calls that stop the robot, if it needs any.
    pub fn stop(&mut self) -> Result<Vec<Value>, String> {
        self.glides.clear();
        if self.acting.is_some() && self.stop_calls.is_empty() {
            return Err("this robot has no way to be stopped".into());
        }
        let may_be_acting = self.acting.take().is_some() || self.status.is_none();
        Ok(if may_be_acting { self.stop_calls.clone() } else { Vec::new() })
    }

    pub fn status_is(&mut self, idle: bool, out: &mut Vec<Effect>) {
        if let Some(acting) = &mut self.acting
            && std::mem::replace(&mut acting.seemed_idle, idle)
            && idle
        {
            self.rest(out);
        }
    }

    fn rest(&mut self, out: &mut Vec<Effect>) {
        self.acting = None;
        out.push(self.report());
    }

    /// The link takes any call of a tool that moves for motion, until it is told otherwise.
    pub fn report(&self) -> Effect {
        let telemetry = Telemetry { moving: Some(self.acting.is_some()), ..Telemetry::default() };
        Effect::Report(FromPeer::Telemetry(telemetry))
    }

    pub fn deadline(&self, mcp: &Mcp) -> Option<Time> {
        match &self.acting {
            Some(acting) => (!mcp.awaits(Purpose::Status)).then_some(acting.check_at),
            None => {
                (!self.glides.is_empty() && !mcp.awaits(Purpose::Step)).then_some(self.next_step)
            }
        }
    }

    pub fn poll(&mut self, now: Time, mcp: &mut Mcp, out: &mut Vec<Effect>) {
        if self.deadline(mcp).is_none_or(|at| at > now) {
            return;
        }
        match (&mut self.acting, self.status, self.joints) {
            (Some(acting), Some(name), _) => {
                acting.check_at = now.after(STATUS_MS);
                out.push(mcp.request(now, Purpose::Status, json!({"name": name, "arguments": {}})));
            }
            (Some(_), None, _) => self.rest(out),
            (None, _, Some(joints)) => {
                out.push(mcp.request(now, Purpose::Step, self.step(now, joints)))
            }
            (None, _, None) => {}
        }
    }

    fn step(&mut self, now: Time, joints: &Joints) -> Value {
        let left_ms = |(part, glide): (&String, &Glide)| {
            ((glide.target - self.pose.get(part).unwrap_or(&0.0)).abs() / glide.degrees_a_ms).ceil()
                as u32
        };
        let ms = self.glides.iter().map(left_ms).max().unwrap_or(0).clamp(STEP_MS.0, STEP_MS.1);
        self.next_step = now.after(ms + REST_MS);
        for (part, glide) in &self.glides {
            let (at, reach) =
                (self.pose.entry(part.clone()).or_default(), glide.degrees_a_ms * f64::from(ms));
            *at = glide.target.clamp(*at - reach, *at + reach);
        }
        // Otto sends home any joint that a step leaves out.
        let angle = |&(part, key): &(&str, &str)| {
            let at =
                *self.pose.get(part).filter(|at| **at != 0.0 || self.glides.contains_key(part))?;
            let joint = &self.profile.joints[part];
            Some((
                key.to_string(),
                json!(joint.zero.unwrap_or(0) + joint.directed(at).round() as i32),
            ))
        };
        let angles = joints.keys.iter().filter_map(angle).collect();
        self.glides.retain(|part, glide| self.pose[part] != glide.target);
        json!({"name": joints.tool, "arguments": (joints.arguments)(angles, ms)})
    }
}
