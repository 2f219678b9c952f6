//! Solves small coverage instances by depth-first enumeration on bitsets, which for a few tests is faster than setting
//! up the linear relaxation.

use std::cmp::Reverse;

use multiversion::multiversion;
use priolab_model::{BitSet, Row};

const MAX_TESTS: usize = 32;
/// The step limit, above which branch and bound on the linear relaxation is faster.
const MAX_STEPS: u64 = 400_000;

pub struct Optimum {
    pub value: u64,
    /// `None` if several selections have `value`, or if `value` equals the incumbent's.
    pub unique_selection: Option<Vec<usize>>,
}

struct Enumeration<'a> {
    /// Dense coverage rows of `width` words, restricted to the words that any test uses.
    rows: Vec<u64>,
    width: usize,
    costs: &'a [u64],
    /// The uncovered requirements at each recursion depth.
    uncovered: Vec<u64>,
    best_value: u64,
    /// The best selection as a bit mask of tests, while it is unique.
    unique_mask: Option<u32>,
    steps: u64,
}

/// Returns `None` if there are more than `MAX_TESTS` tests or the step limit is reached.
pub fn find_optimum(
    rows: &[Row],
    tests: &[usize],
    costs: &[u64],
    capacity: u64,
    incumbent_value: u64,
    steps: u64,
) -> Option<Optimum> {
    if tests.len() > MAX_TESTS {
        return None;
    }

    let mut indices: Vec<u32> = tests
        .iter()
        .flat_map(|&position| rows[position].indices)
        .copied()
        .collect();
    indices.sort_unstable();
    indices.dedup();
    let width = indices.len();
    let costs = &Vec::from_iter(tests.iter().map(|&position| costs[position]));
    let mut dense = vec![0; tests.len() * width];
    for (dense, &position) in dense.chunks_mut(width).zip(tests) {
        let blocks = rows[position].indices.iter().zip(rows[position].words);
        for (index, &word) in blocks {
            dense[indices.partition_point(|other| other < index)] = word;
        }
    }

    let uncovered = vec![u64::MAX; (tests.len() + 1) * width];
    let steps = steps.min(MAX_STEPS);
    let mut search = Enumeration {
        rows: dense,
        width,
        costs,
        uncovered,
        best_value: incumbent_value,
        unique_mask: None,
        steps,
    };
    extend_selection(
        &mut search,
        &Vec::from_iter((0..tests.len() as u32).map(|test| (0, test))),
        0,
        0,
        capacity,
    )?;
    let decode_mask = |unique_mask: u32| {
        BitSet::members_of_word(0, unique_mask.into())
            .map(|test| tests[test])
            .collect()
    };
    Some(Optimum {
        value: search.best_value,
        unique_selection: search.unique_mask.map(decode_mask),
    })
}

/// Tries each extension of the `selected` tests, whose coverage is `value`, by `candidates` (pairs of gain and test).
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn extend_selection(
    search: &mut Enumeration,
    candidates: &[(u32, u32)],
    selected: u32,
    value: u64,
    remaining_budget: u64,
) -> Option<()> {
    let width = search.width;
    let depth = selected.count_ones() as usize;
    search.steps = search.steps.checked_sub((candidates.len() * width) as u64)?;
    let mut gains = [(0, 0); MAX_TESTS];
    let mut candidate_count = 0;
    let mut min_cost = u64::MAX;
    for &(_, test) in candidates {
        let mut gain = 0;
        let cost = search.costs[test as usize];
        for (word, uncovered_word) in search.rows[test as usize * width..][..width]
            .iter()
            .zip(&search.uncovered[depth * width..])
        {
            gain += (word & uncovered_word).count_ones();
        }
        gains[candidate_count] = (gain, test);
        candidate_count += usize::from(gain > 0 && cost <= remaining_budget);
        min_cost = min_cost.min(cost);
    }

    let gains = &mut gains[..candidate_count];
    let max_count = (remaining_budget / min_cost).min(MAX_TESTS as u64) as usize;
    let sum_top_gains = |gains: &[(u32, u32)]| {
        gains
            .iter()
            .take(max_count)
            .map(|&(gain, _)| u64::from(gain))
            .sum::<u64>()
    };
    // A selection that ties with the best matters only while the best is still unique.
    let compute_cutoff = |search: &Enumeration| search.best_value + u64::from(search.unique_mask.is_none());
    if value + max_count as u64 * gains.iter().fold(0, |largest, &(gain, _)| largest.max(u64::from(gain)))
        < compute_cutoff(search)
    {
        return Some(());
    }
    gains.sort_unstable_by_key(|&(gain, _)| Reverse(gain));
    for (position, &(gain, test)) in gains.iter().enumerate() {
        if value + sum_top_gains(&gains[position..]) < compute_cutoff(search) {
            break;
        }

        let selected = selected | 1 << test;
        let value = value + u64::from(gain);
        if value >= search.best_value {
            search.unique_mask = (value > search.best_value).then_some(selected);
            search.best_value = value;
        }
        if max_count > 1 && position + 1 < candidate_count {
            let (parent, child) = search.uncovered[depth * width..].split_at_mut(width);
            let words = parent.iter().zip(&search.rows[test as usize * width..]);
            for (child_word, (uncovered_word, word)) in child.iter_mut().zip(words) {
                *child_word = uncovered_word & !word;
            }
            extend_selection(
                search,
                &gains[position + 1..],
                selected,
                value,
                remaining_budget - search.costs[test as usize],
            )?;
        }
    }
    Some(())
}
