//! Random conversations. [`Always`](world::Always) checks each step.

use brain::*;
use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use world::{Answer, STORY, World};

#[derive(Clone, Debug)]
enum Act {
    Wait(u32),
    Say(&'static str),
    Hear(&'static str, u32),
    Sound(&'static str, f32, u32),
    Control(Control),
    Answer(Answer),
    Switches([bool; 4]),
}

fn act() -> impl Strategy<Value = Act> {
    let text = || {
        select(vec![
            "What time is it?",
            "I would like the",
            "Orbit.",
            "Orbit, wake up.",
            "Hey orbit, wave.",
            "Stop.",
            "Hold on.",
            "Mm-hm.",
            "there was a lighthouse",
            "",
        ])
    };
    let switch = |control: fn(bool) -> Control| any::<bool>().prop_map(control);
    let control = prop_oneof![
        6 => select(vec![
            Control::Tap,
            Control::Palm,
            Control::Summon,
            Control::FaceArrived,
            Control::FaceLeft,
            Control::Sound,
            Control::PlaybackStarted,
            Control::PlaybackEnded,
            Control::Quiet { on: true, minutes: Some(0.1) },
            Control::Joined { output: Output::Device },
            Control::Lost,
            Control::Think { text: None },
            Control::Speak { text: "Dinner is ready, everyone.".into() },
            Control::EndSession,
        ]),
        1 => switch(|on| Control::Hold { on }),
        1 => prop_oneof![
            switch(|on| Control::Quiet { on, minutes: None }),
            switch(|on| Control::Capture { on }),
            switch(|on| Control::Moving { on }),
            switch(|on| Control::Idling { on }),
            switch(|held| Control::Talk { held }),
        ],
    ];
    let answer = select(vec![
        Answer::Text(STORY),
        Answer::Text("."),
        Answer::Text("[happy] Of course, and [nod] gladly so. [bow]"),
        Answer::Text("[silent]"),
        Answer::Text("Fine. This is unspeakable."),
        Answer::Call("wave", "null"),
        Answer::Call("wave", "{"),
        Answer::Call("set_timer", r#"{"seconds": 3}"#),
        Answer::Call("be_quiet", r#"{"minutes": 0.1}"#),
        Answer::Fail("", Some(300)),
        Answer::Fail("Well, let me see now, it could be that ", Some(300)),
        Answer::Fail("", None),
        Answer::Hang,
    ]);
    prop_oneof![
        6 => select(vec![0, 30, 150, 400, 900, 2500, 9000]).prop_map(Act::Wait),
        2 => text().prop_map(Act::Say),
        2 => (text(), 0..30_000_u32).prop_map(|(text, age)| Act::Hear(text, age.saturating_sub(15_000))),
        4 => (text(), select(vec![0.1, 0.6, 0.9, 0.9]), 40..2500_u32)
            .prop_map(|(text, confidence, ms)| Act::Sound(text, confidence, ms)),
        3 => control.prop_map(Act::Control),
        4 => answer.prop_map(Act::Answer),
        1 => any::<[bool; 4]>().prop_map(Act::Switches),
    ]
}

fn play(acts: Vec<Act>) -> World {
    let mut world = World::new();
    world.unspeakable = Some("unspeakable");
    for act in acts {
        match act {
            Act::Wait(ms) => world.wait(ms),
            Act::Say(text) => drop(world.say(text)),
            Act::Hear(text, age) => {
                let end = world.now.before(age);
                world.hear_with(text, |typed| typed.ended_at = Some(end));
            }
            Act::Sound(text, confidence, ms) => drop(world.begin(text, confidence, ms)),
            Act::Control(control) => world.control(control),
            Act::Answer(answer) => world.answers.push_back(answer),
            Act::Switches([always_addressed, barge_hold, voice_stop, thinking_merge]) => {
                let rules = Rules::default();
                let rules =
                    Rules { always_addressed, barge_hold, voice_stop, thinking_merge, ..rules };
                world.handle(Input::Rules(Box::new(rules)));
            }
        }
    }
    world.come_to_rest();
    world
}

fn config(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { rng_seed, failure_persistence: None, ..ProptestConfig::with_cases(cases) }
}

proptest! {
    #![proptest_config(config(600))]

    #[test]
    fn time_alone_leads_to_rest_with_everything_judged(acts in prop::collection::vec(act(), 0..60)) {
        play(acts);
    }
}

proptest! {
    #![proptest_config(config(40))]

    #[test]
    fn a_replay_restored_at_every_step_decides_the_same(acts in prop::collection::vec(act(), 0..50)) {
        let world = play(acts);
        let mut brain = Brain::new(world.log[0].0, Rules::default(), Kept::default());
        for (at, input, effects) in &world.log {
            brain = serde_json::from_str(&serde_json::to_string(&brain)?)?;
            let input = serde_json::from_str(&serde_json::to_string(input)?)?;
            prop_assert_eq!(&brain.handle(*at, input), effects);
        }
        prop_assert_eq!(brain, world.brain);
    }
}
