//! The serial drivers, with servos in the loop: real ones if `STATION_HIL_PORT` and
//! `STATION_HIL_PROFILE` name them, and otherwise each simulated kind on a pseudo-terminal.
//!
//! Real servos are moved by up to 20° from neutral.

use std::{
    env, fs,
    sync::mpsc::{self, Receiver},
    time::{Duration, Instant},
};

use bodylink::{sim::SimulatedBus, *};
use vocabulary::Time;

const KINDS: [(BusKind, &str); 4] = [
    (BusKind::Sts, "sts"),
    (BusKind::Scs, "scs"),
    (BusKind::Dynamixel, "dynamixel"),
    (BusKind::Firmata, "firmata"),
];
const TOLERANCE_DEGREES: f64 = 2.0;

struct Bench {
    body: Body,
    serial: Serial,
    feedback: Receiver<Feedback>,
    began: Instant,
    part: String,
    simulated: Option<SimulatedBus>,
}

impl Bench {
    fn open(port: String, profile: Profile, simulated: Option<SimulatedBus>) -> Self {
        let (report, feedback) = mpsc::channel();
        let report = move |feedback| drop(report.send(feedback));
        let serial = Serial::open(port, profile.driver.unwrap(), profile.clone(), report);
        let part = profile.joints.keys().next().unwrap().clone();
        let body = Body::new(profile, &Pose::new());
        let mut bench = Self { body, serial, feedback, began: Instant::now(), part, simulated };
        bench.until("online", |bench| bench.body.is_online());
        bench
    }

    /// One servo, mounted backwards, which if it has feedback is found 30° from its middle.
    fn simulate(kind: (BusKind, &str)) -> Self {
        Self::simulate_with(kind, |_| {})
    }

    fn simulate_with((kind, name): (BusKind, &str), configure: impl Fn(&mut sim::Servo)) -> Self {
        let bus = SimulatedBus::start(kind, [3]).unwrap();
        configure(bus.lock().servos.get_mut(&3).unwrap());
        bus.lock().servos.get_mut(&3).unwrap().degrees =
            if kind == BusKind::Firmata { 0.0 } else { 30.0 };
        let joint =
            "min = -90\nmax = 90\nspeed = 200\nacceleration = 2000\nchannel = 3\nreversed = true";
        let profile =
            Profile::parse(&format!("driver = '{name}'\n[joints.neck]\n{joint}")).unwrap();
        Self::open(bus.path().into(), profile, Some(bus))
    }

    fn now(&self) -> Time {
        Time(self.began.elapsed().as_millis() as i64)
    }

    /// Runs the body until the condition holds, and returns how long that took.
    fn until(&mut self, what: &str, done: impl Fn(&Self) -> bool) -> Duration {
        let began = Instant::now();
        while !done(self) {
            assert!(
                began.elapsed() < Duration::from_secs(60),
                "never {what}: {:?}",
                self.body.state()
            );
            self.body.poll(self.now()).into_iter().for_each(|order| self.serial.perform(order));
            if let Ok(feedback) = self.feedback.recv_timeout(Duration::from_millis(1)) {
                self.body.feedback(self.now(), feedback);
            }
        }
        began.elapsed()
    }

    /// Returns once the bus has carried every order given so far.
    fn ping(&mut self) -> Option<Duration> {
        self.body.poll(self.now()).into_iter().for_each(|order| self.serial.perform(order));
        let (done, answered) = mpsc::channel();
        self.serial.ping(move |took| done.send(took).unwrap());
        answered.recv().ok()?
    }

    fn turn(&mut self, from_neutral: f64, duration_ms: u32) -> f64 {
        let degrees = self.body.profile().joints[&self.part].neutral() + from_neutral;
        let step = Step { part: self.part.clone(), degrees, duration_ms, ..Step::default() };
        self.body.play(self.now(), Holder::Console, &[step]).unwrap().targets[&self.part]
    }

    /// Where the joint really is, as far as that can be known.
    fn degrees(&self) -> f64 {
        match &self.simulated {
            Some(bus) => -bus.lock().servos[&3].degrees,
            None => self.body.state().parts[&self.part].degrees,
        }
    }

    fn servo(&self, change: impl FnOnce(&mut sim::Servo)) {
        change(self.simulated.as_ref().unwrap().lock().servos.get_mut(&3).unwrap());
    }

    fn arrive(&mut self, target: f64) {
        self.until("there", |bench| {
            let believed = bench.body.state().parts[&bench.part].degrees;
            let error = (bench.degrees() - target).abs().max((believed - target).abs());
            !bench.body.is_moving() && error < TOLERANCE_DEGREES
        });
    }
}

