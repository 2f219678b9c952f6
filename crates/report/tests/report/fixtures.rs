//! Reads the files that are rendered from the results of a test experiment.

#[path = "../../../analysis/tests/analysis/experiment.rs"]
mod experiment;

pub use experiment::{TestExperiment, to_budget, to_strings};
use priolab_analysis::Results;
use priolab_report::OutputFile;

/// The output files of a report, in memory.
pub struct RenderedFiles(pub Vec<OutputFile>);

impl RenderedFiles {
    pub fn from_results(results: &Results) -> Self {
        Self(priolab_report::render_report(results, priolab_report::OutputProfile::Full).unwrap())
    }

    pub fn paths(&self) -> Vec<&str> {
        self.0.iter().map(|file| file.path.as_str()).collect()
    }

    pub fn read_text(&self, path: &str) -> &str {
        let file = self
            .0
            .iter()
            .find(|file| file.path == path)
            .unwrap_or_else(|| panic!("no {path} in {:?}", self.paths()));
        std::str::from_utf8(&file.bytes).unwrap()
    }

    /// Returns the path and text of each file that has one of `extensions`.
    pub fn read_texts(&self, extensions: &[&str]) -> Vec<(&str, &str)> {
        self.paths()
            .into_iter()
            .filter(|path| extensions.iter().any(|extension| path.ends_with(extension)))
            .map(|path| (path, self.read_text(path)))
            .collect()
    }

    /// Parses `tables/{name}.csv`. The first record is the header.
    pub fn read_table(&self, name: &str) -> Vec<Vec<String>> {
        let text = self.read_text(&format!("tables/{name}.csv"));
        let reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .from_reader(text.as_bytes());
        reader.into_deserialize().map(Result::unwrap).collect()
    }

    pub fn read_column(&self, table_name: &str, column_name: &str) -> Vec<String> {
        let records = self.read_table(table_name);
        let header = &records[0];
        let index = header
            .iter()
            .position(|name| name == column_name)
            .unwrap_or_else(|| panic!("no column `{column_name}` in {header:?}"));
        records[1..].iter().map(|record| record[index].clone()).collect()
    }
}
