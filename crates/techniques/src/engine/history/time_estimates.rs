//! Estimates each test's duration from earlier builds only, so that no future duration leaks into a budget.

use priolab_model::{BitSet, Nanos, Run, Subject};

/// The running mean of each test's observed durations.
pub struct TimeEstimates {
    times: Vec<Nanos>,
    /// The sum and count of each test's observed durations. Empty if the subject provides fixed times.
    duration_totals: Vec<(u128, u64)>,
    has_passed: BitSet,
}

impl TimeEstimates {
    pub fn new(subject: &Subject) -> Self {
        let has_passed = BitSet::new(subject.tests);
        match &subject.times {
            Some(times) => Self {
                times: times.clone(),
                duration_totals: Vec::new(),
                has_passed,
            },
            None => Self {
                times: vec![1; subject.tests],
                duration_totals: vec![(0, 0); subject.tests],
                has_passed,
            },
        }
    }

    pub fn times(&self) -> &[Nanos] {
        &self.times
    }

    /// Updates the mean with one run. Failing runs count only until the test's first pass: they end early or hang, and
    /// one hang would exclude the test from every budget.
    pub fn record(&mut self, run: &Run) {
        if let (Some(time), Some((sum, count))) = (run.time, self.duration_totals.get_mut(run.test as usize)) {
            match (run.is_failure(), self.has_passed.contains(run.test as usize)) {
                (true, true) => return,
                (false, false) => {
                    self.has_passed.insert(run.test as usize);
                    *sum = 0;
                    *count = 0;
                }
                _ => {}
            }
            *sum += u128::from(time);
            *count += 1;
            self.times[run.test as usize] = (*sum / u128::from(*count)).max(1) as Nanos;
        }
    }

    /// Assigns to each of `tests` without an observation the mean estimate of the others. Returns false if none has an
    /// observation.
    pub fn impute_missing(&mut self, tests: &[u32]) -> bool {
        let is_unknown = |test: &&u32| {
            self.duration_totals
                .get(**test as usize)
                .is_some_and(|&(_, count)| count == 0)
        };
        let known_times = tests
            .iter()
            .filter(|test| !is_unknown(test))
            .map(|&test| u128::from(self.times[test as usize]));
        let (sum, count) = known_times.fold((0, 0), |(sum, count), time| (sum + time, count + 1));
        let mean = sum.checked_div(count).unwrap_or(1) as Nanos;
        for &test in tests.iter().filter(is_unknown) {
            self.times[test as usize] = mean;
        }
        count > 0
    }
}
