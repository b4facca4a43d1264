use vocabulary::setting::Kind;

vocabulary::settings! {
    /// How a microphone's sound is told from silence and from the bot's own voice.
    pub struct Hearing {
        /// Sound below this level (RMS, where 1 is full scale) is never speech.
        "STT_SILENCE_RMS" silence_rms: f64 = 0.001, Kind::Number(0.0, 1.0);
        /// The level (RMS) that speech needs in order to begin while the bot's voice is playing.
        "STT_ONSET_RMS" onset_rms: f64 = 0.003, Kind::Number(0.0, 1.0);
        /// How long a voice must last to count as speech beginning or resuming, in milliseconds.
        "STT_ONSET_SUSTAIN_MS" onset_sustain_ms: u32 = 48, Kind::Whole(0, 1_000);
        /// The silence that is reported as a pause, in milliseconds. Less answers sooner, but
        /// mishears more, and asks the model more often in mid-sentence.
        "STT_PAUSE_MS" pause_ms: u32 = 96, Kind::Whole(16, 2_000);
        /// Mute the microphone while the bot's voice is playing, so that speech cannot interrupt.
        "STT_ECHO_GATE" echo_gate: bool = false, Kind::Switch;
        /// Remove the bot's own voice from the microphone, if it is heard there.
        "STT_ECHO_CANCEL" echo_cancel: bool = true, Kind::Switch;
    }
}
