//! Straightforward single-threaded implementations that priolab is timed against. They share no code with
//! priolab, so they also check its results.

use std::collections::BTreeMap;

use anyhow::Result;
use foldhash::HashMap;

#[derive(Clone, Copy, Debug)]
pub enum Heuristic {
    Vc,
    Cc,
    Kp,
}

/// The state that a history-based technique keeps per test.
#[derive(Clone, Copy)]
struct TestState {
    priority: f64,
    run_count: f64,
    failure_count: f64,
    idle_session_count: f64,
    /// VC's coefficient of `idle_session_count`, kept as a running product, which is faster than a power.
    idle_weight: f64,
}

impl TestState {
    fn new(priority: f64) -> Self {
        Self {
            priority,
            run_count: 0.0,
            failure_count: 0.0,
            idle_session_count: 0.0,
            idle_weight: 1.0,
        }
    }

    /// Updates the priority after session `session_number` (from 1). `has_failed` is `None` if the test did not run.
    #[inline]
    fn update(&mut self, heuristic: Heuristic, has_failed: Option<bool>, session_number: usize) {
        self.idle_session_count += 1.0;
        if let Some(has_failed) = has_failed {
            self.run_count += 1.0;
            self.failure_count += f64::from(has_failed);
            self.idle_session_count = 0.0;
        }

        self.priority = match heuristic {
            Heuristic::Kp => 0.5 * self.idle_session_count.min(1.0) + 0.5 * self.priority,
            Heuristic::Cc => {
                let failure_rate = self.failure_count / self.run_count.max(1.0);
                0.1 * self.idle_session_count + 0.5 * self.priority + 0.5 * failure_rate
            }
            Heuristic::Vc => {
                let smoothed_failure_rate = (self.failure_count + 1.0) / (self.run_count + 1.0);
                let priority_weight = if self.failure_count > 0.0 {
                    smoothed_failure_rate
                } else {
                    smoothed_failure_rate * smoothed_failure_rate
                };
                self.idle_weight = if has_failed.is_some() {
                    1.0
                } else {
                    self.idle_weight * (1.0 - (1.0 - smoothed_failure_rate) * (1.0 - smoothed_failure_rate))
                };
                (self.idle_weight * self.idle_session_count + priority_weight * self.priority)
                    / (session_number + 1) as f64
            }
        };
    }
}

/// Computes APFD in percent. `position_sum` adds up the 1-based position of each fault's first detection.
fn compute_apfd(detected_count: u32, position_sum: usize, executed_count: usize, fault_count: u32) -> f64 {
    if detected_count == 0 {
        return 0.0;
    }
    let detected = f64::from(detected_count);
    let executed = executed_count as f64;
    100.0 * (detected - position_sum as f64 / executed + detected / (2.0 * executed)) / f64::from(fault_count)
}

/// A suite of a subject with at most 64 faults. Both vectors have one element per test.
#[derive(Default)]
pub struct MaskSuite {
    pub coverage_fractions: Vec<f64>,
    pub fault_masks: Vec<u64>,
}

/// Returns the sum of `apfd-detected` over the sessions. Each element of `versions` is a bit mask of faults.
pub fn replay_suite(heuristic: Heuristic, suite: &MaskSuite, versions: &[u64], budget_percent: usize) -> f64 {
    let mut states: Vec<TestState> = suite
        .coverage_fractions
        .iter()
        .map(|&fraction| {
            TestState::new(if matches!(heuristic, Heuristic::Kp) {
                1.0
            } else {
                fraction
            })
        })
        .collect();
    let executed_count = (states.len() * budget_percent / 100).max(1);
    let mut score_sum = 0.0;
    let mut order = Vec::new();
    let mut verdicts = vec![None; states.len()];

    for (session_number, version) in (1..).zip(versions) {
        order.clear();
        // Priorities are non-negative, so their bit patterns sort like their values.
        order.extend(
            states
                .iter()
                .enumerate()
                .map(|(test, state)| (!state.priority.to_bits(), test)),
        );
        order.select_nth_unstable(executed_count - 1);
        order[..executed_count].sort_unstable();

        let mut detected_mask = 0;
        let mut position_sum = 0;
        for (position, &(_, test)) in (1..).zip(&order[..executed_count]) {
            let faults = suite.fault_masks[test] & version;
            position_sum += position * (faults & !detected_mask).count_ones() as usize;
            detected_mask |= faults;
            verdicts[test] = Some(faults != 0);
        }
        score_sum += compute_apfd(
            detected_mask.count_ones(),
            position_sum,
            executed_count,
            detected_mask.count_ones(),
        );

        for (state, verdict) in states.iter_mut().zip(&mut verdicts) {
            state.update(heuristic, verdict.take(), session_number);
        }
    }
    score_sum
}