/// One test, since a real port has room for only one. `--nocapture` prints the figures.
#[test]
fn response_time_accuracy_and_emergency_stop() {
    let real = env::var("STATION_HIL_PORT").ok().map(|port| {
        let path = env::var("STATION_HIL_PROFILE").expect("STATION_HIL_PROFILE names the profile");
        vec![Bench::open(port, Profile::parse(&fs::read_to_string(path).unwrap()).unwrap(), None)]
    });
    for mut bench in real.unwrap_or_else(|| KINDS.map(Bench::simulate).into()) {
        let (found, trip) =
            (bench.degrees(), (0..5).find_map(|_| bench.ping()).expect("it answers"));
        let target = bench.turn(20.0, 0);
        let response = bench.until("moving", |bench| (bench.degrees() - found).abs() > 0.5);
        bench.arrive(target);
        let error = bench.degrees() - target;

        let far = bench.turn(-20.0, 30_000);
        bench.until("on its way", |bench| bench.degrees() < target - 1.5);
        let pressed = Instant::now();
        bench.body.set_estop(true);
        bench.ping();
        let (delay, held) = (pressed.elapsed(), bench.body.pose()[&bench.part]);
        let rested = bench.now().after(300);
        bench.until("rested", |bench| bench.now() >= rested);
        bench.arrive(held - bench.body.state().parts[&bench.part].trim);
        assert!(held > far && bench.body.pose()[&bench.part] > held - TOLERANCE_DEGREES);

        let kind = bench.body.profile().driver.unwrap();
        println!(
            "{kind:?}: ping {trip:?}, first motion {response:?}, error {error:.2}°, stop {delay:?}"
        );
        if bench.simulated.is_none() {
            assert!(response < Duration::from_millis(300) && delay < Duration::from_millis(50));
        }
    }
}

#[test]
fn nothing_moves_at_connect_and_the_first_move_starts_where_the_servo_is() {
    for kind in KINDS {
        let mut bench = Bench::simulate(kind);
        bench.ping();
        bench.servo(|servo| assert!(!servo.torque));
        bench.turn(-20.0, 0);
        bench.until("engaged", |bench| bench.simulated.as_ref().unwrap().lock().servos[&3].torque);
        bench.servo(|servo| assert!(servo.largest_leap <= 20.0, "{kind:?}: {servo:?}"));
        // The far end of a PWM servo's travel needs a pulse that Arduino would take for an angle.
        let end = bench.turn(90.0, 0);
        bench.arrive(end);
    }
}

#[test]
fn a_jam_an_alarm_or_a_pulled_cable_is_a_fault_that_can_be_recovered_from() {
    for kind in KINDS {
        let mut bench = Bench::simulate(kind);
        let mut suffer = |expected, cause: &dyn Fn(&Bench, bool)| {
            cause(&bench, true);
            bench.turn(if bench.degrees() < 0.0 { 20.0 } else { -20.0 }, 0);
            bench.until("faulted", |bench| bench.body.fault().is_some());
            assert_eq!(bench.body.fault().unwrap().kind, expected, "{kind:?}");
            cause(&bench, false);
            bench.until("online", |bench| bench.body.is_online());
            bench.body.recover().unwrap();
            // Readings from before the recovery may still be on their way.
            bench.ping();
            bench.feedback.try_iter().for_each(drop);
        };
        suffer(FaultKind::Link, &|bench, on| {
            bench.simulated.as_ref().unwrap().lock().unplugged = on
        });
        if kind.0 != BusKind::Firmata {
            suffer(FaultKind::Stall, &|bench, on| bench.servo(|servo| servo.blocked = on));
            // A Dynamixel's alarm stays until the driver reboots it.
            let stays = kind.0 == BusKind::Dynamixel;
            suffer(FaultKind::Overheat, &|bench, on| {
                bench.servo(|servo| servo.alarms = 4 * u8::from(on || stays))
            });
        }
        let target = bench.turn(10.0, 0);
        bench.arrive(target);
        assert_eq!(bench.body.fault(), None);
    }
}

#[test]
fn a_hold_is_acknowledged_only_while_the_servos_answer() {
    for kind in KINDS {
        let mut bench = Bench::simulate(kind);
        bench.simulated.as_ref().unwrap().lock().unplugged = true;
        bench.body.set_estop(true);
        bench.until("offline", |bench| {
            assert!(!bench.body.is_held(), "{kind:?}");
            !bench.body.is_online()
        });
        bench.simulated.as_ref().unwrap().lock().unplugged = false;
        bench.until("held", |bench| bench.body.is_held());
    }
}

#[test]
fn a_dynamixel_turned_by_hand_across_its_position_seam_never_sweeps() {
    for (degrees, homing_offset, is_within_limits) in
        [(190.0, 0, false), (-185.0, 0, false), (400.0, 0, true), (-170.0, 512, false)]
    {
        let mut bench = Bench::simulate_with(KINDS[2], |servo| servo.homing_offset = homing_offset);
        bench.servo(|servo| servo.degrees = degrees);
        if is_within_limits {
            bench.until("read", |bench| (bench.body.pose()["neck"] + 40.0).abs() < 1.0);
        } else {
            bench.until("faulted", |bench| bench.body.fault().is_some());
            assert!(bench.body.fault().unwrap().message.contains("turn it back by hand"));
            bench.servo(|servo| {
                assert!(!servo.torque);
                servo.degrees = 40.0;
            });
            bench.until("read", |bench| (bench.body.pose()["neck"] + 40.0).abs() < 1.0);
            bench.body.recover().unwrap();
        }
        let target = bench.turn(-20.0, 0);
        bench.arrive(target);
        bench.servo(|servo| assert!(servo.largest_leap <= 21.0, "{degrees}: {servo:?}"));
    }
}
