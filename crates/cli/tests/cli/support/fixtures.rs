//! Inputs that several test modules share.

use std::path::{Path, PathBuf};

use priolab::techniques::Registry;

use super::TestDirectory;

pub fn get_repository_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Returns the directory that the environment variable `variable` names, for a test that requires real data.
#[track_caller]
pub fn get_data_directory(variable: &str) -> PathBuf {
    let path = std::env::var_os(variable).unwrap_or_else(|| panic!("this test requires {variable} to be set"));
    Path::new(&path).canonicalize().unwrap()
}

/// Formats one `[[techniques]]` table per kind.
pub fn format_techniques(kinds: &[&str]) -> String {
    kinds
        .iter()
        .map(|kind| format!("[[techniques]]\nkind = '{kind}'\n"))
        .collect()
}

/// Lists every kind of technique that has no required parameter and needs neither texts nor fault-exposing potentials.
pub fn list_kinds() -> Vec<&'static str> {
    let registry = Registry::built_in();
    let kinds = registry.kinds().iter().filter(|kind| {
        !kind
            .configure(Default::default())
            .is_ok_and(|(recipe, _)| recipe.needs_texts)
            && !kind.name.starts_with("fep-")
    });
    kinds.map(|kind| &*kind.name.clone().leak()).collect()
}

/// Writes a synthetic subject in SIR's layout, without `measured/`. Tests `a` and `e` each detect one fault.
pub fn write_sir_package(directory: &TestDirectory, path: &str) {
    let universe = "a\nb\nc\nd\ne\nf\n";
    let mut fault_matrix = format!("2 listversions\n6 listtests\n{universe}");
    let mut coverage = "6 2\n".to_owned();
    for test in 0..6 {
        let detects_first = u8::from(test == 0);
        let detects_second = u8::from(test == 4);
        fault_matrix += &format!("unitest{test}:\nv1:\n {detects_first}\nv2:\n {detects_second}\n");
        coverage += &format!("test {test}\nproc 1 2\n1 {} \nproc 2 0\n\n\n", test + 2);
    }
    let plan = format!("{path}/testplans.alt/testplans-bigcov");
    directory
        .write(format!("{path}/testplans.alt/universe"), universe)
        .write(format!("{plan}/suite1"), "a\nc\ne\n")
        .write(format!("{plan}/suite2"), "b\ne\nf\na\n")
        .write(format!("{path}/info/fault-matrix"), fault_matrix)
        .write(format!("{path}/info/thcovt"), coverage);
}
