//! The optimal order: a control with access to the faults. It is greedy, as in the literature, so it is an upper
//! bound only in the cases that [`OptimalBound`](crate::metrics::OptimalBound) specifies.

use std::borrow::Cow;

use priolab_model::{BitSet, Nanos, Row};

use crate::algorithms::greedy::{Candidates, ResetRule};
use crate::{FaultAccess, Kind, KnownFaults, OrderDependency, Prefix, Recipe, Session, Suite};

pub const KIND: Kind = Kind {
    name: "optimal",
    summary: "greedy on the session's faults, which are unknown in practice",
    source: "control",
    build: |_| {
        let mut recipe = Recipe::ordering(OrderDependency::Session, order_by_faults);
        recipe.fault_access = FaultAccess::Faults;
        Ok(recipe)
    },
};

/// Maps a bit mask of faults to one of 256 cache slots by Fibonacci hashing.
#[inline]
fn hash_to_slot(faults: u64) -> usize {
    (faults.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize
}

fn order_by_faults(suite: &Suite, session: &Session) -> Vec<u32> {
    let Some(known_faults) = session.known_faults else {
        return Vec::new();
    };
    let times = get_actual_times(session);
    let times = times.as_deref();

    // The engine appends omitted tests in suite order, so the passing tests are listed only if their order differs.
    let is_suite_order = times.is_none() && !suite.ties.is_random();
    let (failing_tests, passing_tests): (Vec<u32>, Vec<u32>) = if is_suite_order {
        (
            known_faults.failing.iter().map(|test| test as u32).collect(),
            Vec::new(),
        )
    } else {
        let mut tests = suite.compute_tie_order(session);
        if let Some(times) = times {
            tests.sort_by_key(|&test| times[test as usize]);
        }
        tests
            .into_iter()
            .partition(|&test| known_faults.failing.contains(test as usize))
    };

    let candidates = match times {
        Some(_) => &failing_tests,
        None => &remove_duplicates(suite, known_faults, &failing_tests),
    };
    let greedy = Candidates {
        matrix: known_faults.matrix,
        pool_ids: suite.pool_ids,
        tests: candidates,
        times,
    };
    let mut undetected_faults = known_faults.faults.clone();
    let mut selected_tests = BitSet::new(suite.len());
    let greedy_order = greedy
        .order_by_additional_within(known_faults.faults.clone(), ResetRule::Never)
        .take_while(|&test| get_detected_faults(suite, known_faults, test).take_from(&mut undetected_faults) > 0);

    let mut prefix = Prefix::new(session);
    prefix.fill(greedy_order.inspect(|&test| selected_tests.insert(test as usize)));
    prefix.fill(
        failing_tests
            .iter()
            .copied()
            .filter(|&test| !selected_tests.contains(test as usize)),
    );
    prefix.fill(passing_tests);
    prefix.into_order()
}

/// Returns the times of the session, if the budget or a metric requires times. In a CI build, the actual durations
/// replace the estimates, because the metrics score the order by them.
fn get_actual_times<'a>(session: &Session<'a>) -> Option<Cow<'a, [Nanos]>> {
    let mut times = Cow::Borrowed(session.times?);
    for run in session.build.iter().flat_map(|upcoming| &upcoming.build.runs) {
        if let Some(time) = run.time {
            times.to_mut()[run.test as usize] = time;
        }
    }
    Some(times)
}

fn get_detected_faults<'a>(suite: &Suite, known_faults: KnownFaults<'a>, test: u32) -> Row<'a> {
    known_faults.matrix.row(suite.pool_ids[test as usize] as usize)
}

/// Among tests with equal faults only the first can be selected, and most failing tests are such duplicates. A
/// direct-mapped cache filters them; a duplicate that is missed after a collision merely stays a candidate.
fn remove_duplicates(suite: &Suite, known_faults: KnownFaults, tests: &[u32]) -> Vec<u32> {
    let mut cached_masks = [0; 256];
    let is_new = |&test: &u32| {
        let Row {
            indices: [0],
            words: &[word],
        } = get_detected_faults(suite, known_faults, test)
        else {
            return true;
        };
        let word = word & known_faults.faults.words()[0];
        std::mem::replace(&mut cached_masks[hash_to_slot(word)], word) != word
    };
    tests.iter().copied().filter(is_new).collect()
}
