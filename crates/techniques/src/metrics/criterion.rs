//! The APSC family on any coverage criterion: `apbc`, `apdc`, and names such as `apsc:function`.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::apfd::APSC;
use super::metric::{Metric, Target};

pub const APBC: Metric = Metric {
    name: "apbc",
    title: "APBC",
    summary: "average percentage of branches covered, over the whole order",
    target: Target::Coverage("branch"),
    ..APSC
};

/// Decision coverage is the literature's other name for branch coverage.
pub const APDC: Metric = Metric {
    name: "apdc",
    title: "APDC",
    summary: "average percentage of decision outcomes covered, which are the branches",
    ..APBC
};

/// Returns `base`, a coverage metric, with `criterion` as its target. Each combination is allocated once per process.
pub fn apply_to_criterion(base: &Metric, criterion: &str) -> &'static Metric {
    static METRICS: Mutex<BTreeMap<String, &Metric>> = Mutex::new(BTreeMap::new());
    let mut metrics = METRICS.lock().unwrap_or_else(PoisonError::into_inner);
    metrics
        .entry(format!("{}:{criterion}", base.name))
        .or_insert_with_key(|name| {
            Box::leak(Box::new(Metric {
                name: name.clone().leak(),
                title: format!("{} on {criterion} coverage", base.title).leak(),
                summary: format!("as {}, on {criterion} coverage", base.name).leak(),
                target: Target::Coverage(criterion.to_owned().leak()),
                ..*base
            }))
        })
}
