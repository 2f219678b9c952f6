//! Selects the pairs of techniques for each test: those that `[statistics]` requests, and those that the report requires.

use std::collections::{BTreeSet, HashMap};

use priolab_results::{Manifest, Test};

use crate::spec::{AnalysisSpec, Contrast, Exception, FigureKind, TableKind, TableSpec, Unit};

/// Above this count, techniques are compared with one reference only, because the number of pairs is quadratic.
pub const MAX_TECHNIQUES_FOR_ALL_PAIRS: usize = 50;

/// Returns the first technique if there are too many to compare all pairs.
pub fn find_reference_technique(manifest: &Manifest) -> Option<&str> {
    (manifest.techniques.len() > MAX_TECHNIQUES_FOR_ALL_PAIRS).then(|| manifest.techniques[0].label.as_str())
}

/// A pair that a claim, table or figure compares, with its exceptions.
pub(crate) struct RequiredPair<'a> {
    technique: &'a str,
    versus: &'a str,
    pub exceptions: Vec<Exception>,
}

impl<'a> RequiredPair<'a> {
    fn new(technique: &'a str, versus: &'a str) -> Self {
        Self {
            technique,
            versus,
            exceptions: Vec::new(),
        }
    }

    fn from_contrasts(contrasts: &'a [Contrast], exceptions: &[Exception]) -> Vec<Self> {
        Contrast::pairs(contrasts)
            .map(|(technique, versus)| Self {
                technique,
                versus,
                exceptions: exceptions.to_vec(),
            })
            .collect()
    }
}

/// Determines which statistical tests are run on which techniques.
pub struct ComparisonPlan<'a> {
    pub(crate) manifest: &'a Manifest,
    pub(crate) spec: &'a AnalysisSpec,
}

impl<'a> ComparisonPlan<'a> {
    /// Creates the plan for analyzing the run of `manifest` as `spec` requests.
    pub fn new(manifest: &'a Manifest, spec: &'a AnalysisSpec) -> Self {
        Self { manifest, spec }
    }

