//! The method of batch means. Successive builds are autocorrelated, but the means of long blocks of them are nearly
//! independent.

use crate::{Interval, compute_clustered_interval};

/// With fewer blocks, Wilcoxon's test cannot reach significance.
const MIN_BLOCKS: usize = 6;
/// More blocks would barely narrow the interval, and shorter blocks are more correlated.
const MAX_BLOCKS: usize = 20;

/// Consecutive values of a series.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Block {
    /// The index of the block's first value.
    pub first: usize,
    /// The index of the block's last value.
    pub last: usize,
    /// The number of values, excluding NaN.
    pub n: usize,
    /// The mean of the values.
    pub mean: f64,
}

/// Splits the n values that are not NaN into √n blocks, clamped to 6 to 20, whose sizes differ by at most one.
pub fn split_into_blocks(series: &[f64]) -> Vec<Block> {
    let present_indices: Vec<usize> = (0..series.len()).filter(|&index| !series[index].is_nan()).collect();
    let n = present_indices.len();
    let block_count = n.isqrt().clamp(MIN_BLOCKS, MAX_BLOCKS).min(n);
    let create_block = |block_index: usize| {
        let indices = &present_indices[block_index * n / block_count..(block_index + 1) * n / block_count];
        let mean = indices.iter().map(|&index| series[index]).sum::<f64>() / indices.len() as f64;
        Block {
            first: indices[0],
            last: indices[indices.len() - 1],
            n: indices.len(),
            mean,
        }
    };
    (0..block_count).map(create_block).collect()
}

/// Returns the 95% confidence interval of the mean of all values, or `None` for fewer than two blocks.
pub fn compute_block_interval(blocks: &[Block]) -> Option<Interval> {
    let clusters: Vec<_> = blocks.iter().map(|batch| (batch.mean, batch.n)).collect();
    compute_clustered_interval(&clusters)
}
