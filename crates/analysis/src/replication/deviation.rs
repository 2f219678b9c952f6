//! The deviation of measured means, or medians, from the published ones.

use crate::replication::PublishedMedian;
use crate::summary::Slice;
use crate::summary::has_real_inputs;
use crate::summary::{Group, ResultsIndex};
use crate::text::{format_count, format_fixed};

/// A measured value and the published value that it is compared with.
#[derive(Clone, Copy)]
pub struct PublishedPair<'a> {
    /// The group of the cell.
    pub group: Group<'a>,
    /// The technique's label.
    pub technique: &'a str,
    /// The measured value.
    pub measured: f64,
    /// The published value.
    pub published: f64,
    /// The paper's table.
    pub source: &'a str,
}

impl<'a> PublishedPair<'a> {
    /// Pairs a cell with the mean of `published_label`, or with its median if the paper has no means.
    pub(crate) fn find(slice: &Slice<'a>, group: Group<'a>, technique: &'a str, published_label: &str) -> Option<Self> {
        let index = slice.index;
        let cell = slice.get_cell(group, technique)?;
        if index.compares_medians() {
            let PublishedMedian { median, source, .. } = slice.find_published_median(group, published_label)?;
            return Some(Self {
                group,
                technique,
                measured: cell.median,
                published: median,
                source,
            });
        }

        if !index.is_published(group, &slice.metric.name, technique) {
            return None;
        }
        let (published, source) =
            index
                .report_spec
                .published
                .find_mean(group.subject, group.suites, group.budget, published_label)?;
        Some(Self {
            group,
            technique,
            measured: cell.mean,
            published,
            source,
        })
    }
}

/// Statistics of the differences between measured and published values.
pub struct Deviation {
    /// The number of differences.
    pub cell_count: usize,
    /// The mean absolute difference.
    pub error: f64,
    /// The mean of measured minus published.
    pub bias: f64,
    /// The maximum absolute difference.
    pub max_error: f64,
}

/// The deviation of one technique from the published values.
pub struct TechniqueDeviation<'a> {
    /// The technique's label.
    pub technique: &'a str,
    /// The compared values.
    pub pairs: Vec<PublishedPair<'a>>,
    /// The deviation over all pairs.
    pub all: Deviation,
    /// The deviation over the pairs with real inputs, if those are a proper subset.
    pub real_inputs: Option<Deviation>,
}

impl Deviation {
    /// Computes the statistics. `None` if `pairs` is empty.
    pub fn from_pairs<'a>(pairs: impl IntoIterator<Item = &'a PublishedPair<'a>>) -> Option<Self> {
        let differences: Vec<f64> = pairs.into_iter().map(|pair| pair.measured - pair.published).collect();
        let cell_count = differences.len();
        let magnitudes = differences.iter().map(|difference| difference.abs());
        Some(Self {
            cell_count,
            error: magnitudes.clone().sum::<f64>() / cell_count as f64,
            bias: differences.iter().sum::<f64>() / cell_count as f64,
            max_error: magnitudes.reduce(f64::max)?,
        })
    }

    /// Computes the statistics over the pairs with real inputs, if those are a proper subset.
    pub fn from_real_inputs(index: &ResultsIndex, pairs: &[PublishedPair]) -> Option<Self> {
        let deviation = Self::from_pairs(pairs.iter().filter(|pair| has_real_inputs(index, pair.group)))?;
        (deviation.cell_count < pairs.len()).then_some(deviation)
    }
}

/// Computes the deviation of each technique that has published values, except sweep variants, in declaration order.
pub fn compute_deviations<'a>(index: &'a ResultsIndex<'a>) -> Vec<TechniqueDeviation<'a>> {
    let Some(metric) = index.published_metric() else {
        return Vec::new();
    };
    let slice = Slice::from_all_cells(index, metric)
        .filter_techniques(|label| index.rerun_variants().all(|variant| variant.technique != label));
    let mut deviations = Vec::new();
    for &technique in &slice.techniques {
        let pairs = slice.pair_with_published(technique);
        if let Some(all) = Deviation::from_pairs(&pairs) {
            deviations.push(TechniqueDeviation {
                technique,
                all,
                real_inputs: Deviation::from_real_inputs(index, &pairs),
                pairs,
            });
        }
    }
    deviations
}

impl TechniqueDeviation<'_> {
    /// Describes the deviation in one sentence.
    pub fn format_sentence(&self, index: &ResultsIndex) -> String {
        let suffix = if index.is_fitted(self.technique) {
            " (fitted)"
        } else {
            ""
        };
        let mut text = format!(
            "{}{suffix} is off by a mean of {} points over {}",
            self.technique,
            format_fixed(self.all.error, 1),
            format_count(self.all.cell_count, "cell")
        );
        if let Some(real_deviation) = &self.real_inputs {
            text += &format!(
                ", and {} over the {} on real inputs",
                format_fixed(real_deviation.error, 1),
                real_deviation.cell_count
            );
        }
        text + "."
    }
}
