//! Storage for raw scores, addressed by content.
//!
//! A [`ReplayKey`](score_file::ReplayKey) is a hash of every input of one technique's replays in one scenario. A key, a
//! budget and a *column* identify a *block* of values, with the same number of values for each unit. A column is a
//! metric, or one of the [`details`] of a replay.
//!
//! Checkpoints, the parts of shards and the `scores` of a results directory are all score files. A
//! [`ScoreStore`](score_store::ScoreStore) assembles a block from whichever files contain its units.

pub mod details;
pub mod partition_plan;
pub mod reader;
pub mod score_file;
pub mod score_store;
pub mod shard;
pub mod tuning;
