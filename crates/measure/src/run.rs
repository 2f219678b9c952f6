//! Executes tests in parallel, under resource limits and in a clean copy of the inputs. A journal saves finished steps,
//! so that an interrupted measurement does not repeat them.

pub mod inputs;
pub mod journal;
pub mod pool;
mod sandbox;
pub mod supervisor;
mod watch;
pub mod worker;
