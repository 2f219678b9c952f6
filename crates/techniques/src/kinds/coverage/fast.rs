//! FAST: uses MinHash signatures and locality-sensitive hashing (LSH) to find tests dissimilar to those already
//! selected.

mod signatures;

use foldhash::HashMap;
use priolab_model::{BitSet, MatrixBuilder, Rng, Seed};
use rand::seq::SliceRandom;

use self::signatures::{EMPTY_HASH, hash_coverage, hash_shingles};
use crate::{CoverageNeed, Kind, OrderDependency, ParamError, Params, Prefix, Recipe, Session, Suite};

const SOURCE: &str = "Miranda et al. 2018, reconstructed from their code";

pub const COVERAGE: Kind = Kind {
    name: "fast",
    summary: "tests whose MinHash signature shares no LSH band with that of the selected tests",
    source: SOURCE,
    build: |params| {
        let recipe = build_recipe(params, Input::Coverage)?;
        Ok(recipe.covering(CoverageNeed::Required(params.coverage()?)))
    },
};

pub const TEXT: Kind = Kind {
    name: "fast-text",
    summary: "like `fast`, on the shingles of each test's text",
    source: SOURCE,
    build: |params| {
        let shingle_size = params.count("shingle_size", 5, 1..=8)?;
        Ok(build_recipe(params, Input::Text { shingle_size })?.with_texts(true))
    },
};

fn build_recipe(params: &mut Params, input: Input) -> Result<Recipe, ParamError> {
    let mut fast = Fast {
        input,
        band_count: params.count("bands", 10, 1..=64)?,
        rows_per_band: params.count("rows", 1, 1..=16)?,
        selection_rule: params.choice("select", "pw", SelectionRule::NAMES)?,
        hash_seed: None,
    };
    if params.has("hash_seed") {
        fast.hash_seed = Some(Seed::new(params.count("hash_seed", 0, 0..=u32::MAX)? as u64));
    }
    let recipe = Recipe::ordering(OrderDependency::Constant, move |suite, session| {
        fast.compute_order(suite, session)
    })
    .mark_randomized();
    Ok(recipe.mark_slow())
}

#[derive(Clone, Copy)]
struct Fast {
    input: Input,
    band_count: usize,
    rows_per_band: usize,
    selection_rule: SelectionRule,
    /// The seed of the hash functions. If `None`, they are drawn per suite.
    hash_seed: Option<Seed>,
}

/// The set that represents a test.
#[derive(Clone, Copy)]
enum Input {
    Coverage,
    Text { shingle_size: usize },
}

/// Which tests are selected from each candidate set.
#[derive(Clone, Copy)]
enum SelectionRule {
    Farthest,
    /// A random sample, whose size is this function of the candidate count.
    Sample(fn(usize) -> usize),
}

impl SelectionRule {
    const ONE: SelectionRule = SelectionRule::Sample(|_| 1);
    const NAMES: &[(&str, SelectionRule)] = &[
        ("pw", SelectionRule::Farthest),
        ("one", SelectionRule::ONE),
        (
            "log",
            SelectionRule::Sample(|candidate_count| candidate_count.ilog2() as usize + 1),
        ),
        (
            "sqrt",
            SelectionRule::Sample(|candidate_count| candidate_count.isqrt() + 1),
        ),
        ("all", SelectionRule::Sample(|candidate_count| candidate_count)),
    ];

    fn select_tests(
        self,
        candidates: &BitSet,
        count_equal_hashes: impl Fn(usize) -> usize,
        rng: &mut Rng,
    ) -> Vec<usize> {
        match self {
            SelectionRule::Farthest => {
                let disjoint = candidates.iter().find(|&position| count_equal_hashes(position) == 0);
                disjoint
                    .or_else(|| candidates.iter().min_by_key(|&position| count_equal_hashes(position)))
                    .into_iter()
                    .collect()
            }
            SelectionRule::Sample(compute_sample_size) => {
                let mut candidates: Vec<usize> = candidates.iter().collect();
                let sample_size = compute_sample_size(candidates.len());
                candidates.partial_shuffle(rng, sample_size).0.to_vec()
            }
        }
    }
}

impl Fast {
    /// Returns the tests whose set is not empty, in tie order, and their signatures. Tests with an empty set are
    /// omitted and run last, although they are dissimilar to every test.
    fn compute_signatures(self, suite: &Suite, session: &Session, rng: &mut Rng) -> (Vec<u32>, Vec<u32>) {
        let mut fixed_rng = self.hash_seed.map(Seed::rng);
        let rng = fixed_rng.as_mut().unwrap_or(rng);
        let width = self.band_count * self.rows_per_band;
        let mut tests = suite.compute_tie_order(session);
        let signatures = match self.input {
            Input::Coverage => {
                tests.retain(|&test| !suite.row(test).is_empty());
                hash_coverage(suite, &tests, width, rng)
            }
            Input::Text { shingle_size } => {
                tests.retain(|&test| !suite.get_text(test).is_empty());
                hash_shingles(suite, &tests, width, shingle_size, rng)
            }
        };
        (tests, signatures)
    }

