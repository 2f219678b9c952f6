//! Order-preserving grouping and deduplication. A hash map or a sort would lose the experiment's declaration order.

use std::hash::Hash;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

/// Groups values by key. The keys are in order of first occurrence.
pub fn group_by_key<K: Eq + Hash, V>(items: impl IntoIterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut groups = IndexMap::<K, Vec<V>, RandomState>::default();
    for (key, value) in items {
        groups.entry(key).or_default().push(value);
    }
    groups.into_iter().collect()
}

/// Removes duplicates, keeping the first occurrence of each item.
pub fn collect_distinct<T: Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    IndexSet::<T, RandomState>::from_iter(items).into_iter().collect()
}
