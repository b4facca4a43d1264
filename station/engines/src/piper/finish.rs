//! Makes separately synthesised pieces sound like one speaker when played back to back.

use perception::audio::rms;
use vocabulary::samples_in;

use super::ending::Ending;

const FRAME: usize = samples_in(5);

/// -16.5 dB of full scale, which is where peak-normalised Piper sentences average.
const TARGET_RMS: f32 = 0.15;

/// Frames this far below the loudest (-36 dB) are silence. Any higher cuts off an "f" or a "th".
const SILENCE: f32 = 0.016;

/// Peaks above this are bent, so that they approach full scale and never pass it.
const KNEE: f32 = 0.7;

/// Trims the silence at both ends, sets the loudness, and adds the pause.
pub fn piece(raw: &[f32], ending: Ending) -> Vec<f32> {
    let levels = Vec::from_iter(raw.chunks(FRAME).map(rms));
    let floor = SILENCE * levels.iter().copied().fold(0.0, f32::max);
    let audible = |level: &f32| *level > floor;
    let (Some(first), Some(last)) =
        (levels.iter().position(audible), levels.iter().rposition(audible))
    else {
        return Vec::new();
    };
    let gain = TARGET_RMS / rms(&Vec::from_iter(levels.iter().copied().filter(audible)));
    let speech = &raw[first * FRAME..raw.len().min((last + 1) * FRAME)];
    let mut audio = Vec::from_iter(speech.iter().enumerate().map(|(at, sample)| {
        let fade = (at.min(speech.len() - 1 - at) as f32 / FRAME as f32).min(1.0);
        limit(sample * gain * fade)
    }));
    audio.resize(audio.len() + samples_in(ending.pause_ms()), 0.0);
    audio
}

fn limit(sample: f32) -> f32 {
    let excess = sample.abs() - KNEE;
    if excess <= 0.0 {
        return sample;
    }
    (KNEE + (1.0 - KNEE) * (excess / (1.0 - KNEE)).tanh()).copysign(sample)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tone_in_hiss(amplitude: f32) -> Vec<f32> {
        let level = |at| if (1600..9600).contains(&at) { amplitude } else { amplitude / 1000.0 };
        Vec::from_iter((0..12_000).map(|at| level(at) * (at as f32 * 0.3).sin()))
    }

    #[test]
    fn pieces_start_at_once_equally_loud_and_end_with_their_pause() {
        for (amplitude, text, pause) in
            [(0.02, "I think", 10), (0.9, "Well,", 120), (3.0, "No.", 280)]
        {
            let audio = piece(&tone_in_hiss(amplitude), Ending::of(text));
            let (speech, silence) = audio.split_at(8000);
            assert!((rms(speech) / TARGET_RMS - 1.0).abs() < 0.02, "{text}");
            assert_eq!(silence, vec![0.0; samples_in(pause)], "{text}");
        }
    }

    #[test]
    fn a_spike_stays_within_full_scale() {
        let mut raw = tone_in_hiss(0.05);
        raw[5000] = -1.0;
        let lowest = piece(&raw, Ending::Open).into_iter().fold(0.0, f32::min);
        assert!((-1.0..-0.9).contains(&lowest), "{lowest}");
    }

    #[test]
    fn silence_gives_nothing() {
        assert!(piece(&[0.0; 500], Ending::Sentence).is_empty());
    }
}
