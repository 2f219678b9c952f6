//! STR: repeatedly selects the test whose text has the largest minimum Manhattan distance to those already selected.

use foldhash::HashSet;
use multiversion::multiversion;
use rand::seq::SliceRandom;

use crate::{Kind, OrderDependency, Prefix, Recipe, Session, Suite};

pub const KIND: Kind = Kind {
    name: "string-distance",
    summary: "the test whose text is farthest from those already selected, by Manhattan distance",
    source: "Ledru et al. 2012, as described by Miranda et al. 2018",
    build: |params| {
        let follows_fast_code = params.choice("reading", "described", &[("described", false), ("fast-code", true)])?;
        let recipe = Recipe::ordering(OrderDependency::Constant, move |suite, session| {
            compute_order(suite, session, follows_fast_code)
        })
        .mark_randomized();
        Ok(recipe.mark_slow().with_texts(true))
    },
};

/// The number of bytes whose differences are summed in 32 bits, which vectorizes better than 64.
const CHUNK_SIZE: usize = 1 << 16;

struct Candidate<'a> {
    test: u32,
    text: &'a [u8],
    /// The sum of the bytes of `text`, which is its distance to the empty text.
    byte_sum: u64,
    /// The minimum distance to a selected test.
    min_distance: u64,
}

impl Candidate<'_> {
    /// The shorter text is padded with zeros. Since |a - b| = a + b - 2 min(a, b), only the common length is scanned.
    #[inline(always)]
    fn measure_distance(&self, other: &Self) -> u64 {
        let mut shared_sum = 0;
        for (chunk, other_chunk) in self.text.chunks(CHUNK_SIZE).zip(other.text.chunks(CHUNK_SIZE)) {
            let minima = chunk
                .iter()
                .zip(other_chunk)
                .map(|(&left, &right)| u32::from(left.min(right)));
            shared_sum += u64::from(minima.sum::<u32>());
        }
        self.byte_sum + other.byte_sum - 2 * shared_sum
    }
}

/// The two defects of the distance table in the code of Miranda et al.
struct FastCodeTable {
    /// Each test's position in a random permutation.
    positions: Vec<u32>,
}

impl FastCodeTable {
    fn new(suite: &Suite) -> Self {
        let mut positions: Vec<u32> = (0..suite.len() as u32).collect();
        positions.shuffle(&mut suite.seed.named("string-distance").rng());
        Self { positions }
    }

