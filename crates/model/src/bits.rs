//! A dense bit set, used for sets of tests and of requirements.

/// A set of integers below a fixed capacity, stored as 64 bits per word.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct BitSet {
    words: Vec<u64>,
}

impl BitSet {
    /// Creates an empty set that can contain `0..len`.
    pub fn new(len: usize) -> Self {
        Self {
            words: vec![0; len.div_ceil(64)],
        }
    }

    /// Creates a set of `members` that can contain `0..len`.
    pub fn from_members(len: usize, members: impl IntoIterator<Item = usize>) -> Self {
        let mut bits = Self::new(len);
        for member in members {
            bits.insert(member);
        }
        bits
    }

    /// Creates a set of `tests` that can contain `0..len`.
    pub fn from_tests(len: usize, tests: &[u32]) -> Self {
        Self::from_members(len, tests.iter().map(|&test| test as usize))
    }

    /// Adds a member.
    #[inline]
    pub fn insert(&mut self, member: usize) {
        self.words[member / 64] |= 1 << (member % 64);
    }

    /// Adds `tests`.
    #[inline]
    pub fn insert_tests(&mut self, tests: &[u32]) {
        for &test in tests {
            self.insert(test as usize);
        }
    }

    /// Removes `member`.
    #[inline]
    pub fn remove(&mut self, member: usize) {
        self.words[member / 64] &= !(1 << (member % 64));
    }

    /// Removes `member`, and returns whether it was present. `member` may exceed the capacity.
    #[inline]
    pub fn take(&mut self, member: usize) -> bool {
        let bit = 1 << (member % 64);
        let Some(word) = self.words.get_mut(member / 64) else {
            return false;
        };
        let was_present = *word & bit != 0;
        *word &= !bit;
        was_present
    }

    /// Whether the set contains `member`.
    #[inline]
    pub fn contains(&self, member: usize) -> bool {
        self.words[member / 64] >> (member % 64) & 1 == 1
    }

    /// Removes all members.
    #[inline]
    pub fn clear(&mut self) {
        self.words.fill(0);
    }

    /// Like [`Self::clear`], for a set whose members are all among `tests`. The time is independent of the capacity.
    #[inline]
    pub fn clear_within(&mut self, tests: &[u32]) {
        if tests.len() >= self.words.len() {
            return self.clear();
        }
        for &test in tests {
            self.words[test as usize / 64] = 0;
        }
    }

    /// The number of members.
    #[inline]
    pub fn count(&self) -> usize {
        self.words.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Whether there is no member.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.words.iter().all(|&word| word == 0)
    }

    /// Adds the members of `other`.
    #[inline]
    pub fn union_with(&mut self, other: &BitSet) {
        for (word, other_word) in self.words.iter_mut().zip(&other.words) {
            *word |= other_word;
        }
    }

    /// Keeps only the members of `other`.
    #[inline]
    pub fn intersect_with(&mut self, other: &BitSet) {
        for (word, other_word) in self.words.iter_mut().zip(&other.words) {
            *word &= other_word;
        }
    }

    /// Removes the members of `other`.
    #[inline]
    pub fn subtract(&mut self, other: &BitSet) {
        for (word, other_word) in self.words.iter_mut().zip(&other.words) {
            *word &= !other_word;
        }
    }

    /// The members in ascending order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = usize> + '_ {
        self.words
            .iter()
            .enumerate()
            .flat_map(|(index, &word)| Self::members_of_word(index, word))
    }

    /// Iterates over the members that `word` represents if it is the word at `index` in a set.
    #[inline(always)]
    pub fn members_of_word(index: usize, mut word: u64) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            (word != 0).then(|| {
                let bit = word.trailing_zeros() as usize;
                word &= word - 1;
                index * 64 + bit
            })
        })
    }

    /// The underlying words. Bit `i` of word `w` represents the member `64 * w + i`.
    #[inline]
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// Mutable access to [`Self::words`].
    #[inline]
    pub fn words_mut(&mut self) -> &mut [u64] {
        &mut self.words
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clear_within_empties_sparse_and_dense_sets() {
        for tests in [vec![3, 700], (0..1000).collect()] {
            let mut set = BitSet::new(1000);
            set.insert_tests(&tests);
            assert_eq!(set.count(), tests.len());
            set.clear_within(&tests);
            assert!(set.is_empty());
        }
    }

    #[test]
    fn iteration_is_ascending_across_word_boundaries() {
        let mut bits = BitSet::from_members(200, [199, 0, 64, 63, 7]);
        bits.remove(7);
        assert_eq!(bits.iter().collect::<Vec<_>>(), [0, 63, 64, 199]);
        assert_eq!(bits.count(), 4);
        assert!(bits.contains(64) && !bits.contains(65));
    }
}
