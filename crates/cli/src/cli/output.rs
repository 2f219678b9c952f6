//! Terminal output. Results go to standard output and warnings to standard error, so that results can be piped.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};
use priolab_runner::results::REPORT;
use priolab_runner::{Collection, Results};

/// Like `eprintln!`, but does not panic if standard error is unwritable, since that failure cannot be reported.
macro_rules! print_diagnostic {
    ($($arguments:tt)+) => {{
        let _ = std::io::Write::write_fmt(&mut std::io::stderr(), format_args!("{}\n", format_args!($($arguments)+)));
    }};
}
pub(crate) use print_diagnostic;

/// Writes `text` to standard output. A broken pipe is not an error, since a reader such as `head` may exit early.
pub fn print_text(text: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// Prints the main table and the findings of a run, and the path of its HTML report.
pub fn print_results(results: &Results, results_directory: &Path) -> Result<()> {
    let summary = priolab_runner::render_terminal_summary(results);
    let report_path = results_directory.join(REPORT);
    print_text(&format!("{summary}\nReport: {}\n\n", report_path.display()))
}

/// Writes the index page of `collection` and prints its path.
pub fn write_index(collection: &Collection) -> Result<()> {
    let index_path = collection.write_index()?;
    print_text(&format!("Index: {}\n", index_path.display()))
}

/// Prints each warning on its own line of standard error.
pub fn print_warnings(warnings: impl IntoIterator<Item = impl Display>) {
    for warning in warnings {
        print_diagnostic!("note: {warning}");
    }
}
