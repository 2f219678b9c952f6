//! Stable sort of tests by descending priority, with fast paths for small integers and single-precision values.

/// The exclusive upper bound of the non-negative integer priorities that the counting sort accepts.
const BUCKET_COUNT: usize = 128;

/// Sort buffers, reused between sessions.
#[derive(Default)]
pub struct Sorter {
    keyed: Vec<(i64, u32)>,
    packed: Vec<u64>,
    buckets: Vec<u8>,
    sorted: Vec<u32>,
}

impl Sorter {
    /// Sorts `tests` stably by descending priority.
    pub fn sort(&mut self, tests: &mut Vec<u32>, priorities: &[f64]) {
        if tests.len() >= BUCKET_COUNT && self.fill_buckets(tests, priorities) {
            return self.counting_sort(tests);
        }
        self.keyed.clear();
        self.keyed.extend(
            tests
                .iter()
                .map(|&test| (!to_sort_key(priorities[test as usize]), test)),
        );
        self.keyed.sort_by_key(|&(key, _)| key);
        for (test, &(_, sorted_test)) in tests.iter_mut().zip(&self.keyed) {
            *test = sorted_test;
        }
    }

    /// Like [`Sorter::sort`], for `tests` in ascending order. Faster if all priorities are non-negative and exact in
    /// `f32`.
    pub fn sort_ascending_tests(&mut self, tests: &mut Vec<u32>, priorities: &[f64]) {
        let mut all_fit_f32 = true;
        self.packed.clear();
        self.packed.extend(tests.iter().map(|&test| {
            let priority = priorities[test as usize];
            let single = priority as f32;
            all_fit_f32 &= (f64::from(single) == priority) & single.is_sign_positive();
            u64::from(!single.to_bits()) << 32 | u64::from(test)
        }));
        if !all_fit_f32 {
            return self.sort(tests, priorities);
        }
        self.packed.sort_unstable();
        for (test, &packed) in tests.iter_mut().zip(&self.packed) {
            *test = packed as u32;
        }
    }

    /// Computes each test's bucket. Returns false if a priority is not an integer in `0..BUCKET_COUNT`.
    fn fill_buckets(&mut self, tests: &[u32], priorities: &[f64]) -> bool {
        // Adding 2^52 moves a small integer into the low mantissa bits, and rounds any other value.
        const SHIFT: f64 = (1u64 << 52) as f64;
        self.buckets.resize(tests.len(), 0);
        tests.iter().zip(&mut self.buckets).all(|(&test, bucket)| {
            let priority = priorities[test as usize];
            *bucket = ((priority + SHIFT).to_bits() % BUCKET_COUNT as u64) as u8;
            f64::from(*bucket) == priority
        })
    }

    fn counting_sort(&mut self, tests: &mut Vec<u32>) {
        let mut starts = [0u32; BUCKET_COUNT];
        for &bucket in &self.buckets {
            starts[bucket as usize % BUCKET_COUNT] += 1;
        }
        // Exclusive prefix sum, from the highest bucket down.
        let mut offset = 0;
        for slot in starts.iter_mut().rev() {
            offset += std::mem::replace(slot, offset);
        }
        self.sorted.resize(tests.len(), 0);
        for (&test, &bucket) in tests.iter().zip(&self.buckets) {
            let slot = &mut starts[bucket as usize % BUCKET_COUNT];
            self.sorted[*slot as usize] = test;
            *slot += 1;
        }
        std::mem::swap(tests, &mut self.sorted);
    }
}

/// Maps a priority to an integer with the same ordering.
fn to_sort_key(priority: f64) -> i64 {
    // Adding zero normalizes -0.0 to 0.0, so that the two compare equal.
    let bits = (priority + 0.0).to_bits() as i64;
    bits ^ (bits >> 63 & i64::MAX)
}

#[cfg(test)]
mod tests {
    use priolab_model::Seed;
    use rand::RngExt;
    use rand::seq::SliceRandom;

    use super::*;

    #[test]
    fn whole_fractional_and_negative_priorities_sort_stably() {
        let mut rng = Seed::new(5).rng();
        let mut sorter = Sorter::default();
        for (low, high, step) in [(0, 9, 1.0), (0, 200, 1.0), (-5, 5, 1.0), (-9, 9, 0.25)] {
            let priorities: Vec<f64> = (0..400)
                .map(|_| f64::from(rng.random_range(low..high)) * step)
                .collect();
            let mut tests: Vec<u32> = (0..400).collect();
            tests.shuffle(&mut rng);
            let mut expected = tests.clone();
            expected.sort_by(|&a, &b| priorities[b as usize].partial_cmp(&priorities[a as usize]).unwrap());
            sorter.sort(&mut tests, &priorities);
            assert_eq!(tests, expected);
        }
    }
}
