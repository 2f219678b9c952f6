//! The coverage passed to a technique: one criterion of a subject, or several combined.

use std::sync::OnceLock;

use priolab_model::{Matrix, MatrixBuilder};

/// A pool's coverage under one or more criteria, prepared once for all its suites.
pub struct Coverage<'a> {
    criteria: Vec<&'a Matrix>,
    fractions: Vec<f64>,
    concatenated: OnceLock<Matrix>,
    /// For an evolving program, the coverage that replaces this one in each release.
    pub(crate) releases: Vec<Coverage<'a>>,
}

impl<'a> Coverage<'a> {
    /// Combines the coverage matrices of `criteria`.
    ///
    /// # Panics
    /// If `criteria` is empty.
    pub fn new(criteria: Vec<&'a Matrix>) -> Self {
        let fractions = Vec::from_fn(criteria[0].row_count(), |test| {
            let fractions = criteria
                .iter()
                .map(|matrix| f64::from(matrix.count_entries(test)) / matrix.column_count().max(1) as f64);
            fractions.sum::<f64>() / criteria.len() as f64
        });
        Self {
            criteria,
            fractions,
            concatenated: OnceLock::new(),
            releases: Vec::new(),
        }
    }

    /// Adds the coverage of each of the subject's releases, which a replay of an evolving program requires.
    #[must_use]
    pub fn with_releases(self, releases: Vec<Coverage<'a>>) -> Self {
        Self { releases, ..self }
    }

    /// The fraction of requirements that test `pool_id` covers, averaged over the criteria.
    #[inline]
    pub fn fraction(&self, pool_id: u32) -> f64 {
        self.fractions[pool_id as usize]
    }

    /// The coverage matrix, with the columns of all criteria concatenated.
    #[inline]
    pub fn matrix(&self) -> &Matrix {
        match self.criteria[..] {
            [only] => only,
            _ => self.concatenated.get_or_init(|| self.concatenate_criteria()),
        }
    }

    fn concatenate_criteria(&self) -> Matrix {
        let mut offsets = vec![0];
        for matrix in &self.criteria {
            offsets.push(offsets[offsets.len() - 1] + matrix.column_count());
        }
        let mut builder = MatrixBuilder::default();
        for test in 0..self.fractions.len() {
            let parts = self.criteria.iter().zip(&offsets);
            builder.push_columns(
                parts.flat_map(|(matrix, offset)| matrix.row(test).columns().map(move |column| column + offset)),
            );
        }
        builder.finish(offsets[self.criteria.len()])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn multiple_criteria_average_fractions_and_concatenate_columns() {
        let functions = Matrix::from_rows(2, [vec![0], vec![0, 1]]);
        let branches = Matrix::from_rows(4, [vec![3], vec![]]);
        let coverage = Coverage::new(vec![&functions, &branches]);
        assert_eq!((coverage.fraction(0), coverage.fraction(1)), (0.375, 0.5));
        assert_eq!(coverage.matrix(), &Matrix::from_rows(6, [vec![0, 5], vec![0, 1]]));
    }
}
