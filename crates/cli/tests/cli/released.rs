//! Experiment files and Rust programs that were written for a released version work unchanged.
//!
//! `tests/released` holds them as they were released. `priolab-results` tests the released results formats.

use priolab::model::{Matrix, Subject};
use priolab::results::{Cell, Row};
use priolab::{Data, Design, Experiment, Overrides, RunOptions};

use crate::support::*;

#[test]
fn released_experiment_files_are_valid() {
    let mut files = read_files(&get_repository_root().join("crates/cli/tests/released"));
    files.retain(|path, _| {
        path.extension().is_some_and(|extension| extension == "toml") && !path.ends_with("rustfmt.toml")
    });
    assert!(files.len() >= 15);
    for (path, bytes) in files {
        let experiment = Experiment {
            name: "released".into(),
            path: None,
            text: String::from_utf8(bytes).unwrap(),
        };
        if let Err(error) = Design::new(experiment, &priolab::registry(), &Overrides::default()) {
            panic!("{}: {error}", path.display());
        }
    }
}

/// The example on the first page of the crate documentation of 0.2.0, followed by the frames of its library guide.
#[test]
#[rustfmt::skip]
fn released_library_example_runs() -> Result<(), Box<dyn std::error::Error>> {
    let faults = Some(Matrix::from_rows(2, [vec![], vec![0], vec![1]]));
    let shop = Subject { name: "shop".into(), tests: 3, faults, ..Subject::default() };
    let text = "subjects = ['shop']\nmetrics = ['apfd']\n[[techniques]]\nkind = 'optimal'".to_owned();
    let experiment = Experiment { name: "mine".into(), path: None, text };
    let design = Design::new(experiment, &priolab::registry(), &Overrides::default())?;

    let out = tempfile::tempdir()?;
    let data = Data { subjects: vec![shop], ..Data::default() };
    let options = RunOptions { data, out: Some(out.path().into()), ..RunOptions::default() };
    let results = priolab::run(&design, &options, &())?.expect("only a shard has no results");
    assert!(results.summary[0].mean > 66.0);

    assert_eq!(Cell::frame(&results.summary).height(), 1);
    assert!(priolab::results::observations(out.path())?.height() > 0);
    Ok(())
}