/// Parses a matrix in the `ids` format into one bitset per line.
pub fn parse_ids(text: &str) -> Result<Vec<Vec<u64>>> {
    let mut column_by_id = HashMap::<u64, usize>::default();
    let mut rows = Vec::new();
    for line in text.lines() {
        let mut columns = Vec::new();
        for id in line.split_ascii_whitespace() {
            let next_column = column_by_id.len();
            columns.push(*column_by_id.entry(id.parse()?).or_insert(next_column));
        }
        rows.push(columns);
    }

    let word_count = column_by_id.len().div_ceil(64);
    let mut bitsets = Vec::with_capacity(rows.len());
    for columns in &rows {
        let mut bitset = vec![0; word_count];
        for column in columns {
            bitset[column / 64] |= 1 << (column % 64);
        }
        bitsets.push(bitset);
    }
    Ok(bitsets)
}

/// Additional greedy that recomputes the gain of every remaining test in every step, and resets the coverage when
/// all gains are zero.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
pub fn order_additional(rows: &[Vec<u64>]) -> Vec<u32> {
    let mut remaining_tests: Vec<u32> = (0..rows.len() as u32).collect();
    let mut order = Vec::new();
    let mut covered_words = vec![0u64; rows[0].len()];
    while !remaining_tests.is_empty() {
        let mut best_index = 0;
        let mut max_gain = 0;
        for (index, &test) in remaining_tests.iter().enumerate() {
            let mut gain = 0;
            for (word, covered_word) in rows[test as usize].iter().zip(&covered_words) {
                gain += u64::from((word & !covered_word).count_ones());
            }
            if gain > max_gain {
                best_index = index;
                max_gain = gain;
            }
        }

        if max_gain > 0 {
            for (covered_word, word) in covered_words
                .iter_mut()
                .zip(&rows[remaining_tests[best_index] as usize])
            {
                *covered_word |= word;
            }
            order.push(remaining_tests.remove(best_index));
        } else if covered_words.iter().any(|&word| word != 0) {
            covered_words.fill(0);
        } else {
            order.append(&mut remaining_tests);
        }
    }
    order
}

/// A sum of durations in nanoseconds, and their count.
#[derive(Clone, Copy, Default)]
struct Durations {
    sum: u64,
    count: u64,
}

impl Durations {
    fn add(&mut self, nanoseconds: u64) {
        self.sum += nanoseconds;
        self.count += 1;
    }

    fn compute_mean(self) -> Option<u64> {
        self.sum.checked_div(self.count)
    }
}

/// One execution of a test in a build.
#[derive(Clone, Copy)]
struct Run {
    test: usize,
    nanoseconds: u64,
    has_failed: bool,
}

struct History<'a> {
    builds: BTreeMap<u32, Vec<Run>>,
    /// Per test: the build that adds it, then its name (except in the first build), then its index.
    tie_break_keys: Vec<(usize, &'a str, usize)>,
}

/// Parses a well-formed table in RETECS's format.
fn parse_history(text: &str) -> Result<History<'_>> {
    let mut test_by_name = HashMap::default();
    let mut builds = BTreeMap::<u32, Vec<Run>>::new();
    let mut tie_break_keys = Vec::new();
    for line in text.lines().skip(1) {
        let cells: Vec<&str> = line.split(';').collect();
        let name = cells[1];
        let next_test = test_by_name.len();
        let test = *test_by_name.entry(name).or_insert(next_test);
        let run = Run {
            test,
            nanoseconds: cells[2].parse::<u64>()? * 1_000_000,
            has_failed: cells[6] == "1",
        };
        builds.entry(cells[7].parse()?).or_default().push(run);

        if test == next_test {
            let name_key = if builds.len() > 1 { name } else { "" };
            tie_break_keys.push((builds.len(), name_key, test));
        }
    }
    Ok(History { builds, tie_break_keys })
}

