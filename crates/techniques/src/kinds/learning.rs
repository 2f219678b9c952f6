//! Techniques that learn a model from verdicts.

pub(super) mod adaptive;
pub(super) mod frrmab;
pub(super) mod retecs;
pub(super) mod ucb;
