//! Orders tests by the textual similarity of their names to the paths of the changed files.

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::{Kind, OrderDependency, Recipe, Session, Suite};

pub const KIND: Kind = Kind {
    name: "changed-files",
    summary: "most words shared between the test's name and the path of a changed file",
    source: "reconstructed from the code of LRTS",
    build: |_| Ok(Recipe::ordering(OrderDependency::Session, compute_order)),
};

fn compute_order(suite: &Suite, session: &Session) -> Vec<u32> {
    let files = session.build.map_or(&[][..], |build| build.changed_files());
    let mut tests = suite.compute_tie_order(session);
    if !files.is_empty() {
        let mut paths = PathIndex::new(files);
        tests.sort_by_cached_key(|&test| {
            Reverse(paths.count_max_shared_words(session.test_names.get(test).unwrap_or_default()))
        });
    }
    tests
}

/// An inverted index of the changed paths. Words are numbered from the most frequent to the rarest.
struct PathIndex {
    word_ids: HashMap<String, usize>,
    /// The indices of the paths that contain each word, in ascending order.
    paths_by_word: Vec<Vec<usize>>,
    /// A trie of the ascending word lists queried so far. Maps a node and a further word to the child node, and to the
    /// result for the child's list. The root is node 0.
    results: HashMap<(usize, usize), (usize, usize)>,
}

impl PathIndex {
    fn new(paths: &[impl AsRef<str>]) -> Self {
        let mut distinct_paths: Vec<Vec<String>> = paths.iter().map(|path| split_words(path.as_ref())).collect();
        distinct_paths.sort_unstable();
        distinct_paths.dedup();

        let mut paths_by_word: HashMap<String, Vec<usize>> = HashMap::default();
        for (path_index, words) in distinct_paths.into_iter().enumerate() {
            for word in words {
                paths_by_word.entry(word).or_default().push(path_index);
            }
        }
        let mut entries = Vec::from_iter(paths_by_word);
        entries.sort_unstable_by_key(|(_, paths)| Reverse(paths.len()));
        let (words, paths_by_word): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
        Self {
            word_ids: words.into_iter().zip(0..).collect(),
            paths_by_word,
            results: HashMap::default(),
        }
    }

    /// Returns the largest number of words that `name` shares with one path.
    ///
    /// Adding a word raises the result by at most one, and only through a path that contains it. Frequent words are
    /// added first, so that the scans of their long path lists are shared between names.
    fn count_max_shared_words(&mut self, name: &str) -> usize {
        let mut words: Vec<usize> = split_words(name)
            .iter()
            .filter_map(|word| self.word_ids.get(word).copied())
            .collect();
        words.sort_unstable();

        let mut node = 0;
        let mut max_count = 0;
        for (position, &word) in words.iter().enumerate() {
            let new_node = self.results.len() + 1;
            (node, max_count) = *self.results.entry((node, word)).or_insert_with(|| {
                let shares_max_count = |path: &usize| {
                    // The rarest words come first, since they are the likeliest to be missing.
                    let earlier_words = words[..position].iter().rev();
                    let mut missing_words = earlier_words
                        .filter(|&&earlier_word| self.paths_by_word[earlier_word].binary_search(path).is_err());
                    missing_words.nth(position - max_count).is_none()
                };
                (
                    new_node,
                    max_count + usize::from(self.paths_by_word[word].iter().any(shares_max_count)),
                )
            });
        }
        max_count
    }
}

/// Returns the distinct alphabetic tokens of `text`, in lower case.
fn split_words(text: &str) -> Vec<String> {
    let tokens = text
        .split(|character: char| !character.is_alphabetic())
        .filter(|token| !token.is_empty());
    let mut words: Vec<String> = tokens.map(str::to_lowercase).collect();
    words.sort_unstable();
    words.dedup();
    words
}

#[cfg(test)]
mod tests {
    use priolab_model::{Build, Subject};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::{PathIndex, split_words};
    use crate::engine::{OrderOptions, next_order};
    use crate::testing::build_recipe;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 100,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn index_matches_comparison_with_every_path(
            paths in prop::collection::vec("([a-j]/){0,6}", 1..20),
            names in prop::collection::vec("([a-l]_){0,7}", 30),
        ) {
            let mut index = PathIndex::new(&paths);
            for name in names {
                let words = split_words(&name);
                let count_shared = |path: &String| split_words(path).iter().filter(|word| words.contains(word)).count();
                prop_assert_eq!(Some(index.count_max_shared_words(&name)), paths.iter().map(count_shared).max());
            }
        }
    }

    #[test]
    fn scores_most_similar_file_by_distinct_words() {
        let names = [
            "other.other.other",
            "shop.shop.docs",
            "tests.shop.test_Cart",
            "shop.cart.price",
        ];
        let subject = Subject {
            tests: 4,
            test_names: Some(names.map(String::from).into()),
            ..Subject::default()
        };
        let changed_files = ["src/shop/cart/price.py", "docs/index.md"].map(Into::into).into();
        let options = OrderOptions {
            build: Build {
                changed_files,
                ..Build::default()
            },
            ..OrderOptions::default()
        };
        assert_eq!(
            next_order(&subject, &build_recipe("changed-files", ""), &options)
                .unwrap()
                .tests,
            [3, 2, 1, 0]
        );
    }
}
