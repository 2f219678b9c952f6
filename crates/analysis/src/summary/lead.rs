//! The difference between one technique and the best other technique.

use priolab_stats::Estimate;

use super::Slice;
use crate::text::{format_fixed, format_signed};

/// A technique compared with its best baseline.
pub struct Lead<'a> {
    /// The technique's pooled mean.
    pub mean: f64,
    /// The technique's rank. 1 is best.
    pub rank: usize,
    /// The label of the best other technique.
    pub baseline: &'a str,
    /// The technique's mean minus the baseline's.
    pub gain: Estimate,
}

impl<'a> Lead<'a> {
    pub(super) fn compute(slice: &Slice<'a>, technique: &str) -> Option<Self> {
        let ranking = slice.rank_techniques();
        let entry = ranking.iter().find(|entry| entry.technique == technique)?;
        let baseline = ranking
            .iter()
            .find(|candidate| candidate.rank.is_some() && candidate.technique != technique)?;
        Some(Self {
            mean: entry.mean.value,
            rank: entry.rank?,
            baseline: baseline.technique,
            gain: slice.compute_effect(technique, baseline.technique)?.difference,
        })
    }

    pub(super) fn format_gain(&self) -> String {
        let direction = if self.gain.value < 0.0 { "below" } else { "above" };
        format!(
            "{} points {direction} {}",
            format_fixed(self.gain.value.abs(), 1),
            self.baseline
        )
    }

    /// Formats the gain with its confidence interval, if it has one.
    pub fn format_with_interval(&self) -> String {
        match self.gain.interval() {
            Some((low, high)) => format!(
                "{} (95% CI {} to {})",
                self.format_gain(),
                format_signed(low, 1),
                format_signed(high, 1)
            ),
            None => self.format_gain(),
        }
    }
}
