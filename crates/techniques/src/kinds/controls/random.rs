//! The random control: a new random order in each session.

use rand::RngExt;

use crate::{Kind, OrderDependency, Prefix, Recipe, Session, Suite};

pub const KIND: Kind = Kind {
    name: "random",
    summary: "a new random order in each session",
    source: "control",
    build: |_| Ok(Recipe::ordering(OrderDependency::Session, shuffle_tests).mark_randomized()),
};

fn shuffle_tests(suite: &Suite, session: &Session) -> Vec<u32> {
    let mut rng = suite.seed.named("random").numbered(session.index).rng();
    let mut remaining = session.tests.to_vec();
    Prefix::collect(
        session,
        std::iter::from_fn(|| Some(remaining.swap_remove(rng.random_range(0..remaining.len() as u32) as usize))),
    )
}

#[cfg(test)]
mod tests {
    use crate::testing::SuiteFixture;

    #[test]
    fn each_test_comes_first_about_equally_often() {
        let orders = SuiteFixture::with_size(4).compute_orders("random", "", &[&[][..]; 2000]);
        for test in 0..4 {
            let first_count = orders.iter().filter(|order| order[0] == test).count();
            assert!(
                (430..570).contains(&first_count),
                "test {test} came first {first_count} times"
            );
        }
    }
}
