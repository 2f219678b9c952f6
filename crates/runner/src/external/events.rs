//! Encodes the events of the line protocol as JSON. An unknown time or feature value is encoded as `null`.

use std::sync::Arc;

use priolab_model::{BudgetLimit, Build, Features, to_seconds};
use priolab_techniques::{Session, Step, Suite, TrainingHistory, Verdicts};
use rand::RngExt;
use serde_json::{Value, json};

pub fn encode_suite(suite: &Suite) -> Value {
    let coverage_rows: Option<Vec<Vec<_>>> = suite.coverage.is_some().then(|| {
        (0..suite.len() as u32)
            .map(|test| suite.row(test).columns().collect())
            .collect()
    });
    let texts: Option<Vec<&str>> = suite
        .texts
        .map(|_| Vec::from_fn(suite.len(), |test| suite.get_text(test as u32)));
    json!({
        "event": "suite",
        "subject": suite.subject,
        "size": suite.len(),
        "seed": suite.seed.named("command").rng().random::<u32>(),
        "requirements": suite.coverage.map(|coverage| coverage.matrix().column_count()),
        "coverage": coverage_rows,
        "texts": texts,
    })
}

pub fn encode_session(session: &Session, new_names: &[&str]) -> Value {
    let times = session
        .times
        .map(|times| map_indices(session.tests, |test| to_seconds(times[test as usize])));
    let budget = match session.budget_limit {
        BudgetLimit::Tests(test_count) => json!({ "tests": test_count }),
        BudgetLimit::Time(time) => json!({ "seconds": to_seconds(time) }),
    };
    let build = session.build.map(|build| {
        json!({
            "name": build.name(),
            "started": build.started(),
            "changed_files": encode_paths(build.changed_files()),
            "features": encode_features(build.feature_names(), session.tests, |test| build.features(test)),
        })
    });
    json!({
        "event": "session",
        "number": session.index + 1,
        "tests": session.tests,
        "new_names": new_names,
        "times": times,
        "budget": budget,
        "build": build,
    })
}

pub fn encode_step(step: Step) -> Value {
    json!({ "event": "step", "test": step.test, "failed": step.failed })
}

pub fn encode_verdicts(verdicts: &Verdicts, new_names: &[&str]) -> Value {
    let executed_tests: Vec<u32> = verdicts.ran.iter().map(|test| test as u32).collect();
    let failed_tests: Vec<u32> = verdicts.failed.iter().map(|test| test as u32).collect();
    let times = verdicts
        .build
        .map(|build| map_indices(&executed_tests, |test| build.time(test).map(to_seconds)));
    let features = verdicts
        .build
        .map(|build| encode_features(build.feature_names(), &executed_tests, |test| build.features(test)));
    json!({
        "event": "verdicts",
        "ran": executed_tests,
        "failed": failed_tests,
        "new_names": new_names,
        "times": times,
        "features": features,
    })
}

pub fn encode_train(histories: &[TrainingHistory]) -> Value {
    let histories: Vec<Value> = histories.iter().map(encode_history).collect();
    json!({ "event": "train", "histories": histories })
}

fn encode_history(history: &TrainingHistory) -> Value {
    let builds: Vec<Value> = history.builds.iter().map(encode_past_build).collect();
    json!({ "subject": history.subject, "names": history.test_names, "builds": builds })
}

/// Lists the runs of `build` in ascending order of their tests, without those that were skipped.
fn encode_past_build(build: &Build) -> Value {
    let mut run_indices: Vec<u32> = (0..build.runs.len() as u32)
        .filter(|&index| build.runs[index as usize].was_executed())
        .collect();
    run_indices.sort_by_key(|&index| build.runs[index as usize].test);

    let runs = map_indices(&run_indices, |index| build.runs[index as usize]);
    let executed_tests: Vec<u32> = runs.iter().map(|run| run.test).collect();
    let failed_tests: Vec<u32> = runs.iter().filter(|run| run.is_failure()).map(|run| run.test).collect();
    let times: Vec<Option<f64>> = runs.iter().map(|run| run.time.map(to_seconds)).collect();
    json!({
        "name": build.name,
        "started": build.started,
        "changed_files": encode_paths(&build.changed_files),
        "ran": executed_tests,
        "failed": failed_tests,
        "times": times,
        "features": encode_feature_rows(&build.features, &run_indices),
        "run_features": encode_feature_rows(&build.run_features, &run_indices),
    })
}

fn encode_feature_rows(features: &Features, run_indices: &[u32]) -> Value {
    encode_features(&features.names, run_indices, |index| Some(features.row(index as usize)))
}

/// Transposes feature rows into an object with one list per feature, in the order of `indices`.
fn encode_features<'a>(names: &[String], indices: &[u32], get_row: impl Fn(u32) -> Option<&'a [f64]>) -> Value {
    names
        .iter()
        .enumerate()
        .map(|(column, name)| {
            (
                name.clone(),
                map_indices(indices, |index| Some(get_row(index)?[column])),
            )
        })
        .collect()
}

fn encode_paths(paths: &[Arc<str>]) -> Value {
    paths.iter().map(|path| &**path).collect()
}

fn map_indices<T>(indices: &[u32], get_value: impl Fn(u32) -> T) -> Vec<T> {
    indices.iter().copied().map(get_value).collect()
}
