//! The result type and the step limit that both solvers share.

/// A feasible selection of tests, with an upper bound on the optimum.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solution {
    /// Indices into the solver's input, ascending.
    pub selected: Vec<usize>,
    pub value: u64,
    /// No feasible selection has a higher value. It equals `value` when the solution is proven optimal.
    pub upper_bound: u64,
}

/// The number of steps that a solver may still take. A step is roughly one access to one number.
#[derive(Debug)]
pub struct StepBudget(pub u64);

impl StepBudget {
    pub fn consume(&mut self, steps: usize) {
        self.0 = self.0.saturating_sub(steps as u64);
    }

    pub fn is_exhausted(&self) -> bool {
        self.0 == 0
    }
}
