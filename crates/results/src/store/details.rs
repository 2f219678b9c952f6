//! The outputs of a replay other than scores. Each detail is a column of `f64`, with a list of values per suite.

/// A column that is not a metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Detail {
    /// The number of integer programs, the number that were solved to optimality, and the maximum gap.
    Solver,
    /// The training time and the ordering time, in seconds.
    Timing,
    /// A [`StoredOrder`] for each build.
    Orders,
}

impl Detail {
    /// The name of the column, which is not a valid name of a metric.
    pub fn column(self) -> &'static str {
        match self {
            Self::Solver => " solver",
            Self::Timing => " timing",
            Self::Orders => " orders",
        }
    }
}

/// The header of one test order. It is encoded as its fields, the order's length, and then the test indices.
#[derive(Clone, Copy, Debug)]
pub struct StoredOrder {
    /// The index into the history's builds.
    pub build: usize,
    /// The number of tests, from the start of the order, that were selected to run.
    pub selected_count: usize,
}

impl StoredOrder {
    /// Appends the header and `tests` to the values of a suite.
    pub fn encode_into(self, tests: &[u32], values: &mut Vec<f64>) {
        values.extend([self.build, self.selected_count, tests.len()].map(|field| field as f64));
        values.extend(tests.iter().copied().map(f64::from));
    }

    /// Decodes the header and the tests at the start of `values`, and advances `values` past them.
    pub(crate) fn decode_next<'a>(values: &mut &'a [f64]) -> Option<(Self, &'a [f64])> {
        let (header, remaining) = values.split_first_chunk()?;
        if header[0].is_nan() {
            return None;
        }
        let [build, selected_count, length] = header.map(|field| field as usize);
        let (tests, remaining) = remaining.split_at_checked(length)?;
        *values = remaining;
        Some((Self { build, selected_count }, tests))
    }
}
