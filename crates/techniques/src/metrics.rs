//! The metrics, one family per file. Each is a function of the positions at which an order first reaches its targets.
//! To add a metric, define it in a file of this module and list it in [`ALL`].

mod apfd;
mod apfdc;
mod builds;
mod criterion;
mod first_failure;
mod metric;
mod recall;
mod rectified;
mod rpa;
mod time_aware;

pub use metric::{BuildOutcome, Hit, Metric, OptimalBound, Outcome, Scope, SessionDetails, Target};
use priolab_model::{UnknownName, unknown_name_error};

/// Every metric.
pub const ALL: &[&Metric] = &[
    &apfd::APFD,
    &apfd::NAPFD,
    &apfd::DETECTED,
    &apfd::DETECTED_OR_NONE,
    &apfd::PENALISED,
    &apfd::APSC,
    &criterion::APBC,
    &criterion::APDC,
    &apfdc::APFDC,
    &time_aware::APFD_TA,
    &time_aware::APSC_TA,
    &recall::RECALL,
    &first_failure::TESTS,
    &first_failure::TIME,
    &builds::MISSED,
    &builds::TIME_SAVED,
    &rectified::RAPFD,
    &rectified::RAPFDC,
    &rpa::RPA,
    &rpa::NRPA,
];

/// Looks up a metric by `name`, ignoring case. A name such as `apsc:function` applies a coverage metric to a criterion.
pub fn find_by_name(name: &str) -> Result<&'static Metric, UnknownName> {
    if let Some((base_name, criterion)) = name.split_once(':')
        && let Ok(base) = find_by_name(base_name)
        && base.target != Target::Faults
    {
        return Ok(criterion::apply_to_criterion(base, criterion.trim()));
    }
    let found = ALL.iter().find(|metric| metric.name.eq_ignore_ascii_case(name));
    found
        .copied()
        .ok_or_else(|| unknown_name_error("metric", name, ALL.iter().map(|metric| metric.name)))
}
