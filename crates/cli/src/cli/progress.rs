//! The progress bar on standard error. It is drawn only on a terminal, and cleared when it is dropped.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use priolab_runner::Progress;

use crate::cli::output::print_diagnostic;

const TEMPLATE: &str = "{msg} {wide_bar} {percent}%, {eta} left";

pub struct TerminalProgress {
    bar: ProgressBar,
}

impl TerminalProgress {
    pub fn new(label: &str) -> Self {
        let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
        let bar = ProgressBar::new(0)
            .with_style(style)
            .with_message(label.to_owned())
            .with_finish(ProgressFinish::AndClear);
        Self { bar }
    }
}

impl Progress for TerminalProgress {
    fn start(&self, total_work: u64, resumed_work: u64) {
        self.bar.set_length(total_work - resumed_work);
        self.bar.reset();
    }

    fn advance(&self, completed_work: u64) {
        self.bar.inc(completed_work);
    }
}

#[cfg(all(feature = "measure", target_os = "linux"))]
impl priolab_measure::StageListener for TerminalProgress {
    fn begin_stage(&self, stage: &str, step_count: usize) {
        use std::io::IsTerminal;

        // Without a terminal there is no bar to show the name of the stage.
        if !std::io::stderr().is_terminal() {
            print_diagnostic!("{stage}");
        }
        self.bar.set_message(stage.to_owned());
        self.bar.set_length(step_count as u64);
        self.bar.reset();
    }

    fn finish_step(&self) {
        self.bar.inc(1);
    }
}
