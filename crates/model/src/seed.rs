//! Hierarchical seeds. A random stream depends only on its purpose, never on the thread or the order of execution.

use rand::SeedableRng;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The generator for every random choice. Its output is the same on every platform.
pub type Rng = rand::rngs::Xoshiro256PlusPlus;

/// A seed, from which independent child seeds are derived by name or by index.
///
/// ```
/// # use priolab_model::Seed;
/// let rng = Seed::new(1).named("tcas").named("versions").numbered(17).rng();
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seed(u64);

impl Seed {
    /// Creates the root seed of a run.
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// Derives the child seed for the purpose `name`.
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        Self(xxh3_64_with_seed(name.as_bytes(), self.0))
    }

    /// Derives the child seed for the item `number` of a sequence.
    #[must_use]
    pub fn numbered(self, number: usize) -> Self {
        Self(xxh3_64_with_seed(&(number as u64).to_le_bytes(), self.0))
    }

    /// Creates the random number generator for this seed.
    pub fn rng(self) -> Rng {
        Rng::seed_from_u64(self.0)
    }
}