    fn compute_order(self, suite: &Suite, session: &Session) -> Vec<u32> {
        let mut rng = suite.seed.named("fast").rng();
        let (tests, signatures) = self.compute_signatures(suite, session, &mut rng);
        let width = self.band_count * self.rows_per_band;
        let get_signature = |position: usize| &signatures[position * width..][..width];

        let mut bucket_by_band: HashMap<(usize, &[u32]), usize> = HashMap::default();
        let mut buckets_by_test = MatrixBuilder::default();
        for position in 0..tests.len() {
            buckets_by_test.push_columns(
                get_signature(position)
                    .chunks(self.rows_per_band)
                    .enumerate()
                    .map(|band| {
                        let next_bucket = bucket_by_band.len();
                        *bucket_by_band.entry(band).or_insert(next_bucket)
                    }),
            );
        }
        let buckets = buckets_by_test.finish(0).transposed();

        let mut prefix = Prefix::new(session);
        let mut remaining = BitSet::from_members(tests.len(), 0..tests.len());
        let mut prefix_signature = vec![EMPTY_HASH; width];
        let mut candidates = remaining.clone();
        while !prefix.is_complete() && prefix.tests().len() < tests.len() {
            candidates.words_mut().copy_from_slice(remaining.words());
            for bucket in prefix_signature
                .chunks(self.rows_per_band)
                .enumerate()
                .filter_map(|band| bucket_by_band.get(&band))
            {
                buckets.row(*bucket).remove_from(&mut candidates);
            }
            if candidates.is_empty() {
                prefix_signature.fill(EMPTY_HASH);
            } else {
                let count_equal_hashes = |position| {
                    get_signature(position)
                        .iter()
                        .zip(&prefix_signature)
                        .filter(|(hash, prefix_hash)| hash == prefix_hash)
                        .count()
                };
                let selection_rule = if prefix.tests().is_empty() {
                    SelectionRule::ONE
                } else {
                    self.selection_rule
                };
                for position in selection_rule.select_tests(&candidates, count_equal_hashes, &mut rng) {
                    for (min_hash, &hash) in prefix_signature.iter_mut().zip(get_signature(position)) {
                        *min_hash = hash.min(*min_hash);
                    }
                    remaining.remove(position);
                    prefix.push(tests[position]);
                }
            }
        }
        prefix.into_order()
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::SuiteFixture;

    #[test]
    fn separates_identical_tests_and_orders_empty_test_last() {
        let (first_row, second_row): (Vec<usize>, Vec<usize>) = ((0..50).collect(), (50..100).collect());
        for select in ["pw", "one"] {
            let order = SuiteFixture::with_coverage(&[&first_row, &first_row, &second_row, &second_row, &[]])
                .compute_order("fast", &format!("select = '{select}'"));
            assert_ne!(order[0] / 2, order[1] / 2);
            assert_eq!(order[4], 4);
        }
    }

    #[test]
    fn text_variant_separates_similar_texts_and_orders_empty_text_last() {
        let example = SuiteFixture::with_texts(&["", "sort --reverse", "sort --reverse", "uniq", "uniq"]);
        for select in ["pw", "one"] {
            let order = example.compute_order("fast-text", &format!("select = '{select}'"));
            assert_ne!(order[0].div_ceil(2), order[1].div_ceil(2));
            assert_eq!(order[4], 0);
        }
    }

    #[test]
    fn hash_seed_changes_order_but_not_first_test() {
        let rows: Vec<Vec<usize>> = Vec::from_fn(40, |test| (test..test + 20).collect());
        let example = SuiteFixture::with_coverage(&rows.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let [first, second] = [1, 2].map(|seed| example.compute_order("fast", &format!("hash_seed = {seed}")));
        assert_ne!(first, second);
        assert_eq!(first[0], second[0]);
    }

    #[test]
    fn tie_rule_orders_equally_distant_tests_after_the_first() {
        let order =
            SuiteFixture::with_coverage(&[&[0], &[1], &[2], &[3], &[4], &[5], &[6], &[7]]).compute_order("fast", "");
        assert!(order[1..].is_sorted(), "{order:?}");
    }

    #[test]
    fn every_selection_rule_orders_empty_tests_last() {
        let example = SuiteFixture::with_coverage(&[&[], &[0], &[0, 1], &[], &[2], &[1, 2]]);
        for select in ["pw", "one", "log", "sqrt", "all"] {
            let mut order = example.compute_order("fast", &format!("select = '{select}'\nrows = 2"));
            order[..4].sort_unstable();
            assert_eq!(order[..4], [1, 2, 4, 5]);
        }
    }
}
