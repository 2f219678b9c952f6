//! Synthetic subjects: seeded models of programs, used when the real subjects are unavailable.
//!
//! Tests traverse a control-flow tree. Statements and functions belong to one node, and a def-use pair to two. A fault
//! belongs to one node and fails some of the tests that reach it. Sets of tests are bit sets, 64 tests per word.

use priolab_model::{BitSet, Matrix, MatrixBuilder, Nanos, Provenance, Rng, STATEMENT, Seed, Subject};
use rand::RngExt;
use serde::Deserialize;

use crate::load_options::{ALL_USES, BRANCH, CRITERIA, FUNCTION, FaultSet};

/// The dimensions of a synthetic subject. A criterion with zero requirements is omitted.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SubjectShape {
    /// The number of tests in the pool.
    pub tests: usize,
    /// The number of seeded faults.
    pub faults: usize,
    /// The number of mutants.
    pub mutants: usize,
    /// The number of `function` requirements.
    pub functions: usize,
    /// The number of `branch` requirements.
    pub branches: usize,
    /// The number of `statement` requirements.
    pub statements: usize,
    /// The number of `all-uses` requirements.
    pub uses: usize,
    /// The mean time of a test, in seconds.
    pub mean_seconds: f64,
}

impl Default for SubjectShape {
    fn default() -> Self {
        Self {
            tests: 1000,
            faults: 20,
            mutants: 200,
            functions: 20,
            branches: 100,
            statements: 200,
            uses: 300,
            mean_seconds: 0.002,
        }
    }
}

/// Generates a synthetic subject with every criterion, faults and times, but no plans or versions.
pub fn simulate_subject(name: &str, shape: &SubjectShape, seed: Seed) -> Subject {
    FlowTree::new(shape, seed).generate_subject(name, &CRITERIA, FaultSet::Seeded)
}

/// The number of test families. Adjacent tests in a pool are similar, so each family has its own branch probabilities.
const FAMILY_COUNT: usize = 8;
/// The probability that a decision is inside a loop.
const LOOP_PROBABILITY: f64 = 0.8;
/// The ratio of all branches to unreachable branches.
const BRANCHES_PER_UNREACHABLE: usize = 12;
/// The standard deviation of the logarithm of a test's time, which is as low as in SIR's programs.
const LOG_TIME_SIGMA: f64 = 0.1;

pub(crate) struct FlowTree<'a> {
    shape: &'a SubjectShape,
    seed: Seed,
    /// The tests that reach each node. Node 0 is the entry, and every node is a branch.
    nodes: Vec<BitSet>,
}

impl<'a> FlowTree<'a> {
    pub fn new(shape: &'a SubjectShape, seed: Seed) -> Self {
        let mut rng = seed.named("tree").rng();
        let mut nodes = vec![BitSet::from_members(shape.tests, 0..shape.tests)];
        while nodes.len() < shape.branches {
            // Taking the lower of two random indices keeps the tree shallow, so that tests reach most of it.
            let parent = &nodes[rng.random_range(0..nodes.len()).min(rng.random_range(0..nodes.len()))];
            let rate = sample_log_uniform(&mut rng, 0.2, 1.5);
            let taken_outcome = sample_subset(parent, rate, &mut rng);
            // Inside a loop, every test that reaches the decision takes the default outcome in some iteration.
            let mut default_outcome = if rng.random_bool(LOOP_PROBABILITY) {
                taken_outcome.clone()
            } else {
                BitSet::new(shape.tests)
            };
            for ((default_outcome, parent), taken_outcome) in default_outcome
                .words_mut()
                .iter_mut()
                .zip(parent.words())
                .zip(taken_outcome.words())
            {
                *default_outcome |= parent & !taken_outcome;
            }
            nodes.extend([taken_outcome, default_outcome]);
        }

        nodes.truncate(shape.branches.max(1));
        for node in nodes.iter_mut().rev().take(shape.branches / BRANCHES_PER_UNREACHABLE) {
            node.clear();
        }
        Self { shape, seed, nodes }
    }

    pub fn generate_subject(&self, name: &str, criteria: &[&str], fault_set: FaultSet) -> Subject {
        let coverage = criteria
            .iter()
            .filter_map(|&criterion| Some((criterion.to_owned(), self.generate_coverage(criterion)?)));
        Subject {
            name: name.to_owned(),
            tests: self.shape.tests,
            faults: self.generate_faults(fault_set),
            coverage: coverage.collect(),
            times: Some(self.generate_times()),
            provenance: Provenance {
                simulated: true,
                ..Provenance::default()
            },
            ..Subject::default()
        }
    }

