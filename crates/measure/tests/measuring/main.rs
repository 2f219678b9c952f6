//! End-to-end measurements of small C programs, whose output is read back through the subject loader.

#![cfg(target_os = "linux")]

mod coverage;
mod decisions;
mod errors;
mod faults;
mod limits;
mod output;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use priolab_measure::{Config, Error, Measurement, Options, StageListener};
use priolab_model::{Matrix, Subject};
use priolab_subjects::{CRITERIA, Library, LoadOptions};

/// A temporary directory with the program `p.c`, the test list `universe` and `subject.toml`.
struct Project(tempfile::TempDir);

impl Project {
    fn new(program: &str, tests: &str, settings: &str) -> Self {
        // The spaces and the quote in the path exercise shell quoting.
        let project = Self(tempfile::Builder::new().prefix("a user's ").tempdir().unwrap());
        project
            .write_file("p.c", program)
            .write_file("universe", tests)
            .write_config(settings);
        project
    }

    /// Writes `subject.toml` with `settings` on top of defaults that keep the measurement fast.
    fn write_config(&self, settings: &str) -> &Self {
        let defaults = "sources = 'p.c'\ntests = 'universe'\nrepeats = 2\nversions = 0\ncriteria = ['statement']";
        let mut table: toml::Table = defaults.parse().unwrap();
        table.extend(settings.parse::<toml::Table>().unwrap());
        self.write_file("subject.toml", &table.to_string())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write_file(&self, name: &str, text: &str) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        self
    }

    fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Writes a copy of the program in which the only occurrence of `pattern` is replaced by `replacement`.
    fn write_fault(&self, name: &str, pattern: &str, replacement: &str) -> &Self {
        let program = self.read_file("p.c");
        assert_eq!(program.matches(pattern).count(), 1, "{pattern}");
        self.write_file(name, &program.replace(pattern, replacement))
    }

    fn measure_config(
        &self,
        config_file: &str,
        output_directory: &str,
        interrupted: &Arc<AtomicBool>,
        listener: &dyn StageListener,
    ) -> Result<Measurement, Error> {
        let config = Config::read(&self.path(config_file))?;
        let options = Options {
            output_directory: &self.path(output_directory),
            thread_count: 3,
            interrupted,
            listener,
        };
        priolab_measure::measure(&config, &options)
    }

    fn try_measure(&self, output_directory: &str) -> Result<Measurement, Error> {
        self.measure_config("subject.toml", output_directory, &Arc::default(), &())
    }

    fn load_subject(&self, name: &str) -> Subject {
        let options = LoadOptions {
            criteria: CRITERIA.map(str::to_owned).into(),
            times: true,
            ..LoadOptions::default()
        };
        let library = Library::open(&[self.path(name)], None).unwrap();
        library.load(name, &options).unwrap()
    }

    /// Measures into `out`, and loads the subject from there.
    fn measure(&self) -> (Subject, Measurement) {
        let report = self.try_measure("out").unwrap_or_else(|error| panic!("{error}"));
        (self.load_subject("out"), report)
    }

    /// Returns the description of each column of `matrix`, without the `p.c:` prefix.
    fn read_legend(&self, matrix: &str) -> Vec<String> {
        let legend = self.read_file("out/legend.tsv");
        let descriptions = legend
            .lines()
            .filter_map(|line| line.strip_prefix(matrix)?.rsplit('\t').next());
        descriptions
            .map(|description| description.replace("p.c:", ""))
            .collect()
    }

    /// Returns, for each test, the comma-separated descriptions of the requirements that it covers.
    fn describe_coverage(&self, subject: &Subject, criterion: &str) -> Vec<String> {
        let legend = self.read_legend(criterion);
        let mut descriptions = Vec::new();
        for row in subject.coverage[criterion].iter() {
            let requirements: Vec<&str> = row.columns().map(|column| legend[column].as_str()).collect();
            descriptions.push(requirements.join(", "));
        }
        descriptions
    }
}

/// Returns each row as a string of `0` and `1`.
fn format_rows(matrix: &Matrix) -> Vec<String> {
    matrix
        .iter()
        .map(|row| {
            (0..matrix.column_count())
                .map(|column| if row.contains(column) { '1' } else { '0' })
                .collect()
        })
        .collect()
}

fn has_warning(report: &Measurement, substring: &str) -> bool {
    report
        .warnings
        .iter()
        .any(|warning| warning.message.contains(substring))
}

/// Returns the cases of the warnings whose message contains `substring`.
fn get_warning_cases(report: &Measurement, substring: &str) -> Vec<String> {
    let warnings = report
        .warnings
        .iter()
        .filter(|warning| warning.message.contains(substring));
    warnings.flat_map(|warning| warning.cases.clone()).collect()
}
