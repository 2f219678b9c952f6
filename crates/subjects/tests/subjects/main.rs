//! Tests of the readers and generators through the crate's public interface. All fixtures are synthetic.

mod absent_tests;
mod build_order;
mod datasets;
mod encodings;
mod fep;
mod fuzz;
mod histories;
mod in_memory;
mod java_names;
mod layouts;
mod limits;
mod matrices;
mod plans;
mod real_data;
mod releases;
mod reports;
mod runners;
mod sir;
mod support;
mod texts;
mod times_and_orders;
mod tools;
