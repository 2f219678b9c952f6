//! Child processes with timeouts. Stopping a process also stops its descendants.

mod coprocess;
#[cfg_attr(unix, path = "programs/unix.rs")]
#[cfg_attr(windows, path = "programs/windows.rs")]
mod os;
mod process_group;

pub use coprocess::{Coprocess, ResponseError};
pub use process_group::{Exit, kill_all_programs, run_program};
