//! Box plot statistics. Quartiles are interpolated linearly, as by the default method of `numpy.quantile`.

use crate::tolerance::compute_max_tolerance;

/// The maximum whisker length, in interquartile ranges.
const WHISKER_IQR_FACTOR: f64 = 1.5;

/// The quartiles, whiskers and extremes of a sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BoxPlot {
    /// The lowest value.
    pub min: f64,
    /// The lowest value within 1.5 interquartile ranges of the box, or `q1` if there is none below it.
    pub whisker_low: f64,
    /// The first quartile.
    pub q1: f64,
    /// The median.
    pub median: f64,
    /// The third quartile.
    pub q3: f64,
    /// The counterpart of `whisker_low` above the box.
    pub whisker_high: f64,
    /// The highest value.
    pub max: f64,
    /// The number of values beyond the whiskers.
    pub outlier_count: usize,
}

impl BoxPlot {
    /// Computes the statistics in linear time. Returns `None` for an empty sample.
    pub fn from_values(values: Vec<f64>) -> Option<Self> {
        let last_index = values.len().checked_sub(1)?;
        let mut keys: Vec<i64> = values.into_iter().map(to_sort_key).collect();
        let [
            (lower, lower_fraction),
            (middle, middle_fraction),
            (upper, upper_fraction),
        ] = [1, 2, 3].map(|quarters| (last_index * quarters / 4, (last_index * quarters % 4) as f64 / 4.0));
        keys.select_nth_unstable(middle);
        if lower < middle {
            keys[..middle].select_nth_unstable(lower);
        }
        if upper > middle {
            keys[middle + 1..].select_nth_unstable(upper - middle - 1);
        }

        // The successor of a selected index is the minimum of the values up to the next selected index.
        let compute_quartile = |index: usize, fraction: f64| {
            let end = [middle, upper]
                .into_iter()
                .find(|&end| end > index)
                .unwrap_or(last_index);
            let next = keys[index + 1..=end].iter().min().unwrap_or(&keys[index]);
            from_sort_key(keys[index]) + fraction * (from_sort_key(*next) - from_sort_key(keys[index]))
        };
        let q1 = compute_quartile(lower, lower_fraction);
        let median = compute_quartile(middle, middle_fraction);
        let q3 = compute_quartile(upper, upper_fraction);

        let max_whisker_length = WHISKER_IQR_FACTOR * (q3 - q1) + compute_max_tolerance([&q1, &q3]);
        let lower_tail = Tail::from_values(
            keys[..=lower].iter().map(|&key| -from_sort_key(key)),
            -q1,
            max_whisker_length,
        );
        let upper_tail = Tail::from_values(
            keys[upper..].iter().map(|&key| from_sort_key(key)),
            q3,
            max_whisker_length,
        );
        Some(Self {
            min: -lower_tail.extreme,
            whisker_low: -lower_tail.whisker,
            q1,
            median,
            q3,
            whisker_high: upper_tail.whisker,
            max: upper_tail.extreme,
            outlier_count: lower_tail.outlier_count + upper_tail.outlier_count,
        })
    }
}

/// The statistics of the values above one edge of the box. The lower tail is computed on negated values.
struct Tail {
    whisker: f64,
    extreme: f64,
    outlier_count: usize,
}

impl Tail {
    fn from_values(values: impl Iterator<Item = f64>, edge: f64, max_whisker_length: f64) -> Self {
        let mut tail = Self {
            whisker: edge,
            extreme: edge,
            outlier_count: 0,
        };
        for value in values {
            if value > tail.whisker {
                if value <= edge + max_whisker_length {
                    tail.whisker = value;
                } else {
                    tail.outlier_count += 1;
                }
                tail.extreme = tail.extreme.max(value);
            }
        }
        tail
    }
}

/// Maps a float to an integer with the same ordering, which is faster to compare.
fn to_sort_key(value: f64) -> i64 {
    invert_negative_bits(value.to_bits() as i64)
}

fn from_sort_key(key: i64) -> f64 {
    f64::from_bits(invert_negative_bits(key) as u64)
}

fn invert_negative_bits(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}
