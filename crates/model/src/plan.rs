//! Plans: collections of test suites drawn from one pool.

use std::borrow::Cow;
use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::sync::Arc;

/// An indexed collection of suites. A suite lists pool tests in execution order, and may repeat a test.
#[derive(Clone)]
pub struct Plan(Suites);

#[derive(Clone)]
enum Suites {
    Stored(Arc<[Vec<u32>]>),
    Lazy {
        sizes: Vec<usize>,
        /// A hash of the data that the generator reads.
        input_hash: u64,
        generate_suite: Arc<dyn Fn(usize) -> Vec<u32> + Send + Sync>,
    },
}

impl Plan {
    /// Creates a plan that keeps `suites` in memory.
    pub fn from_suites(suites: Vec<Vec<u32>>) -> Self {
        Self(Suites::Stored(suites.into()))
    }

    /// Creates a plan whose suites are generated on demand, so that they are never all in memory.
    ///
    /// `generate_suite(i)` must be deterministic and return `sizes[i]` tests.
    pub fn from_generator(
        sizes: Vec<usize>,
        generate_suite: impl Fn(usize) -> Vec<u32> + Send + Sync + 'static,
    ) -> Self {
        Self(Suites::Lazy {
            sizes,
            input_hash: 0,
            generate_suite: Arc::new(generate_suite),
        })
    }

    /// Declares the data that the generator reads, such as coverage, so that the plan's hash changes with it.
    #[must_use]
    pub fn with_generator_input(mut self, input: impl Hash) -> Self {
        if let Suites::Lazy { input_hash, .. } = &mut self.0 {
            *input_hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(input);
        }
        self
    }

    /// The number of suites.
    pub fn len(&self) -> usize {
        match &self.0 {
            Suites::Stored(suites) => suites.len(),
            Suites::Lazy { sizes, .. } => sizes.len(),
        }
    }

    /// Whether the plan has no suite.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The tests of the suite at `index`, in run order.
    pub fn suite(&self, index: usize) -> Cow<'_, [u32]> {
        match &self.0 {
            Suites::Stored(suites) => Cow::Borrowed(&suites[index]),
            Suites::Lazy { generate_suite, .. } => Cow::Owned(generate_suite(index)),
        }
    }

    /// Returns the length of the suite at `index`, without generating it.
    pub fn suite_size(&self, index: usize) -> usize {
        match &self.0 {
            Suites::Stored(suites) => suites[index].len(),
            Suites::Lazy { sizes, .. } => sizes[index],
        }
    }

    /// The mean length of the suites.
    pub fn mean_size(&self) -> f64 {
        (0..self.len()).map(|index| self.suite_size(index)).sum::<usize>() as f64 / self.len() as f64
    }
}

/// Lazy suites are hashed by their sizes and their generator's input, which with the run's seed determine their tests.
impl Hash for Plan {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match &self.0 {
            Suites::Stored(suites) => (0u8, suites).hash(state),
            Suites::Lazy { sizes, input_hash, .. } => (1u8, sizes, input_hash).hash(state),
        }
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Plan of {} suites", self.len())
    }
}
