//! Stage 2: builds the original, instrumented and faulty executables from copies of the sources.

pub mod patch;
pub mod probes;
pub mod sources;
mod tokens;
pub mod toolchain;
