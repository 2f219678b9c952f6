//! The optional weights of a matrix's set entries, such as fault-exposing potentials.

use std::hash::{Hash, Hasher};

/// One positive, finite weight per set entry, in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    /// The offset of each row in `values`, followed by its length.
    row_starts: Vec<usize>,
    values: Vec<f64>,
}

impl Weights {
    pub fn new() -> Self {
        Self {
            row_starts: vec![0],
            values: Vec::new(),
        }
    }

    pub fn push_row(&mut self, weights: impl IntoIterator<Item = f64>) {
        self.values.extend(weights);
        self.row_starts.push(self.values.len());
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[self.row_starts[row]..self.row_starts[row + 1]]
    }
}

/// No weight is NaN, so equality is reflexive.
impl Eq for Weights {}

impl Hash for Weights {
    fn hash<H: Hasher>(&self, state: &mut H) {
        for value in &self.values {
            value.to_bits().hash(state);
        }
    }
}
