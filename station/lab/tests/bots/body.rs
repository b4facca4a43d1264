//! What a scenario cannot see. The rest of the body's behaviour is in examples/scenarios.

use std::sync::Arc;

use bodylink::{
    FaultKind,
    mock::{Mock, Scenario},
    protocol::{Ack, FromPeer, ToPeer},
};
use brain::Control;
use lab::MockPeer;
use parking_lot::Mutex;
use runtime::{Bot, Injection, Motion, Station, read_profile};
use serde_json::json;
use tokio::{
    task::JoinHandle,
    time::{Duration, sleep},
};

use crate::fakes::{reply_to, run};

struct Desk {
    log: Arc<Mutex<Vec<String>>>,
    running: JoinHandle<anyhow::Result<()>>,
}

impl Desk {
    async fn attach(station: &Station, bot: &Bot, id: &str) -> Self {
        let (clock, log) = (station.clock().clone(), Arc::<Mutex<Vec<String>>>::default());
        let mock =
            Mock::new(read_profile("desk").unwrap(), Scenario::default(), clock.now()).unwrap();
        let (hello, lines) = (mock.profile().hello(bot.id().clone(), id.into()), log.clone());
        let period = Duration::from_millis(100);
        let peer =
            MockPeer { mock, hello, clock, period, log: move |line| lines.lock().push(line) };
        let running = tokio::spawn(peer.join(bot.clone()));
        wait(200).await;
        Self { log, running }
    }

    fn moves(&self) -> usize {
        self.log.lock().iter().filter(|line| line.contains(" move ")).count()
    }
}

async fn wait(ms: u64) {
    sleep(Duration::from_millis(ms)).await;
}

#[test]
fn a_newer_body_takes_over_and_no_other_bot_moves_with_it() {
    run("", json!({}), async |station, bot| {
        let (other, _) = station.bot_or_new(&"other".to_string().try_into().unwrap()).unwrap();
        let old = Desk::attach(&station, &bot, "old").await;
        let new = Desk::attach(&station, &bot, "new").await;
        assert!(old.running.await.unwrap().unwrap_err().to_string().contains("a newer peer"));
        bot.move_body(Motion::Gesture("look_up".into())).await.unwrap();
        wait(2000).await;
        assert_eq!(new.moves(), 1);
        assert_eq!(other.body().await.unwrap().state.parts["neck"].degrees, 0.0);
    });
}

#[test]
fn a_peer_that_stops_answering_is_dropped() {
    run("", json!({}), async |_, bot| {
        let hello = read_profile("desk").unwrap().hello(bot.id().clone(), "mute".into());
        let mut link = bot.greet(hello, false).await.unwrap();
        while link.next().await.is_some() {}
        drop(link);
        wait(1).await;
        assert_eq!(bot.body().await.unwrap().state.fault.unwrap().kind, FaultKind::Link);
    });
}

#[test]
fn idle_motion_stays_off_the_timeline_and_stops_in_quiet_mode() {
    run("", json!({"BODY_IDLE_MOTION": true}), async |station, bot| {
        let mut events = bot.events().await.unwrap();
        let desk = Desk::attach(&station, &bot, "desk").await;
        wait(60_000).await;
        let mut labels = std::iter::from_fn(|| events.try_recv().ok()).map(|e| e.kind.label().1);
        assert!(desk.moves() >= 3 && !labels.any(|label| label.starts_with("body:")));
        bot.inject(Injection::Control(Control::Quiet { on: true, minutes: None }), false)
            .await
            .unwrap();
        wait(100).await;
        let before = desk.moves();
        wait(60_000).await;
        assert_eq!(desk.moves(), before);
    });
}

#[test]
fn a_spoken_stop_is_on_the_timeline_and_ends_idle_motion_until_the_next_turn() {
    run("", json!({"BODY_IDLE_MOTION": true}), async |station, bot| {
        let desk = Desk::attach(&station, &bot, "desk").await;
        let hear_stop = async || {
            let mut events = bot.events().await.unwrap();
            let text = "Stop.".into();
            let stop = Injection::Hear { text, confidence: 1.0, started_at: None, ended_at: None };
            bot.inject(stop, true).await.unwrap();
            let mut events = std::iter::from_fn(|| events.try_recv().ok());
            assert!(events.any(|event| event.kind.label().1 == "body:stop"));
        };
        wait(20_000).await;
        hear_stop().await;
        bot.move_body(Motion::Gesture("nod".into())).await.unwrap();
        wait(100).await;
        hear_stop().await;
        let before = desk.moves();
        wait(60_000).await;
        assert_eq!(desk.moves(), before);
        reply_to(&bot, "Hello.").await;
        wait(60_000).await;
        assert!(desk.moves() > before);
    });
}

#[test]
fn a_frozen_peer_is_held_only_after_its_acknowledgement() {
    run("", json!({}), async |_, bot| {
        let hello = read_profile("desk").unwrap().hello(bot.id().clone(), "frozen".into());
        let mut link = bot.greet(hello, false).await.unwrap();
        let change = bot.set_estop(true).await.unwrap();
        let state = change.wait_for_confirmation().await.unwrap().body.state;
        assert!(state.estop && !state.held);
        let id = loop {
            if let Some(ToPeer::Command { id, name, .. }) = link.next().await
                && name == "stop"
            {
                break id;
            }
        };
        link.receive_message(FromPeer::Ack(Ack { id, ..Ack::default() })).await;
        wait(1).await;
        assert!(bot.body().await.unwrap().state.held);
    });
}

#[test]
fn the_emergency_stop_overtakes_queued_calls_and_no_older_release_undoes_it() {
    run("", json!({}), async |_, bot| {
        let nod = || bot.move_body(Motion::Gesture("nod".into()));
        let (moved, stopped) = tokio::join!(biased; nod(), bot.set_estop(true));
        assert!(stopped.is_ok());
        assert_eq!(moved.unwrap_err().to_string(), "the emergency stop is on");

        let (released, stopped) = tokio::join!(biased; bot.set_estop(false), bot.set_estop(true));
        assert!(released.is_err() && stopped.is_ok());
        assert!(bot.body().await.unwrap().state.estop);
    });
}
