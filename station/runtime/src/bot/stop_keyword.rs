//! Spots "stop" while the body moves, without waiting for a pause or a transcript.

use brain::{Fault, Input, Kind};
use perception::LoudnessPeak;

use super::{jobs::Job, task::Task};

/// The most peaks of one bot that are being scored. With more, an overloaded machine would score
/// each one later than the last.
const MAX_PENDING_PEAKS: usize = 2;
/// A peak below this share of a pending one's level is background, and must not delay it.
const MIN_RELATIVE_LEVEL: f32 = 0.5;
/// Lower scores are left out of the journal, which would otherwise get a step for each syllable.
const MIN_JOURNALLED_SCORE: f32 = 0.001;

impl Task {
    /// Enables peak detection while the body moves, and scores the peaks found since the last call.
    pub fn spot_stop_keyword(&mut self) {
        let enabled = self.limbs.is_moving() && self.settings.rules.voice_stop;
        let mut peaks = Vec::new();
        for ear in self.ears.both() {
            peaks.extend(ear.listener.take_peaks());
            ear.listener.set_peak_detection(enabled);
        }
        for peak in peaks.into_iter().filter(|_| enabled) {
            self.score_peak(peak);
            self.shed_quiet_peaks();
        }
    }

    fn score_peak(&mut self, peak: LoudnessPeak) {
        let (span, threshold) = (peak.span, self.settings.rules.stop_score as f32);
        let job = Job::StopKeyword(span.end.0);
        self.pending_peaks.push((job.clone(), peak.level));
        // The built-in recogniser, even with `STT_URL`: a stop must not depend on the network.
        let score = self.shared.engines.speech.recognizer.score_stop_keyword(peak, threshold);
        self.jobs.start_optional(job, async move {
            match score.await {
                Ok(score) => (score >= threshold.min(MIN_JOURNALLED_SCORE))
                    .then_some(Input::StopKeyword { span, score }),
                Err(error) => {
                    let message = format!("spotting \"stop\" failed: {error}");
                    Some(Input::Note(Kind::Error { source: Fault::Stt, message }.into()))
                }
            }
        });
    }

    fn shed_quiet_peaks(&mut self) {
        self.pending_peaks.retain(|(job, _)| self.jobs.has(job));
        self.pending_peaks.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        let min_level =
            self.pending_peaks.first().map_or(0.0, |(_, level)| level * MIN_RELATIVE_LEVEL);
        let loud_count = self.pending_peaks.partition_point(|&(_, level)| level >= min_level);
        for (job, _) in self.pending_peaks.drain(loud_count.min(MAX_PENDING_PEAKS)..) {
            self.jobs.cancel(&job);
        }
    }
}
