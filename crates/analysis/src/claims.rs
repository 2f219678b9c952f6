//! Evaluates the claims of an experiment: each rule produces checks, and the passed checks determine the result.

mod checks;
mod description;
mod draws;
mod evaluation;
mod pooled;
mod reproduction;
mod uncertainty;

pub use checks::Check;
pub(crate) use description::describe_exception;
pub use description::describe_rule;
pub(crate) use draws::DrawAnalysis;
pub use draws::DrawShare;
pub use evaluation::{ClaimResult, ClaimStatus, EvaluatedClaim, EvaluatedClaims, Origin, VariantAndMetric};
