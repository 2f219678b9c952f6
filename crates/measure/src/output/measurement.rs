//! The summary of a measurement: abbreviated for the terminal, and complete for `report.txt`.

use std::fmt;
use std::path::PathBuf;

/// The maximum number of cases of a warning that the terminal shows.
const MAX_DISPLAYED_CASES: usize = 5;

/// The summary of a finished measurement.
#[derive(Debug, Default)]
pub struct Measurement {
    /// The directory to which the files were written.
    pub output_directory: PathBuf,
    /// The number of steps that were restored from the journal of an interrupted run.
    pub resumed_step_count: usize,
    /// One line for each measured quantity.
    pub summary_lines: Vec<String>,
    /// Conditions that may make the data misleading.
    pub warnings: Vec<Warning>,
    /// Lines that appear only in `report.txt`.
    pub details: Vec<String>,
}

/// A condition that may make the data misleading. `Display` shows only the first few cases.
#[derive(Debug)]
pub struct Warning {
    /// The description of the condition.
    pub message: String,
    /// The affected tests or faults.
    pub cases: Vec<String>,
}

impl Measurement {
    pub(crate) fn warn(&mut self, message: impl Into<String>) {
        self.warnings.push(Warning {
            message: message.into(),
            cases: Vec::new(),
        });
    }

    /// Adds a warning unless `cases` is empty.
    pub(crate) fn warn_with_cases(&mut self, message: impl Into<String>, cases: Vec<String>) {
        if !cases.is_empty() {
            self.warnings.push(Warning {
                message: message.into(),
                cases,
            });
        }
    }

    /// Returns the contents of `report.txt`.
    pub(crate) fn render_report(&self) -> String {
        let mut lines = self.summary_lines.clone();
        for warning in &self.warnings {
            lines.push(String::new());
            lines.push(warning.message.clone());
            lines.extend(warning.cases.iter().map(|case| format!("  {case}")));
        }
        lines.push(String::new());
        lines.extend_from_slice(&self.details);
        lines.join("\n") + "\n"
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (displayed_cases, omitted_cases) = self.cases.split_at(self.cases.len().min(MAX_DISPLAYED_CASES));
        write!(formatter, "{}", self.message)?;
        if !displayed_cases.is_empty() {
            write!(formatter, ": {}", displayed_cases.join(", "))?;
        }
        if !omitted_cases.is_empty() {
            write!(formatter, " and {} more in report.txt", omitted_cases.len())?;
        }
        Ok(())
    }
}
