//! Construction of the rows of `comparisons.csv`.

use priolab_model::Budget;
use priolab_results::{Comparison, Group, Test, round_for_storage};
use priolab_stats::{Differences, Moments, TestResult, adjust_holm};

use crate::summary::PairedDifference;

/// The identifying columns that several rows share.
#[derive(Clone, Copy, Default)]
pub struct RowBuilder<'a> {
    pub subject: Option<&'a str>,
    pub suites: Option<&'a str>,
    pub budget: Option<Budget>,
    pub metric: &'a str,
    pub technique: Option<&'a str>,
    pub versus: Option<&'a str>,
    pub without: Option<&'a str>,
}

impl<'a> RowBuilder<'a> {
    pub fn for_group(group: &'a Group, metric: &'a str) -> Self {
        Self {
            subject: Some(&group.subject),
            suites: Some(&group.suites),
            budget: Some(group.budget),
            metric,
            ..Self::default()
        }
    }

    pub fn for_technique(self, technique: &'a str) -> Self {
        Self {
            technique: Some(technique),
            ..self
        }
    }

    pub fn for_pair(self, technique: &'a str, versus: &'a str) -> Self {
        Self {
            technique: Some(technique),
            versus: Some(versus),
            ..self
        }
    }

    /// Builds a row with only an estimate.
    pub fn build_estimate(self, test: Test, sample_size: usize, estimate: Option<f64>) -> Comparison {
        Comparison {
            subject: self.subject.map(str::to_owned),
            suites: self.suites.map(str::to_owned),
            budget: self.budget,
            metric: self.metric.to_owned(),
            test,
            technique: self.technique.map(str::to_owned),
            versus: self.versus.map(str::to_owned),
            n: sample_size as u64,
            estimate,
            low: None,
            high: None,
            statistic: None,
            p: None,
            p_holm: None,
            without: self.without.map(str::to_owned),
        }
    }

    /// Builds a row with only a test statistic and a p value.
    pub fn build_test(self, test: Test, sample_size: usize, result: TestResult) -> Comparison {
        Comparison {
            statistic: Some(result.statistic),
            p: Some(result.p),
            ..self.build_estimate(test, sample_size, None)
        }
    }

    /// Builds a row with a test of two independent samples, and the difference of their means.
    pub fn build_two_sample_test(
        self,
        test: Test,
        first: &Moments,
        second: &Moments,
        result: TestResult,
    ) -> Comparison {
        Comparison {
            estimate: Some(first.mean_difference(second)),
            ..self.build_test(test, first.n + second.n, result)
        }
    }

    /// Builds a `paired` row.
    pub fn build_difference(self, difference: &PairedDifference) -> Comparison {
        Comparison {
            low: difference.interval.map(|interval| interval.low),
            high: difference.interval.map(|interval| interval.high),
            statistic: difference.test.map(|test| test.statistic),
            p: difference.test.map(|test| test.p),
            ..self.build_estimate(Test::Paired, difference.unit_count, Some(difference.estimate))
        }
    }

    /// Builds a row with the mean difference, its interval and Wilcoxon's test. `None` if there are too few pairs.
    pub fn build_paired(self, test: Test, differences: &Differences) -> Option<Comparison> {
        let interval = differences.interval()?;
        Some(Comparison {
            estimate: Some(interval.estimate),
            low: Some(interval.low),
            high: Some(interval.high),
            ..self.build_test(test, differences.pair_count(), differences.run_wilcoxon_test())
        })
    }
}

/// Rounds all numbers of `row` to the stored precision.
pub fn round_row(row: Comparison) -> Comparison {
    Comparison {
        estimate: row.estimate.map(round_for_storage),
        low: row.low.map(round_for_storage),
        high: row.high.map(round_for_storage),
        statistic: row.statistic.map(round_for_storage),
        p: row.p.map(round_for_storage),
        p_holm: row.p_holm.map(round_for_storage),
        ..row
    }
}

/// Sets `p_holm` in the `rows` of this `test`. The pairs with one of `upper_bounds` form a separate family, so that
/// requesting them changes no other pair.
pub fn apply_holm_correction(rows: &mut [Comparison], test: Test, upper_bounds: &[&str]) {
    let has_upper_bound = |row: &&mut Comparison| {
        let mut labels = row.technique.iter().chain(&row.versus);
        labels.any(|label| upper_bounds.contains(&label.as_str()))
    };
    let (bound_rows, competitor_rows): (Vec<_>, Vec<_>) = rows
        .iter_mut()
        .filter(|row| row.test == test && row.p.is_some())
        .partition(has_upper_bound);
    for family in [bound_rows, competitor_rows] {
        let p_values: Vec<f64> = family.iter().filter_map(|row| row.p).collect();
        for (row, adjusted) in family.into_iter().zip(adjust_holm(&p_values)) {
            row.p_holm = Some(adjusted);
        }
    }
}

/// The value of the `without` column for these excluded labels.
pub fn format_excluded_labels<'a>(labels: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut labels: Vec<&str> = labels.collect();
    labels.sort_unstable();
    (!labels.is_empty()).then(|| labels.join("; "))
}
