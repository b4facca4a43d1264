use std::f32::consts::TAU;

use perception::{Detector, Hearing, Listener, audio::rms};
use proptest::{prelude::*, test_runner::RngSeed};
use vocabulary::{Activity, Time, UtteranceId, millis_of, samples_in};

/// Enough like a vowel for the voice detector. Its pitch wanders, so it never repeats.
fn vowel(ms: u32, pitch: f32) -> Vec<f32> {
    let (mut phase, mut glide, mut random) = (0.0, 0.0, fastrand::Rng::with_seed(pitch as u64));
    let sample = |at: usize| {
        glide += 0.004 * (random.f32() - 0.5) - 0.0004 * glide;
        phase = (phase
            + TAU * pitch * (1.0 + glide + 0.12 * (at as f32 / pitch / 6.0).cos()) / 16_000.0)
            % TAU;
        let formant = |hz: f32, peak: f32| 1.0 / (1.0 + ((hz - peak) / 120.0).powi(2));
        let weight =
            |hz: f32| formant(hz, 700.0) + formant(hz, 1200.0) + formant(hz, 2600.0) + 60.0 / hz;
        0.06 * (1..24).map(|n| (n as f32 * phase).sin() * weight(n as f32 * pitch)).sum::<f32>()
    };
    (0..samples_in(ms)).map(sample).collect()
}

fn mix(ms: u32, sounds: &[(u32, f32, &[f32])]) -> Vec<f32> {
    let mut mixed = vec![0.0; samples_in(ms)];
    for &(at_ms, gain, sound) in sounds {
        mixed[samples_in(at_ms)..].iter_mut().zip(sound).for_each(|(to, from)| *to += gain * from);
    }
    mixed
}

/// Plays `voice` while it listens, in chunks of `size`.
fn listen(
    hearing: Hearing,
    microphone: &[f32],
    voice: &[f32],
    size: usize,
) -> (Listener, Vec<(UtteranceId, Activity)>) {
    let mut listener = Listener::new(&Detector::earshot(), hearing);
    let (mut reports, mut voice) = (Vec::new(), voice.chunks(size));
    for (index, chunk) in microphone.chunks(size).enumerate() {
        let at = |extra: usize| Time(millis_of(index * size + extra).into());
        voice.next().into_iter().for_each(|frame| listener.played(at(0), frame));
        reports.extend(listener.hear(at(chunk.len()), chunk));
    }
    (listener, reports)
}

fn onsets(reports: &[(UtteranceId, Activity)]) -> Vec<i64> {
    let onset = |(_, activity): &(_, Activity)| match activity {
        Activity::Onset { at } => Some((at.0 + 50) / 100 * 100),
        _ => None,
    };
    reports.iter().filter_map(onset).collect()
}

#[test]
fn a_short_word_as_the_very_first_audio_is_heard() {
    let (_, reports) =
        listen(Hearing::default(), &mix(600, &[(0, 1.0, &vowel(180, 130.0))]), &[], 320);
    let [(_, Activity::Onset { .. }), (_, Activity::Pause { voiced_ms, .. })] = reports[..] else {
        panic!("{reports:?}");
    };
    assert!((150..=230).contains(&voiced_ms), "{voiced_ms}");
}

#[test]
fn a_soft_first_syllable_is_kept_by_the_pre_roll() {
    let word = vowel(500, 130.0);
    let microphone = mix(2000, &[(850, 0.005, &word[..samples_in(150)]), (1000, 1.0, &word)]);
    let (listener, reports) = listen(Hearing::default(), &microphone, &[], 320);
    assert_eq!(onsets(&reports), [1000]);
    let spoken = &microphone[samples_in(850)..samples_in(1500)];
    assert!(listener.clip(&reports[0].0).unwrap().windows(spoken.len()).any(|part| part == spoken));
}

#[test]
fn steady_noise_after_speech_becomes_the_floor() {
    let mut random = fastrand::Rng::with_seed(1);
    let noise = Vec::from_iter((0..samples_in(5000)).map(|_| 0.1 * (random.f32() - 0.5)));
    let microphone = mix(5000, &[(0, 1.0, &vowel(600, 130.0)), (500, 1.0, &noise)]);
    let (_, reports) = listen(Hearing::default(), &microphone, &[], 320);
    assert!(
        matches!(reports.last(), Some((_, Activity::Pause { at, .. })) if at.0 < 2500),
        "{reports:?}"
    );
}

#[test]
fn an_echo_is_not_heard_but_a_person_over_it_is() {
    let (voice, person) = (vowel(4000, 200.0), vowel(500, 120.0));
    let room = mix(
        5000,
        &[(120, 0.4, &voice), (165, -0.2, &voice), (300, 0.1, &voice), (2500, 0.7, &person)],
    );
    assert!(rms(&room) > 0.02);
    let heard = |hearing| onsets(&listen(hearing, &room, &voice, 320).1);
    assert_eq!(heard(Hearing::default()), [2500]);
    assert_eq!(heard(Hearing { echo_cancel: false, ..Hearing::default() })[0], 100);
    assert!(heard(Hearing { echo_gate: true, ..Hearing::default() }).is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(12) })]

    #[test]
    fn reports_alternate_in_order_and_do_not_depend_on_the_chunks(
        bursts in prop::collection::vec((0..3000_u32, 1..600_usize), 0..5),
        ms_per_chunk in 1..400_u32,
    ) {
        let word = vowel(600, 130.0);
        let sounds = Vec::from_iter(bursts.iter().map(|&(at, ms)| (at, 0.5, &word[..ms * 16])));
        let reports = |size| listen(Hearing::default(), &mix(4000, &sounds), &[], size).1;
        prop_assert_eq!(reports(samples_in(ms_per_chunk)), reports(320));
        let mut last = Time(i64::MIN);
        for (index, (_, activity)) in reports(320).into_iter().enumerate() {
            let (Activity::Onset { at } | Activity::Pause { at, .. } | Activity::Resume { at }) = activity;
            let pauses = matches!(activity, Activity::Pause { .. });
            prop_assert!(at >= last && pauses == (index % 2 == 1));
            last = at;
        }
    }
}