    fn generate_coverage(&self, criterion: &str) -> Option<Matrix> {
        let node_count = self.nodes.len();
        // The requirements are distributed evenly over the first `used_node_count` nodes.
        let (requirement_count, used_node_count) = match criterion {
            FUNCTION => (self.shape.functions, node_count.div_ceil(2)),
            BRANCH => (self.shape.branches, node_count),
            STATEMENT => (self.shape.statements, node_count),
            ALL_USES => (self.shape.uses, node_count),
            _ => return None,
        };

        self.generate_matrix(criterion, requirement_count, |requirement, rng| {
            let node = requirement * used_node_count / requirement_count;
            let mut tests = self.nodes[node].clone();
            if criterion == ALL_USES {
                let definition_node = rng.random_range(0..=node / 4);
                tests.intersect_with(&self.nodes[definition_node]);
            }
            tests
        })
    }

    fn generate_faults(&self, fault_set: FaultSet) -> Option<Matrix> {
        let (stream_name, fault_count, max_rate) = match fault_set {
            FaultSet::Seeded => ("faults", self.shape.faults, 0.5),
            FaultSet::Mutants => ("mutants", self.shape.mutants, 0.9),
        };
        self.generate_matrix(stream_name, fault_count, |_, rng| {
            let detection_rate = sample_log_uniform(rng, 0.01, max_rate);
            let node = rng.random_range(0..self.nodes.len());
            sample_subset(&self.nodes[node], detection_rate, rng)
        })
    }

    /// Builds a matrix from the set of tests in each column. Returns `None` if `column_count` is 0.
    fn generate_matrix(
        &self,
        stream_name: &str,
        column_count: usize,
        generate_column: impl Fn(usize, &mut Rng) -> BitSet,
    ) -> Option<Matrix> {
        let mut builder = MatrixBuilder::default();
        let mut rng = self.seed.named(stream_name).rng();
        for column in 0..column_count {
            let tests = generate_column(column, &mut rng);
            builder.push_words((0..).zip(tests.words().iter().copied()));
        }
        (column_count > 0).then(|| builder.finish(self.shape.tests).transposed())
    }

    /// Samples log-normal times whose mean is `SubjectShape::mean_seconds`.
    fn generate_times(&self) -> Vec<Nanos> {
        let mut rng = self.seed.named("times").rng();
        Vec::from_fn(self.shape.tests, |_| {
            // The Box-Muller transform.
            let radius = (-2.0 * libm::log(1.0 - rng.random::<f64>())).sqrt();
            let normal = radius * libm::cos(std::f64::consts::TAU * rng.random::<f64>());
            let factor = libm::exp(LOG_TIME_SIGMA * (normal - LOG_TIME_SIGMA / 2.0));
            ((self.shape.mean_seconds * factor * 1e9) as Nanos).max(1)
        })
    }
}

fn sample_log_uniform(rng: &mut Rng, low: f64, high: f64) -> f64 {
    low * libm::pow(high / low, rng.random())
}

/// Samples about the fraction `rate` of `tests`, and at least one test unless `tests` is empty.
fn sample_subset(tests: &BitSet, rate: f64, rng: &mut Rng) -> BitSet {
    let mut subset = tests.clone();
    let words_per_family = tests.words().len().div_ceil(FAMILY_COUNT).max(1);
    for family in subset.words_mut().chunks_mut(words_per_family) {
        let numerator = ((rate * sample_log_uniform(rng, 0.4, 2.0) * 1024.0) as u32).min(1023);
        for word in family.iter_mut().filter(|word| **word != 0) {
            *word &= sample_mask(numerator, rng);
        }
    }

    if subset.is_empty() && !tests.is_empty() {
        let position = rng.random_range(0..tests.count());
        subset.insert(tests.iter().nth(position).expect("the position is below the count"));
    }
    subset
}

/// Samples a word in which each bit is set with probability `numerator / 1024`.
///
/// The bits of `numerator` are applied from lowest to highest. A 1 maps the probability p to (1 + p) / 2, and a 0 to p / 2.
fn sample_mask(numerator: u32, rng: &mut Rng) -> u64 {
    let mut mask = 0;
    for bit in 0..10 {
        if numerator >> bit & 1 == 1 {
            mask |= rng.random::<u64>();
        } else {
            mask &= rng.random::<u64>();
        }
    }
    mask
}