    /// Returns the value that replaces the distance from `candidate` to `reference_test`, if any. Only later tests
    /// of the suite are compared, and a pair that the permutation inverts has distance 0.
    #[inline(always)]
    fn get_replacement(&self, candidate: u32, reference_test: u32) -> Option<u64> {
        if candidate > reference_test {
            Some(u64::MAX)
        } else {
            (self.positions[candidate as usize] > self.positions[reference_test as usize]).then_some(0)
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn compute_order(suite: &Suite, session: &Session, follows_fast_code: bool) -> Vec<u32> {
    let mut seen_texts = HashSet::default();
    let (distinct_tests, duplicates): (Vec<u32>, Vec<u32>) = suite
        .compute_tie_order(session)
        .into_iter()
        .partition(|&test| seen_texts.insert(suite.get_text(test)));
    let mut remaining = Vec::with_capacity(distinct_tests.len());
    for test in distinct_tests {
        let text = suite.get_text(test).as_bytes();
        remaining.push(Candidate {
            test,
            text,
            byte_sum: text.iter().map(|&byte| u64::from(byte)).sum(),
            min_distance: u64::MAX,
        });
    }
    let table = follows_fast_code.then(|| FastCodeTable::new(suite));
    let table = table.as_ref();

    let mut prefix = Prefix::new(session);
    let mut best_index = find_most_isolated(&remaining, table);
    while !prefix.is_complete() && !remaining.is_empty() {
        let selected = remaining.remove(best_index);
        prefix.push(selected.test);

        best_index = 0;
        for index in 0..remaining.len() {
            remaining[index].min_distance =
                limit_distance(&remaining[index], &selected, remaining[index].min_distance, table);
            if remaining[index].min_distance > remaining[best_index].min_distance {
                best_index = index;
            }
        }
    }
    prefix.fill(duplicates);
    prefix.into_order()
}

/// Returns the minimum of `limit` and the distance from `candidate` to `reference`.
#[inline(always)]
fn limit_distance(candidate: &Candidate, reference: &Candidate, limit: u64, table: Option<&FastCodeTable>) -> u64 {
    match table.and_then(|table| table.get_replacement(candidate.test, reference.test)) {
        Some(replacement) => replacement.min(limit),
        // The difference of the sums is a lower bound of the distance.
        None if candidate.byte_sum.abs_diff(reference.byte_sum) >= limit => limit,
        None => candidate.measure_distance(reference).min(limit),
    }
}

/// Returns the index of the first candidate with the largest minimum distance to the other candidates.
#[inline(always)]
fn find_most_isolated(candidates: &[Candidate], table: Option<&FastCodeTable>) -> usize {
    let mut best_index = 0;
    let mut best_distance = 0;
    for (index, candidate) in candidates.iter().enumerate() {
        let mut min_distance = u64::MAX;
        for reference in candidates.iter().filter(|reference| reference.test != candidate.test) {
            min_distance = limit_distance(candidate, reference, min_distance, table);
            if min_distance <= best_distance {
                break;
            }
        }
        if min_distance > best_distance {
            best_index = index;
            best_distance = min_distance;
        }
    }
    best_index
}

#[cfg(test)]
mod tests {
    use proptest::prelude::{prop, prop_assert_eq, proptest};

    use crate::kinds::build_proptest_config;
    use crate::testing::SuiteFixture;

    fn measure_padded_distance(left: &str, right: &str) -> u64 {
        let get_byte = |text: &str, index| text.as_bytes().get(index).copied().unwrap_or(0);
        (0..left.len().max(right.len()))
            .map(|index| u64::from(get_byte(left, index).abs_diff(get_byte(right, index))))
            .sum()
    }

    fn order_naively(texts: &[String]) -> Vec<u32> {
        let (mut remaining, duplicates): (Vec<usize>, Vec<usize>) =
            (0..texts.len()).partition(|&test| !texts[..test].contains(&texts[test]));
        let mut order = Vec::new();
        while !remaining.is_empty() {
            let reference_tests = if order.is_empty() { &remaining } else { &order };
            let get_min_distance = |test: usize| {
                let reference_tests = reference_tests.iter().filter(|&&reference_test| reference_test != test);
                reference_tests
                    .map(|&reference_test| measure_padded_distance(&texts[test], &texts[reference_test]))
                    .min()
            };
            let indices = (0..remaining.len()).rev();
            let best_index = indices.max_by_key(|&index| get_min_distance(remaining[index])).unwrap();
            order.push(remaining.remove(best_index));
        }
        order.into_iter().chain(duplicates).map(|test| test as u32).collect()
    }

    #[test]
    fn starts_with_most_isolated_text_and_orders_duplicates_last() {
        // "az" is 98 from "azb", and at least 23 from every text. "azb" is at least 98 from every text.
        let fixture = SuiteFixture::with_texts(&["aa", "aa", "ac", "az", "azb"]);
        assert_eq!(fixture.compute_order("string-distance", ""), [4, 0, 3, 2, 1]);
    }

    #[test]
    fn fast_code_starts_with_last_test() {
        let fixture = SuiteFixture::with_texts(&["zzzz", "aa", "ab", "ac"]);
        assert_eq!(fixture.compute_order("string-distance", "")[0], 0);
        assert_eq!(fixture.compute_order("string-distance", "reading = 'fast-code'")[0], 3);
    }

    proptest! {
        #![proptest_config(build_proptest_config(200))]

        #[test]
        fn matches_naive_loop(rows in prop::collection::vec(prop::collection::vec(b'a'..b'e', 0..6), 1..25)) {
            let texts: Vec<String> = rows.into_iter().map(|row| String::from_utf8(row).unwrap()).collect();
            let order = SuiteFixture::with_texts(&texts).compute_order("string-distance", "");
            prop_assert_eq!(order, order_naively(&texts));
        }
    }
}
