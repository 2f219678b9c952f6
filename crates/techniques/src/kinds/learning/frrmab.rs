//! FRRMAB, COLEMAN's multi-armed bandit: a test's fraction of a sliding window's rewards, plus an exploration bonus.

use std::collections::VecDeque;

use crate::{Failure, Kind, Ranking, Recipe, Session, Suite, Technique, Verdicts};

pub const KIND: Kind = Kind {
    name: "frrmab",
    summary: "share of the recent rewards, plus an exploration bonus for rarely listed tests",
    source: "the FRRMAB policy of Prado Lima and Vergilio's COLEMAN, reconstructed from its code",
    build: |params| {
        let rewards_by_rank = params.choice("reward", "failure", &[("failure", false), ("time-rank", true)])?;
        let exploration = params.number("exploration", if rewards_by_rank { 0.5 } else { 0.3 }, 0.0..=100.0)?;
        let window_size = params.count("window", 100, 1..=10_000)?;
        Ok(Recipe::new(move |suite| {
            let sessions = VecDeque::new();
            let order = Vec::new();
            let arms = vec![Arm::default(); suite.len()];
            Box::new(Frrmab {
                suite,
                rewards_by_rank,
                exploration,
                window_size,
                sessions,
                arms,
                full_session_count: 0,
                totals: Arm::default(),
                order,
            })
        }))
    },
};

/// The maximum reward. Rewards are fixed-point integers, so removing one from the window leaves no rounding error.
const FULL_REWARD: i64 = 1 << 30;

struct Frrmab<'a> {
    suite: Suite<'a>,
    rewards_by_rank: bool,
    exploration: f64,
    window_size: usize,
    /// The sliding window, oldest session first.
    sessions: VecDeque<PastSession>,
    arms: Vec<Arm>,
    /// The number of sessions in the window that listed every test. `Arm::listed_count` excludes them.
    full_session_count: i64,
    totals: Arm,
    order: Vec<u32>,
}

struct PastSession {
    /// The listed tests, or `None` if the session listed every test.
    listed_tests: Option<Vec<u32>>,
    rewards: Vec<(u32, i64)>,
}

/// Sums over the window.
#[derive(Clone, Copy, Default)]
struct Arm {
    listed_count: i64,
    reward: i64,
}

impl Frrmab<'_> {
    /// Adds a session to the sums if `sign` is 1, or subtracts it if `sign` is -1.
    fn accumulate_session(&mut self, PastSession { listed_tests, rewards }: &PastSession, sign: i64) {
        self.full_session_count += sign * i64::from(listed_tests.is_none());
        self.totals.listed_count += sign * listed_tests.as_ref().map_or(self.arms.len(), Vec::len) as i64;
        for &test in listed_tests.iter().flatten() {
            self.arms[test as usize].listed_count += sign;
        }

        for &(test, reward) in rewards {
            self.arms[test as usize].reward += sign * reward;
            self.totals.reward += sign * reward;
        }
    }
}

impl Technique for Frrmab<'_> {
    fn rank(&mut self, session: &Session) -> Result<Ranking<'_>, Failure> {
        let bonus = self.exploration * (2.0 * libm::log((1 + self.totals.listed_count) as f64)).sqrt();
        let compute_priority = |Arm { listed_count, reward }: Arm| match listed_count + self.full_session_count {
            0 => 0.0,
            listed_count => reward as f64 / self.totals.reward.max(1) as f64 + bonus / (listed_count as f64).sqrt(),
        };
        self.order = self.suite.compute_tie_order(session);
        self.order
            .sort_by_cached_key(|&test| !compute_priority(self.arms[test as usize]).to_bits());
        Ok(Ranking::Order(&self.order))
    }

    fn skip_rank(&mut self, _: &Session) -> Result<(), Failure> {
        Ok(())
    }

    fn observe(&mut self, session: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
        let mut rewards: Vec<_> = verdicts.iter_failed().map(|test| (test as u32, FULL_REWARD)).collect();
        if self.rewards_by_rank && !rewards.is_empty() {
            // `order` is empty if ranking was skipped, and lacks the tests that a replay does not order.
            if self.order.len() != session.tests.len() {
                self.rank(session)?;
            }
            let failure_count = rewards.len() as i64;
            let mut cumulative_failure_count = 0;
            for &test in self.order.iter().filter(|&&test| verdicts.ran.contains(test as usize)) {
                let has_failed = verdicts.failed.contains(test as usize);
                cumulative_failure_count += i64::from(has_failed);
                if !has_failed {
                    rewards.push((test, FULL_REWARD * cumulative_failure_count / failure_count));
                }
            }
        }
        self.order.clear();
        let latest_session = PastSession {
            listed_tests: (!session.lists_whole_suite).then(|| session.tests.to_vec()),
            rewards,
        };
        self.accumulate_session(&latest_session, 1);
        self.sessions.push_back(latest_session);
        if self.sessions.len() > self.window_size
            && let Some(oldest_session) = self.sessions.pop_front()
        {
            self.accumulate_session(&oldest_session, -1);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::SuiteFixture;

    #[test]
    fn a_failure_counts_until_it_leaves_the_window() {
        let get_last_order = |params| {
            SuiteFixture::with_size(3)
                .compute_orders("frrmab", params, &[&[2], &[2], &[1], &[], &[]])
                .remove(4)
        };
        assert_eq!(
            (get_last_order(""), get_last_order("window = 2")),
            (vec![2, 1, 0], vec![1, 0, 2])
        );
    }

    #[test]
    fn time_rank_rewards_a_pass_by_the_fraction_of_earlier_failures() {
        // The rewards are 0, 1, ½, 1 and 1.
        assert_eq!(
            SuiteFixture::with_size(5).compute_orders("frrmab", "reward = 'time-rank'", &[&[1, 3], &[]])[1],
            [1, 3, 4, 2, 0]
        );
    }
}
