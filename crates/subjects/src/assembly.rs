//! Reads the files of a subject and joins them on one test pool.

pub mod absent_tests;
pub mod fault_lists;
pub mod in_memory;
pub mod join;
pub mod load;
pub mod matrix;
pub mod names;
pub mod order;
pub mod plans;
pub mod pool;
pub mod releases;
pub mod stored_plan;
pub mod test_list;
