//! The body's state machine, on virtual time.

use std::collections::BTreeMap;

use bodylink::{mock::MockProfile, *};
use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use vocabulary::Time;

const TICK_S: f64 = TICK_MS as f64 / 1000.0;

/// A body, and a driver that checks every setpoint against the limits.
struct Bench {
    body: Body,
    now: Time,
    /// For each joint: its last setpoint, when that was, and its speed.
    driven: BTreeMap<String, (f64, Time, f64)>,
    orders: Vec<Order>,
}

impl Bench {
    fn new(profile: Profile) -> Self {
        let mut body = Body::new(profile, &Pose::new());
        body.feedback(Time(0), Feedback::Online(BTreeMap::new()));
        let driven =
            body.pose().into_iter().map(|(part, at)| (part, (at, Time(-1000), 0.0))).collect();
        Self { body, now: Time(0), driven, orders: Vec::new() }
    }

    fn wait(&mut self, ms: u32) {
        let end = self.now.after(ms);
        loop {
            self.body.poll(self.now).into_iter().for_each(|order| self.check(order));
            match self.body.deadline() {
                Some(at) if at <= end => self.now = at,
                _ => break self.now = end,
            }
        }
    }

    fn check(&mut self, order: Order) {
        let joints = &self.body.profile().joints;
        match &order {
            Order::Follow(pose) => {
                for (part, &degrees) in pose {
                    let (joint, (before, at, speed)) = (&joints[part], self.driven[part]);
                    let new_speed = (degrees - before) / TICK_S;
                    assert!((joint.min..=joint.max).contains(&degrees), "{part} is at {degrees}");
                    assert!(self.now.since(at) >= TICK_MS, "two steps in one tick");
                    assert!(new_speed.abs() <= joint.speed + 1e-6, "{part} goes at {new_speed}");
                    assert!(
                        (new_speed - speed).abs() <= joint.acceleration * TICK_S + 1e-6,
                        "{part} jerks"
                    );
                    self.driven.insert(part.clone(), (degrees, self.now, new_speed));
                }
            }
            Order::Begin(goals) => {
                for (part, goal) in goals {
                    let (joint, distance) =
                        (&joints[part], (goal.degrees - self.driven[part].0).abs());
                    assert!((joint.min..=joint.max).contains(&goal.degrees));
                    assert!(distance <= joint.speed * f64::from(goal.duration_ms) / 1000.0 + 1e-6);
                }
            }
            Order::Hold { pose, .. } => {
                for (part, &degrees) in pose {
                    self.driven.insert(part.clone(), (degrees, self.driven[part].1, 0.0));
                }
            }
            Order::Relax(_) | Order::Recover => {}
        }
        self.orders.push(order);
    }

    fn aim(&mut self, holder: Holder, part: &str, aim: Aim) -> Result<Accepted, Refusal> {
        self.body.command(self.now, holder, [(part.into(), aim)].into())
    }

    fn turn(&mut self, holder: Holder, part: &str, degrees: f64) -> Result<Accepted, Refusal> {
        self.aim(holder, part, Aim { degrees: Some(degrees), ..Aim::default() })
    }

    fn sense(&mut self, degrees: f64, celsius: f64) -> Option<FaultKind> {
        let readings = [("neck".into(), Reading { degrees, celsius: Some(celsius) })].into();
        self.body.feedback(self.now, Feedback::Readings(readings)).map(|fault| fault.kind)
    }

    fn at(&self, part: &str) -> f64 {
        self.body.state().parts[part].degrees
    }
}

#[test]
fn pulses_and_angles_are_clamped_and_moves_take_their_time() {
    let mut bench = Bench::new(Profile::desk());
    let moved = bench
        .aim(Holder::Console, "neck", Aim { pulse_us: Some(2500.0), ..Aim::default() })
        .unwrap();
    assert_eq!((moved.targets["neck"], moved.clamped), (35.0, vec!["neck".into()]));
    bench
        .aim(
            Holder::Console,
            "foot",
            Aim { pulse_us: Some(1000.0), duration_ms: 2000, degrees: None },
        )
        .unwrap();
    bench.wait(1000);
    assert!((bench.at("foot") + 22.5).abs() < 1.0, "{}", bench.at("foot"));
    bench.wait(1040);
    assert_eq!((bench.at("neck"), bench.at("foot"), bench.body.is_moving()), (35.0, -45.0, false));
}

