//! The differences between two results directories: in their cells, and in the inputs of their runs.

mod inputs;

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use priolab_analysis::Results;
use priolab_model::Budget;
use priolab_results::{Cell, CellId, Scores, StoredScores};
use rayon::iter::{IntoParallelIterator, ParallelIterator};
use serde::Serialize;

pub use self::inputs::InputDifference;
use crate::Error;

/// The result of [`compare`]. Its `Display` output is the text that the command line prints.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Differences {
    /// The cells whose scores differ, or that only one directory has.
    pub cells: Vec<CellDifference>,
    /// The number of cells in either directory.
    pub cell_count: usize,
    /// The inputs that differ.
    pub inputs: Vec<InputDifference>,
    /// If set, the reason why only the rounded summaries were compared, and not each score.
    pub limitation: Option<String>,
}

/// One cell in two results directories.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[allow(missing_docs, reason = "the first fields are the columns of `summary.csv`")]
pub struct CellDifference {
    pub subject: String,
    pub suites: String,
    pub budget: Budget,
    pub technique: String,
    pub metric: String,
    /// `None` if the first directory lacks the cell.
    pub first_mean: Option<f64>,
    /// `None` if the second directory lacks the cell.
    pub second_mean: Option<f64>,
    /// The number of sessions whose scores differ. `None` if the scores are not stored, or cannot be paired.
    pub changed_score_count: Option<usize>,
}

/// Compares the cells with equal labels in two results directories, score by score if both have stored scores.
pub fn compare(first_directory: &Path, second_directory: &Path) -> Result<Differences, Error> {
    let first_results = Results::read(first_directory)?;
    let second_results = Results::read(second_directory)?;
    let (scores, limitation) = match open_scores(first_directory, second_directory) {
        Ok(scores) => (Some(scores), None),
        Err(priolab_results::Error::NoScores(directory, reason)) => (
            None,
            Some(format!("{} has no stored scores: {reason}", directory.display())),
        ),
        Err(error) => return Err(error.into()),
    };

    let pairs = pair_cells(&first_results.summary, &second_results.summary);
    let cell_count = pairs.len();
    let cells: Vec<Option<CellDifference>> = pairs
        .into_par_iter()
        .map(|(id, cells)| compare_cell(id, cells, scores.as_ref()))
        .collect::<Result<_, _>>()?;
    Ok(Differences {
        cells: cells.into_iter().flatten().collect(),
        cell_count,
        inputs: inputs::compare_inputs(&first_results.manifest, &second_results.manifest),
        limitation,
    })
}

fn open_scores(first_directory: &Path, second_directory: &Path) -> Result<[StoredScores; 2], priolab_results::Error> {
    Ok([
        StoredScores::open(first_directory)?,
        StoredScores::open(second_directory)?,
    ])
}

fn get_cell_id(cell: &Cell) -> CellId<'_> {
    CellId {
        subject: &cell.subject,
        suites: &cell.suites,
        budget: cell.budget,
        technique: &cell.technique,
        metric: &cell.metric,
    }
}

/// Lists the cells of `first` in order, followed by those that only `second` has.
fn pair_cells<'a>(first: &'a [Cell], second: &'a [Cell]) -> Vec<(CellId<'a>, [Option<&'a Cell>; 2])> {
    let mut unpaired_cells: HashMap<CellId, &Cell> = second.iter().map(|cell| (get_cell_id(cell), cell)).collect();
    let mut pairs = Vec::new();
    for cell in first {
        let id = get_cell_id(cell);
        pairs.push((id, [Some(cell), unpaired_cells.remove(&id)]));
    }
    for cell in second {
        let id = get_cell_id(cell);
        if unpaired_cells.contains_key(&id) {
            pairs.push((id, [None, Some(cell)]));
        }
    }
    pairs
}

/// Returns `None` if the cell is equal in both directories.
fn compare_cell(
    id: CellId,
    cells: [Option<&Cell>; 2],
    scores: Option<&[StoredScores; 2]>,
) -> Result<Option<CellDifference>, Error> {
    let mut changed_score_count = None;
    if let [Some(first_cell), Some(second_cell)] = cells {
        let is_equal = match scores {
            Some([first, second]) => {
                changed_score_count = count_changed_scores(&first.read_cell(id)?, &second.read_cell(id)?);
                changed_score_count == Some(0)
            }
            None => list_statistics(first_cell) == list_statistics(second_cell),
        };
        if is_equal {
            return Ok(None);
        }
    }

    let [first_mean, second_mean] = cells.map(|cell| Some(cell?.mean));
    Ok(Some(CellDifference {
        subject: id.subject.to_owned(),
        suites: id.suites.to_owned(),
        budget: id.budget,
        technique: id.technique.to_owned(),
        metric: id.metric.to_owned(),
        first_mean,
        second_mean,
        changed_score_count,
    }))
}

/// Returns `None` if the cells have different numbers of suites or sessions.
fn count_changed_scores(first: &Scores, second: &Scores) -> Option<usize> {
    if first.per_suite != second.per_suite || first.values.len() != second.values.len() {
        return None;
    }
    let pairs = first.values.iter().zip(&second.values);
    Some(
        pairs
            .filter(|(left, right)| left != right && !(left.is_nan() && right.is_nan()))
            .count(),
    )
}

/// The statistics that depend only on the scores. A confidence interval also depends on the version of priolab.
fn list_statistics(cell: &Cell) -> (u64, [f64; 7]) {
    (
        cell.n,
        [cell.mean, cell.sd, cell.min, cell.q1, cell.median, cell.q3, cell.max],
    )
}

impl fmt::Display for CellDifference {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let id = CellId {
            subject: &self.subject,
            suites: &self.suites,
            budget: self.budget,
            technique: &self.technique,
            metric: &self.metric,
        };
        match (self.first_mean, self.second_mean) {
            (Some(first), Some(second)) => {
                let change = priolab_results::round_for_storage(second - first);
                write!(formatter, "{id}: {first} -> {second} ({change:+})")?;
            }
            (Some(_), None) => write!(formatter, "{id}: only in the first")?,
            (None, _) => write!(formatter, "{id}: only in the second")?,
        }
        match self.changed_score_count {
            Some(1) => write!(formatter, ", 1 score differs"),
            Some(count) => write!(formatter, ", {count} scores differ"),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Differences {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if !self.cells.is_empty() {
            writeln!(formatter, "Cells that differ, with their means:")?;
            for cell in &self.cells {
                writeln!(formatter, "  {cell}")?;
            }
        }
        if self.inputs.is_empty() {
            writeln!(formatter, "No recorded input differs.")?;
        } else {
            writeln!(formatter, "Inputs that differ:")?;
            for input in &self.inputs {
                writeln!(formatter, "  {input}")?;
            }
        }
        if let Some(reason) = &self.limitation {
            writeln!(formatter, "Only the summaries are compared, because {reason}.")?;
        }

        write!(formatter, "{} of {} cells differ.", self.cells.len(), self.cell_count)?;
        let changes = (self.cells.iter()).filter_map(|cell| Some((cell.second_mean? - cell.first_mean?).abs()));
        if let Some(max_change) = changes.reduce(f64::max) {
            let max_change = priolab_results::round_for_storage(max_change);
            write!(formatter, " The largest change of a mean is {max_change}.")?;
        }
        writeln!(formatter)
    }
}