/// Merges the runs of each test into one, which has their mean duration and fails if any of them failed.
fn merge_repeated_runs(runs: &[Run]) -> Vec<Run> {
    let mut index_by_test = HashMap::default();
    let mut merged_runs: Vec<(Run, Durations)> = Vec::new();
    for &run in runs {
        let index = *index_by_test.entry(run.test).or_insert(merged_runs.len());
        if index == merged_runs.len() {
            merged_runs.push((run, Durations::default()));
        }
        let (merged_run, durations) = &mut merged_runs[index];
        merged_run.has_failed |= run.has_failed;
        durations.add(run.nanoseconds.max(1));
    }
    merged_runs
        .into_iter()
        .map(|(run, durations)| Run {
            nanoseconds: durations.sum / durations.count,
            ..run
        })
        .collect()
}

/// Returns a test's mean duration when passing or, if it never passed, when failing.
fn estimate_duration([passes, failures]: [Durations; 2]) -> Option<u64> {
    passes.compute_mean().or_else(|| failures.compute_mean())
}

/// Subtracts `nanoseconds` from `remaining_budget` if it fits, and returns whether it was subtracted.
fn try_consume(remaining_budget: &mut u64, nanoseconds: u64) -> bool {
    let is_within_budget = nanoseconds <= *remaining_budget;
    if is_within_budget {
        *remaining_budget -= nanoseconds;
    }
    is_within_budget
}

/// Splits `runs` into those that fit into half of the build's estimated duration, and the others.
fn select_runs<'a>(runs: &'a [Run], durations: &[[Durations; 2]]) -> (Vec<&'a Run>, Vec<&'a Run>) {
    let mut known_estimates = Durations::default();
    for estimate in runs.iter().filter_map(|run| estimate_duration(durations[run.test])) {
        known_estimates.add(estimate);
    }
    let default_estimate = known_estimates.compute_mean().unwrap_or(0);
    let unknown_count = runs.len() as u64 - known_estimates.count;

    let mut remaining_budget = (known_estimates.sum + unknown_count * default_estimate) / 2;
    runs.iter().partition(|run| {
        let estimate = estimate_duration(durations[run.test]).unwrap_or(default_estimate);
        try_consume(&mut remaining_budget, estimate)
    })
}

/// Computes the NAPFD of `selected_runs`, cut off at half of the actual duration of `runs`. `None` if no run failed.
fn compute_napfd(runs: &[Run], selected_runs: &[&Run]) -> Option<f64> {
    let mut remaining_budget = runs.iter().map(|run| run.nanoseconds).sum::<u64>() / 2;
    let executed_count = selected_runs
        .iter()
        .take_while(|run| try_consume(&mut remaining_budget, run.nanoseconds))
        .count();
    let positions: Vec<usize> = (1..=executed_count)
        .filter(|position| selected_runs[position - 1].has_failed)
        .collect();
    let failure_count = runs.iter().filter(|run| run.has_failed).count() as u32;
    (failure_count > 0).then(|| {
        compute_apfd(
            positions.len() as u32,
            positions.iter().sum(),
            executed_count,
            failure_count,
        )
    })
}

/// Returns the mean NAPFD of `heuristic` on the history in `text`, with a budget of half of each build's duration.
pub fn replay_history(heuristic: Heuristic, text: &str) -> Result<f64> {
    let History { builds, tie_break_keys } = parse_history(text)?;
    let mut states = vec![TestState::new(1.0); tie_break_keys.len()];
    // Per test: the durations of its passing runs and of its failing runs.
    let mut durations = vec![[Durations::default(); 2]; tie_break_keys.len()];
    let mut scores = Vec::new();

    for (session_number, runs) in (1..).zip(builds.values()) {
        let mut runs = merge_repeated_runs(runs);
        runs.sort_by(|left, right| {
            let by_priority = states[right.test].priority.total_cmp(&states[left.test].priority);
            by_priority.then_with(|| tie_break_keys[left.test].cmp(&tie_break_keys[right.test]))
        });
        let (selected_runs, skipped_runs) = select_runs(&runs, &durations);
        scores.extend(compute_napfd(&runs, &selected_runs));

        for run in skipped_runs {
            states[run.test].update(heuristic, None, session_number);
        }
        for run in selected_runs {
            states[run.test].update(heuristic, Some(run.has_failed), session_number);
            durations[run.test][usize::from(run.has_failed)].add(run.nanoseconds);
        }
    }
    Ok(scores.iter().sum::<f64>() / scores.len() as f64)
}