#[test]
fn a_body_is_held_only_after_it_acknowledges_the_latest_hold() {
    let mut bench = Bench::new(Profile::desk());
    bench.body.halt();
    bench.body.set_estop(true);
    let get_hold_id = |order| if let Order::Hold { id, .. } = order { Some(id) } else { None };
    let ids = Vec::from_iter(bench.body.poll(bench.now).into_iter().filter_map(get_hold_id));
    for (feedback, expected) in [
        (Feedback::Held { id: ids[0] }, false),
        (Feedback::Held { id: ids[1] }, true),
        (Feedback::Lost("unplugged".into()), false),
        (Feedback::Online(BTreeMap::new()), false),
    ] {
        bench.body.feedback(bench.now, feedback.clone());
        assert_eq!(bench.body.state().held, expected, "{feedback:?}");
    }
}

#[test]
fn a_stronger_holder_takes_over_until_its_lease_runs_out() {
    let mut bench = Bench::new(Profile::desk());
    bench.body.gesture(bench.now, Holder::Brain, "dance").unwrap();
    bench.wait(100);
    bench.turn(Holder::Console, "foot", 10.0).unwrap();
    assert_eq!(bench.turn(Holder::Brain, "neck", 5.0), Err(Refusal::Outranked(Holder::Console)));
    bench.wait(5000);
    assert_eq!(
        (bench.at("neck"), bench.at("foot"), bench.body.lease(bench.now)),
        (0.0, 10.0, None)
    );
    bench.turn(Holder::Idle, "neck", 30.0).unwrap();
    bench.wait(100);

    let held = bench.at("neck");
    bench.body.set_estop(true);
    bench.wait(60_000);
    assert_eq!(
        (bench.turn(Holder::Console, "neck", 0.0), bench.at("neck")),
        (Err(Refusal::Estop), held)
    );
}

#[test]
fn a_gesture_ends_on_the_same_pose_from_anywhere() {
    for start in [-90.0, 0.0, 85.0] {
        let mut bench = Bench::new(Profile::desk());
        bench.turn(Holder::Brain, "foot", start).unwrap();
        bench.wait(2000);
        bench.body.gesture(bench.now, Holder::Brain, "shake_head").unwrap();
        bench.wait(5000);
        assert_eq!(bench.at("foot"), 0.0);
    }
}

#[test]
fn a_stall_heat_or_a_lost_link_holds_the_body_until_it_recovers() {
    type Cause = fn(&mut Bench) -> Option<FaultKind>;
    let causes: [(Cause, _); 3] = [
        (
            |bench| {
                (0..20).find_map(|_| {
                    bench.wait(100);
                    bench.sense(0.0, 30.0)
                })
            },
            FaultKind::Stall,
        ),
        (|bench| bench.sense(0.0, 80.0), FaultKind::Overheat),
        (
            |bench| bench.body.feedback(bench.now, Feedback::Lost("gone".into())).map(|f| f.kind),
            FaultKind::Link,
        ),
    ];
    for (cause, kind) in causes {
        let mut bench = Bench::new(Profile::desk());
        bench.turn(Holder::Console, "neck", -60.0).unwrap();
        bench.wait(0);
        assert_eq!(cause(&mut bench), Some(kind));
        bench.wait(1000);
        assert!(
            matches!(bench.orders.last(), Some(Order::Hold { pose, .. }) if pose["neck"] == 0.0)
        );
        bench.body.feedback(bench.now, Feedback::Online(BTreeMap::new()));
        assert!(matches!(bench.turn(Holder::Console, "neck", 5.0), Err(Refusal::Fault(_))));
        bench.body.recover().unwrap();
        bench.turn(Holder::Console, "neck", 5.0).unwrap();
    }
}

#[test]
fn a_joint_found_past_its_limit_glides_in_from_there_and_then_relaxes() {
    let mut body = Body::new(
        Profile::parse("[joints.neck]\nmin = -10\nmax = 10\nrelax_ms = 500").unwrap(),
        &Pose::new(),
    );
    body.feedback(
        Time(0),
        Feedback::Online([("neck".into(), Reading { degrees: 50.0, celsius: None })].into()),
    );
    assert_eq!(body.poll(Time(0)), []);
    body.play(Time(0), Holder::Brain, &[Step { part: "neck".into(), ..Step::default() }]).unwrap();
    let orders = Vec::from_iter(std::iter::from_fn(|| Some(body.poll(body.deadline()?))).flatten());
    assert!(matches!(&orders[1], Order::Follow(pose) if (49.0..50.0).contains(&pose["neck"])));
    assert_eq!(orders.last(), Some(&Order::Relax("neck".into())));
}

