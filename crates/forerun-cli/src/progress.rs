//! Progress on standard error. It is hidden off a terminal, and erased when dropped.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const BAR_STEPS: u64 = 1000;

/// A bar to move with [`set_done`]. It can be shared between threads.
pub fn bar(message: impl Into<String>) -> ProgressBar {
    start(ProgressBar::new(BAR_STEPS), "{msg} {wide_bar} {percent:>3}% {eta:>4}", message.into())
}

/// Shows that this share of the work, from 0 to 1, is done.
pub fn set_done(bar: &ProgressBar, share: f32) {
    bar.set_position((share * BAR_STEPS as f32) as u64);
}

/// A spinner for work of unknown length.
pub fn spinner(message: impl Into<String>) -> ProgressBar {
    start(ProgressBar::new_spinner(), "{spinner} {msg} {elapsed}", message.into())
}

fn start(bar: ProgressBar, template: &str, message: String) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is a valid constant");
    let bar = bar.with_style(style).with_message(message).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    bar
}
