//! The callbacks with which a caller observes and cancels a run.

/// Receives the progress of a run, in abstract units of work. The implementation for `()` does nothing.
pub trait Progress: Sync {
    /// Called at the start of each stage, with its total work and the work that an earlier run has stored.
    fn start(&self, _total: u64, _resumed: u64) {}

    /// Called with the work that was completed since the previous call.
    fn advance(&self, _done: u64) {}

    /// Polled frequently, from any thread. Once it returns true, the run fails with
    /// [`Error::Cancelled`](crate::Error::Cancelled).
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl Progress for () {}