#[test]
fn a_wrong_profile_is_explained() {
    let neck = "[joints.neck]\nmin = -10\nmax = 10\n";
    for (toml, why) in [
        ("[joints.neck]\nmin = 10\nmax = -10".into(), "min at most max"),
        (String::new(), "no joints"),
        (format!("{neck}sped = 3"), "unknown field `sped`"),
        (format!("drivr = 'sts'\n{neck}"), "unknown field `drivr`"),
        (format!("{neck}speed = nan"), "a speed of"),
        (format!("driver = 'sts'\n{neck}"), "a channel of its own"),
        (
            format!("{neck}[gestures]\nx = [{{ part = 'arm', degrees = 1 }}]"),
            "no part named \"arm\"",
        ),
        (
            format!("{neck}[gestures]\nx = [{{ part = 'neck', degrees = 1, relative = true }}]"),
            "absolute",
        ),
    ] {
        let error = Profile::parse(&toml).unwrap_err();
        assert!(error.contains(why), "{error}");
    }
    for name in ["desk", "rover", "aircraft"] {
        MockProfile::parse(MockProfile::built_in(name).unwrap()).unwrap();
    }
}

#[derive(Clone, Debug)]
enum Act {
    Wait(u32),
    Play(Holder, Vec<Step>),
    Pulse(Holder, f64),
    Withdraw(Holder),
    Trim(f64),
    Estop(bool),
    Halt,
}

fn act() -> impl Strategy<Value = Act> {
    let holder = || select(vec![Holder::Idle, Holder::Brain, Holder::Console]);
    let degrees = || prop_oneof![8 => -200.0..200.0, 1 => any::<f64>(), 1 => Just(f64::NAN)];
    let ms = || prop_oneof![Just(0), 0..1500_u32];
    let step = (select(vec!["a", "b"]), degrees(), ms(), ms(), any::<bool>()).prop_map(
        |(part, degrees, duration_ms, wait_ms, relative)| Step {
            part: part.into(),
            degrees,
            duration_ms,
            wait_ms,
            relative,
        },
    );
    prop_oneof![
        8 => prop_oneof![0..60_u32, 0..900_u32].prop_map(Act::Wait),
        8 => (holder(), prop::collection::vec(step, 1..4)).prop_map(|(holder, steps)| Act::Play(holder, steps)),
        2 => (holder(), -500.0..4000.0).prop_map(|(holder, us)| Act::Pulse(holder, us)),
        2 => holder().prop_map(Act::Withdraw),
        1 => (-45.0..45.0).prop_map(Act::Trim),
        1 => prop::bool::weighted(0.3).prop_map(Act::Estop),
        1 => Just(Act::Halt),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(300) })]

    #[test]
    fn no_commands_pass_a_limit_of_angle_speed_or_acceleration(
        (min, span, speed, acceleration) in (-90.0..20.0, 0.0..120.0, 5.0..600.0, 20.0..9000.0),
        acts in prop::collection::vec(act(), 1..40),
    ) {
        let limits: [f64; 4] = [min, min + span, speed, acceleration];
        let [min, max, speed, acceleration] = limits;
        let joint = format!("min = {min:?}\nmax = {max:?}\nspeed = {speed:?}\nacceleration = {acceleration:?}");
        let mut bench = Bench::new(Profile::parse(&format!("[joints.a]\n{joint}\n[joints.b]\n{joint}\nrelax_ms = 50")).unwrap());
        for act in acts {
            match act {
                Act::Wait(ms) => bench.wait(ms),
                Act::Play(holder, steps) => drop(bench.body.play(bench.now, holder, &steps)),
                Act::Pulse(holder, us) => drop(bench.aim(holder, "a", Aim { pulse_us: Some(us), ..Aim::default() })),
                Act::Withdraw(holder) => bench.body.withdraw(bench.now, holder),
                Act::Trim(degrees) => bench.body.set_trim(bench.now, "b", degrees),
                Act::Estop(on) => bench.body.set_estop(on),
                Act::Halt => bench.body.halt(),
            }
        }
        bench.wait(600_000);
        prop_assert_eq!(bench.body.deadline(), None);
    }
}