    /// Upper bounds are included in a test only if a claim, a table or a published value names them.
    pub(crate) fn upper_bound_labels(&self) -> Vec<&'a str> {
        self.manifest
            .techniques
            .iter()
            .filter(|technique| technique.is_upper_bound)
            .map(|technique| technique.label.as_str())
            .collect()
    }

    /// The labels of the techniques that are not upper bounds.
    pub(crate) fn competitor_labels(&self) -> impl Iterator<Item = &'a str> {
        self.manifest
            .techniques
            .iter()
            .filter(|technique| !technique.is_upper_bound)
            .map(|technique| technique.label.as_str())
    }

    /// Returns the pairs of indices into `labels` that get `test`, with the smaller index first.
    pub(crate) fn select_pairs(&self, labels: &[&str], test: Test) -> BTreeSet<(usize, usize)> {
        let mut pairs = Vec::new();
        if self.spec.statistics.is_requested(test) {
            let upper_bounds = self.upper_bound_labels();
            let competitors: Vec<usize> = (0..labels.len())
                .filter(|&index| !upper_bounds.contains(&labels[index]))
                .collect();
            for &a in &competitors {
                if self.is_compared_with_all(labels[a]) {
                    pairs.extend(competitors.iter().map(|&b| (a, b)));
                }
            }
        }

        let index_by_label: HashMap<&str, usize> = labels.iter().copied().zip(0..).collect();
        for pair in self.find_required_pairs(test) {
            if let Some(&a) = index_by_label.get(pair.technique)
                && let Some(&b) = index_by_label.get(pair.versus)
            {
                pairs.push((a, b));
            }
        }
        pairs
            .into_iter()
            .filter(|(a, b)| a != b)
            .map(|(a, b)| (a.min(b), a.max(b)))
            .collect()
    }

    fn is_compared_with_all(&self, label: &str) -> bool {
        match self.spec.statistics.compare.as_slice() {
            [] => find_reference_technique(self.manifest).is_none_or(|reference| reference == label),
            requested => requested.iter().any(|requested_label| requested_label == label),
        }
    }

    /// Whether a claim or a table uses Scott-Knott ranks.
    pub(crate) fn requires_ranks(&self) -> bool {
        let report = &self.spec.report;
        report
            .claims
            .iter()
            .any(|claim| claim.rule.required_test() == Some(Test::ScottKnott))
            || report.tables.iter().any(|table| table.kind == TableKind::Medians {})
    }

    /// The upper bounds that get no Scott-Knott rank, because neither a claim nor a published median names them.
    pub(crate) fn find_unranked_labels(&self) -> Vec<&'a str> {
        let claimed_pairs = self.find_required_pairs(Test::ScottKnott);
        let mut labels = self.upper_bound_labels();
        labels.retain(|&label| {
            let is_published = self
                .spec
                .report
                .published
                .median_labels()
                .any(|published_label| published_label == label);
            !is_published
                && !claimed_pairs
                    .iter()
                    .any(|pair| pair.technique == label || pair.versus == label)
        });
        labels
    }

    /// The pairs for which a claim, a table or a figure requires `test`.
    pub(crate) fn find_required_pairs(&self, test: Test) -> Vec<RequiredPair<'a>> {
        let report = &self.spec.report;
        let mut pairs = Vec::new();
        for claim in report
            .claims
            .iter()
            // The paired difference gives the sampling error of every check.
            .filter(|claim| test == Test::Paired || claim.rule.required_test() == Some(test))
        {
            for variant in report.variants_or_identity() {
                for (technique, versus) in Contrast::pairs(claim.rule.contrasts()) {
                    pairs.push(RequiredPair {
                        technique: variant.resolve_label(technique),
                        versus: variant.resolve_label(versus),
                        exceptions: variant.resolve_exceptions(&claim.except),
                    });
                }
            }
        }
        for table in &report.tables {
            pairs.extend(self.find_table_pairs(table, test));
        }
        for figure in &report.figures {
            if let (FigureKind::Gains { contrasts, .. }, Test::Paired) = (&figure.kind, test) {
                pairs.extend(RequiredPair::from_contrasts(contrasts, &[]));
            }
        }
        pairs
    }

    fn find_table_pairs(&self, table: &'a TableSpec, test: Test) -> Vec<RequiredPair<'a>> {
        match (&table.kind, test) {
            (TableKind::Z { contrasts }, Test::Z | Test::ZScores)
            | (TableKind::Pairs { contrasts }, Test::Paired | Test::A12) => {
                RequiredPair::from_contrasts(contrasts, &[])
            }
            (
                TableKind::Counts {
                    contrasts,
                    except,
                    test: pair_test,
                },
                _,
            ) if pair_test.to_test() == test => RequiredPair::from_contrasts(contrasts, except),
            (TableKind::Ranking { versus, across: None }, Test::Paired | Test::A12)
                if table.cells.unit == Unit::Group =>
            {
                // Without `versus`, the baseline is the best technique, which is not known yet.
                let versus = versus.as_deref().or(find_reference_technique(self.manifest));
                let mut pairs = Vec::new();
                for baseline in self.competitor_labels() {
                    if versus.is_none_or(|versus| versus == baseline) {
                        pairs.extend(self.competitor_labels().map(|label| RequiredPair::new(label, baseline)));
                    }
                }
                pairs
            }
            (TableKind::Letters { test: pair_test }, _) if pair_test.to_test() == test => {
                let labels: Vec<&str> = match &table.cells.techniques[..] {
                    [] => self.competitor_labels().collect(),
                    requested => requested.iter().map(String::as_str).collect(),
                };
                let mut pairs = Vec::new();
                for (index, technique) in labels.iter().enumerate() {
                    pairs.extend(
                        labels[..index]
                            .iter()
                            .map(|versus| RequiredPair::new(technique, versus)),
                    );
                }
                pairs
            }
            (
                TableKind::Leads { technique }
                | TableKind::MeanSd {
                    versus: Some(technique),
                },
                Test::Paired,
            ) => self
                .competitor_labels()
                .map(|baseline| RequiredPair::new(technique, baseline))
                .collect(),
            _ => Vec::new(),
        }
    }
}
