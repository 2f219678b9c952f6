//! Orders tests by ascending duration.

use crate::{Kind, OrderDependency, Recipe};

pub const KIND: Kind = Kind {
    name: "quickest",
    summary: "the shortest expected duration first",
    source: "common practice",
    build: |_| {
        let recipe = Recipe::ordering(OrderDependency::Constant, |suite, session| {
            let mut tests = suite.compute_tie_order(session);
            tests.sort_by_key(|&test| session.times.map(|times| times[test as usize]));
            tests
        });
        Ok(recipe.timed(true))
    },
};

#[cfg(test)]
mod tests {
    use crate::testing::SuiteFixture;

    #[test]
    fn orders_by_ascending_duration() {
        assert_eq!(
            SuiteFixture::with_size(4)
                .with_times(&[5, 2, 9, 2])
                .compute_order("quickest", ""),
            [1, 3, 0, 2]
        );
    }
}
