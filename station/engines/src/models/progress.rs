use std::sync::{Arc, Weak};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::Mutex;

/// The slow steps under way, as bars on a terminal and as a line of text.
#[derive(Default)]
pub struct Progress {
    terminal: MultiProgress,
    steps: Mutex<Vec<Weak<ProgressBar>>>,
}

impl Progress {
    /// Shows a step until its bar is dropped.
    pub fn begin(&self, label: String, bytes: u64) -> Arc<ProgressBar> {
        let style = ProgressStyle::with_template("{msg:48} {wide_bar} {bytes}/{total_bytes} {eta}")
            .expect("the template is valid");
        let bar = ProgressBar::new(bytes)
            .with_style(style)
            .with_message(label)
            .with_finish(ProgressFinish::AndClear);
        let bar = Arc::new(self.terminal.add(bar));
        let mut steps = self.steps.lock();
        steps.retain(|step| step.strong_count() > 0);
        steps.push(Arc::downgrade(&bar));
        bar
    }

    pub fn describe(&self) -> Option<String> {
        let steps = Vec::from_iter(self.steps.lock().iter().filter_map(Weak::upgrade).map(|bar| {
            let percent = 100 * bar.position() / bar.length().unwrap_or(0).max(1);
            format!("{} ({percent}%)", bar.message())
        }));
        (!steps.is_empty()).then(|| steps.join(", "))
    }
}
