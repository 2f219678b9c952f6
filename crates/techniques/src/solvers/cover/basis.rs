//! The non-trivial part of the simplex basis: the submatrix of basic tests and tight constraints.
//!
//! It is square, and rarely has more than a few dozen rows regardless of the suite size, so its dense inverse is
//! stored.

#[derive(Debug, Default)]
pub struct Basis {
    pub tests: Vec<usize>,
    pub constraints: Vec<usize>,
    /// A row for each test, and a column for each constraint.
    pub inverse: Vec<Vec<f64>>,
}

impl Basis {
    /// The placeholder in `tests` for the surplus variable of a newly added constraint.
    pub const SURPLUS: usize = usize::MAX;

    /// Adds a tight constraint, given its coefficient for each test. Its surplus variable must leave the basis next.
    pub fn add_constraint(&mut self, constraint: usize, get_coefficient: impl Fn(usize) -> f64) {
        let mut new_row = vec![0.0; self.tests.len()];
        for (row, &test) in self.inverse.iter_mut().zip(&self.tests) {
            add_multiple(&mut new_row, get_coefficient(test), row);
            row.push(0.0);
        }
        new_row.push(-1.0);
        self.inverse.push(new_row);
        self.tests.push(Self::SURPLUS);
        self.constraints.push(constraint);
    }

    /// Replaces the basic variable at `position` with `test`, given the test's coefficient in each constraint.
    pub fn replace_test(&mut self, position: usize, test: usize, get_coefficient: impl Fn(usize) -> f64) {
        let column = self.solve(get_coefficient);
        self.eliminate_column(position, &column);
        self.tests[position] = test;
    }

    /// Removes the test and the constraint at these positions.
    pub fn remove(&mut self, test_position: usize, constraint_position: usize) {
        let column: Vec<f64> = self.inverse.iter().map(|row| row[constraint_position]).collect();
        self.eliminate_column(test_position, &column);
        self.tests.swap_remove(test_position);
        self.inverse.swap_remove(test_position);
        self.constraints.swap_remove(constraint_position);
        for row in &mut self.inverse {
            row.swap_remove(constraint_position);
        }
    }

    /// Solves for the primal values of the basic tests, given each constraint's right-hand side.
    pub fn solve(&self, get_right_hand_side: impl Fn(usize) -> f64) -> Vec<f64> {
        let right_hand_side: Vec<f64> = self
            .constraints
            .iter()
            .map(|&constraint| get_right_hand_side(constraint))
            .collect();
        self.inverse
            .iter()
            .map(|row| compute_dot_product(row, &right_hand_side))
            .collect()
    }

    fn eliminate_column(&mut self, position: usize, column: &[f64]) {
        let mut pivot_row = std::mem::take(&mut self.inverse[position]);
        for entry in pivot_row.iter_mut() {
            *entry /= column[position];
        }

        for (row, &factor) in self.inverse.iter_mut().zip(column) {
            add_multiple(row, -factor, &pivot_row);
        }
        self.inverse[position] = pivot_row;
    }
}

fn add_multiple(sums: &mut [f64], factor: f64, terms: &[f64]) {
    if factor != 0.0 {
        for (sum, term) in sums.iter_mut().zip(terms) {
            *sum += factor * term;
        }
    }
}

/// Computes the dot product in four lanes, so that it vectorizes and still rounds identically on every processor.
pub fn compute_dot_product(a: &[f64], b: &[f64]) -> f64 {
    let (a, a_rest) = a.as_chunks::<4>();
    let (b, b_rest) = b.as_chunks::<4>();
    let mut lanes = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..4 {
            lanes[lane] += a[lane] * b[lane];
        }
    }
    lanes
        .into_iter()
        .chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b))
        .sum()
}
