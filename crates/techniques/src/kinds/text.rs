//! Black-box techniques, which rank tests by the diversity of their text. `fast-text` is in `coverage::fast`.

pub(super) mod i_tsd;
pub(super) mod string_distance;
