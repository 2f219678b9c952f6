//! Stage 4: writes the subject's files, and summarizes the measurement for the user.

pub mod destination;
pub mod measurement;
pub mod summary;
