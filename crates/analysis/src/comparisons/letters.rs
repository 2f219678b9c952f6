//! Letter groups, read from the stored pairwise comparisons.

use priolab_results::Cell;
use priolab_stats::{ALPHA, Anova, Moments, assign_letters};

use crate::spec::PairTest;
use crate::summary::{Group, Slice, get_metric_sign};

/// One technique in a letter display.
pub struct LetterEntry<'a> {
    /// The technique's label.
    pub technique: &'a str,
    /// The mean of its scores.
    pub mean: f64,
    /// Techniques that share no letter differ significantly. Empty if the technique was not tested.
    pub letters: String,
}

/// Returns the techniques of `slice` by mean, best first, with their letters under `test`.
///
/// `groups` is one group, or all subjects' groups of one plan and budget, whose scores then form one sample.
pub fn compute_letter_groups<'a>(slice: &Slice<'a>, groups: &[Group<'a>], test: PairTest) -> Vec<LetterEntry<'a>> {
    let mut entries = Vec::new();
    for &technique in &slice.techniques {
        let cells: Option<Vec<_>> = groups.iter().map(|&group| slice.get_cell(group, technique)).collect();
        if let Some(cells) = cells {
            let score_count: u64 = cells.iter().map(|cell| cell.n).sum();
            let sum: f64 = cells.iter().map(|cell| cell.n as f64 * cell.mean).sum();
            entries.push(LetterEntry {
                technique,
                mean: sum / score_count as f64,
                letters: String::new(),
            });
        }
    }
    let sign = get_metric_sign(slice.metric);
    entries.sort_by(|a, b| (sign * b.mean).total_cmp(&(sign * a.mean)));

    let group = match *groups {
        [group] => group,
        _ => Group {
            subject: "",
            ..groups[0]
        },
    };
    let get_p_value = |technique: &str, versus: &str| {
        let row = slice
            .index
            .get_comparison(group, &slice.metric.name, test.to_test(), technique, versus)?;
        row.p_holm.or(row.p)
    };
    let labels: Vec<&str> = entries.iter().map(|entry| entry.technique).collect();
    let mut tested_entries: Vec<&mut LetterEntry> = entries
        .iter_mut()
        .filter(|entry| {
            labels
                .iter()
                .any(|versus| get_p_value(entry.technique, versus).is_some())
        })
        .collect();
    let letters = assign_letters(tested_entries.len(), |a, b| {
        get_p_value(tested_entries[a].technique, tested_entries[b].technique).is_some_and(|p| p < ALPHA)
    });
    for (entry, letters) in tested_entries.iter_mut().zip(letters) {
        entry.letters = letters;
    }
    entries
}

/// A one-way ANOVA across techniques, each with the scores of all subjects as one sample.
pub struct PooledAnova {
    /// The F statistic.
    pub statistic: f64,
    /// The degrees of freedom between and within techniques.
    pub degrees_of_freedom: [usize; 2],
    /// The p-value.
    pub p: f64,
}

/// Returns the ANOVA over the pooled `groups`, for the techniques that have letters under `test`.
pub fn compute_pooled_anova<'a>(slice: &Slice<'a>, groups: &[Group<'a>], test: PairTest) -> Option<PooledAnova> {
    let mut samples = Vec::new();
    for entry in compute_letter_groups(slice, groups, test) {
        if !entry.letters.is_empty() {
            let cells = groups
                .iter()
                .filter_map(|&group| slice.get_cell(group, entry.technique));
            let subject_moments: Vec<Moments> = cells.map(get_score_moments).collect();
            samples.push(Moments::merge(&subject_moments)?);
        }
    }
    let anova = Anova::from_groups(&samples)?;
    Some(PooledAnova {
        statistic: anova.result.statistic,
        degrees_of_freedom: [samples.len() - 1, anova.n - samples.len()],
        p: anova.result.p,
    })
}

fn get_score_moments(cell: &Cell) -> Moments {
    Moments {
        n: cell.n as usize,
        mean: cell.mean,
        variance: cell.sd * cell.sd,
    }
}
