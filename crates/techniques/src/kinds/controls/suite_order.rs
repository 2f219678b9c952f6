//! The untreated control: tests run in suite order.

use crate::{Kind, OrderDependency, Prefix, Recipe};

pub const KIND: Kind = Kind {
    name: "suite-order",
    summary: "the tests in suite order",
    source: "control",
    build: |_| {
        Ok(Recipe::ordering(OrderDependency::Constant, |_, session| {
            Prefix::collect(session, session.tests.iter().copied())
        }))
    },
};

#[cfg(test)]
mod tests {
    use crate::testing::SuiteFixture;

    #[test]
    fn ignores_failures_and_tie_rule() {
        assert_eq!(
            SuiteFixture::with_size(5).compute_orders("suite-order", "ties = 'random'", &[&[3], &[]])[1],
            [0, 1, 2, 3, 4]
        );
    }
}
