//! The output of the analysis, and its conversion to and from a results directory.

mod migration;

use std::collections::BTreeMap;
use std::path::Path;

use priolab_results::polars::prelude::DataFrame;
use priolab_results::{
    Band, BuildBlock, Cell, Comparison, Error, JointTestRow, MANIFEST, Manifest, ManifestFile, Row, ScreeningRow,
    TableReader, TimingRow, read_manifest_json, read_timings, write_table,
};
use priolab_system::OutputDirectory;

use crate::spec::AnalysisSpec;

/// All input of a report. [`Results::frame`] returns any of its tables as a polars frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Results {
    /// The description of the run.
    pub manifest: Manifest,
    /// The specification that the tables were computed for.
    pub spec: AnalysisSpec,
    /// One row per cell.
    pub summary: Vec<Cell>,
    /// One row per statistical test or effect size.
    pub comparisons: Vec<Comparison>,
    /// Empty unless the experiment is a sweep.
    pub screening: Vec<ScreeningRow>,
    /// Empty unless the experiment has a `[joint]` table.
    pub joint: Vec<JointTestRow>,
    /// Empty unless the experiment has a `[bands]` table.
    pub bands: Vec<Band>,
    /// Empty unless a subject is a CI history.
    pub blocks: Vec<BuildBlock>,
    /// The summaries of all subjects' scores as one sample. Empty unless a figure of boxplots has `overall`.
    pub overall_cells: Vec<Cell>,
    /// Empty unless the run measured the techniques' times. Only a run writes their file.
    pub timings: Vec<TimingRow>,
}

/// Identifies one of the tables of [`Results`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant is named after a field of `Results`")]
pub enum Table {
    Summary,
    Comparisons,
    Screening,
    Joint,
    Bands,
    Blocks,
}

impl Results {
    /// Creates results with empty tables.
    pub fn new(manifest: Manifest, spec: AnalysisSpec) -> Self {
        Self {
            manifest,
            spec,
            summary: Vec::new(),
            comparisons: Vec::new(),
            screening: Vec::new(),
            joint: Vec::new(),
            bands: Vec::new(),
            blocks: Vec::new(),
            overall_cells: Vec::new(),
            timings: Vec::new(),
        }
    }

    /// Reads a results directory, migrating an older format. This is the exact inverse of [`Results::write`].
    pub fn read(directory: &Path) -> Result<Self, Error> {
        OutputDirectory::recover(directory)?;
        let ManifestFile {
            manifest,
            spec,
            row_counts,
            overall_cells,
        } = read_manifest_file(directory)?;
        let tables = TableReader::new(directory, &row_counts)?;
        let mut results = Self {
            summary: tables.read()?,
            comparisons: tables.read()?,
            screening: tables.read()?,
            joint: tables.read()?,
            bands: tables.read()?,
            blocks: tables.read()?,
            overall_cells,
            timings: read_timings(directory)?,
            ..Self::new(manifest, spec)
        };

        if results.manifest.format_version == 1 {
            migration::add_missing_comparisons(&mut results);
            results.manifest.format_version = 2;
        }
        Ok(results)
    }

    /// Reads only the manifest of a results directory.
    pub fn read_manifest(directory: &Path) -> Result<Manifest, Error> {
        Ok(read_manifest_file(directory)?.manifest)
    }

    /// Stages the manifest and the CSV files in `directory`.
    pub fn write(&self, directory: &OutputDirectory) -> Result<(), Error> {
        let manifest_file = ManifestFile {
            manifest: self.manifest.clone(),
            spec: &self.spec,
            row_counts: self.count_rows(),
            overall_cells: self.overall_cells.clone(),
        };
        manifest_file.write(directory)?;
        write_table(directory, &self.summary)?;
        write_table(directory, &self.comparisons)?;
        write_table(directory, &self.screening)?;
        write_table(directory, &self.joint)?;
        write_table(directory, &self.blocks)?;

        write_table(directory, &self.bands)
    }

    /// Returns a table as a polars frame, with the columns of its CSV file.
    pub fn frame(&self, table: Table) -> DataFrame {
        match table {
            Table::Summary => Row::frame(&self.summary),
            Table::Comparisons => Row::frame(&self.comparisons),
            Table::Screening => Row::frame(&self.screening),
            Table::Joint => Row::frame(&self.joint),
            Table::Bands => Row::frame(&self.bands),
            Table::Blocks => Row::frame(&self.blocks),
        }
    }

    fn count_rows(&self) -> BTreeMap<String, usize> {
        let counts = [
            (Cell::FILE_NAME, self.summary.len()),
            (Comparison::FILE_NAME, self.comparisons.len()),
            (ScreeningRow::FILE_NAME, self.screening.len()),
            (JointTestRow::FILE_NAME, self.joint.len()),
            (BuildBlock::FILE_NAME, self.blocks.len()),
            (Band::FILE_NAME, self.bands.len()),
        ];
        counts.map(|(name, count)| (name.to_owned(), count)).into()
    }
}

fn read_manifest_file(directory: &Path) -> Result<ManifestFile<AnalysisSpec>, Error> {
    let mut json = read_manifest_json(directory)?;
    if json["format_version"] == 1 {
        migration::remove_empty_keys(&mut json);
    }
    serde_json::from_value(json).map_err(Error::map_decode(&directory.join(MANIFEST)))
}
