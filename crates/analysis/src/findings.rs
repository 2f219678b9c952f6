//! Findings: one effect size and one result per claim, over all experiments that test it.
//!
//! [`collect_findings`] evaluates the findings of one experiment, and [`pool_findings`] merges those of a paper.

mod description;
mod evaluation;
mod mean_pairs;
mod pooling;

pub use evaluation::{ClaimEvidence, Finding, collect_findings};
pub use mean_pairs::{MeanPair, collect_claim_pairs};
pub use pooling::{PooledFinding, pool_findings};
