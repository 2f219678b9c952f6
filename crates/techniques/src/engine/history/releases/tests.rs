//! Tests of the replay of releases: scoring by faults, current coverage, and the absence of data leakage.

use std::collections::BTreeMap;

use priolab_model::{Budget, BudgetUnit, Build, Matrix, Run, STATEMENT, Seed, Subject, Verdict};
use rand::RngExt;

use crate::engine::{HistoryRules, PreparedHistory, Replay, ReplayScores};
use crate::testing::build_recipe;
use crate::{Coverage, CoverageNeed, Recipe, Registry, Ties, metrics};

fn create_release(coverage: Matrix, faults: Matrix) -> Subject {
    Subject {
        tests: coverage.row_count(),
        coverage: BTreeMap::from([(STATEMENT.to_owned(), coverage)]),
        faults: Some(faults),
        ..Subject::default()
    }
}

fn create_matrix(rows: &[&[usize]]) -> Matrix {
    Matrix::from_rows(0, rows.iter().map(|row| row.iter().copied()))
}

fn generate_matrix(seed: Seed, row_count: usize, column_count: usize, density: f64) -> Matrix {
    let mut rng = seed.rng();
    let rows = Vec::from_fn(row_count, |_| {
        Vec::from_iter((0..column_count).filter(|_| rng.random_bool(density)))
    });
    Matrix::from_rows(column_count, rows)
}

fn generate_release(seed: u64, test_count: usize) -> Subject {
    let seed = Seed::new(seed);
    create_release(
        generate_matrix(seed.named("coverage"), test_count, 12, 0.3),
        generate_matrix(seed.named("faults"), test_count, 3, 0.15),
    )
}

fn create_program(releases: &[Subject]) -> Subject {
    let mut builds = Vec::new();
    for release in releases {
        let rows = release.faults.as_ref().unwrap().iter();
        let runs = (0..).zip(rows).map(|(test, row)| Run {
            test,
            verdict: if row.is_empty() {
                Verdict::Passed
            } else {
                Verdict::Failed
            },
            time: None,
        });
        builds.push(Build {
            runs: runs.collect(),
            ..Build::default()
        });
    }
    Subject {
        builds: Some(builds),
        releases: releases.to_vec(),
        faults: None,
        ..releases[releases.len() - 1].clone()
    }
}

fn create_coverage(subject: &Subject) -> Coverage<'_> {
    Coverage::new(vec![&subject.coverage[STATEMENT]])
        .with_releases(subject.releases.iter().map(create_coverage).collect())
}

/// Returns the NAPFD and the order of each session. A subject without releases is replayed as a CI history.
fn replay_subject(subject: &Subject, recipe: &Recipe, budget_percent: f64) -> (Vec<f64>, Vec<Vec<u32>>) {
    let uses_coverage = recipe.coverage != CoverageNeed::None;
    let coverage = create_coverage(subject);
    let replay = Replay {
        subject,
        recipe,
        coverage: uses_coverage.then_some(&coverage),
        ties: Ties::SuiteOrder,
        budgets: &[Budget::try_from(budget_percent).unwrap()],
        unit: BudgetUnit::Tests,
        metrics: &[metrics::find_by_name("napfd").unwrap()],
        keeps_orders: true,
        measures_time: false,
        is_cancelled: &|| false,
    };
    let rules = HistoryRules::default();
    let history = PreparedHistory::new(subject, &rules, &[]);
    let mut results = [ReplayScores::default()];
    replay.run_history(&history, 0, Seed::new(1), &mut results).unwrap();

    let [mut result] = results;
    let orders = result.orders.into_iter().map(|(_, choice)| choice.order).collect();
    (result.scores.remove(0), orders)
}

#[test]
fn each_release_is_ordered_by_its_coverage_and_scored_by_its_faults() {
    let program = create_program(&[
        create_release(create_matrix(&[&[0], &[0, 1]]), create_matrix(&[&[2], &[0, 1]])),
        create_release(
            create_matrix(&[&[0, 1, 2, 3], &[0], &[0, 1, 2], &[0, 1]]),
            create_matrix(&[&[], &[0], &[0], &[0]]),
        ),
    ]);

    let (scores, orders) = replay_subject(&program, &build_recipe("total", ""), 100.0);
    assert_eq!(orders, [vec![1, 0], vec![0, 2, 3, 1]]);
    // Three faults at positions 1, 1 and 2 of 2 tests, then one fault at position 2 of 4.
    assert!(
        (scores[0] - 100.0 * (1.0 - 4.0 / 6.0 + 1.0 / 4.0)).abs() < 1e-9,
        "{scores:?}"
    );
    assert_eq!(scores[1], 62.5);

    let (_, optimal_orders) = replay_subject(&program, &build_recipe("optimal", ""), 100.0);
    assert_eq!(optimal_orders[0], [1, 0]);
}

#[test]
fn later_releases_do_not_change_earlier_orders_of_any_technique() {
    let releases = [
        generate_release(1, 10),
        generate_release(2, 10),
        generate_release(3, 12),
        generate_release(4, 30),
    ];
    let mut technique_count = 0;
    for kind in Registry::built_in().kinds() {
        let Ok((recipe, _)) = kind.configure(toml::Table::new()) else {
            continue;
        };
        if recipe.needs_times || recipe.needs_texts {
            continue;
        }
        let (_, all_orders) = replay_subject(&create_program(&releases), &recipe, 50.0);
        let (_, first_orders) = replay_subject(&create_program(&releases[..3]), &recipe, 50.0);
        assert_eq!(all_orders[..3], first_orders, "{}", kind.name);
        technique_count += 1;
    }
    assert!(technique_count > 20);
}

#[test]
fn restarted_technique_matches_continuous_replay_when_coverage_is_constant() {
    let coverage = generate_release(0, 20).coverage;
    let releases = Vec::from_fn(6, |index| Subject {
        coverage: coverage.clone(),
        ..generate_release(index as u64, 20)
    });
    let program = create_program(&releases);
    let history = Subject {
        releases: Vec::new(),
        ..program.clone()
    };

    for kind in ["kp", "cc", "vc", "recently-failed", "adaptive", "random"] {
        let recipe = build_recipe(kind, "");
        let (_, orders) = replay_subject(&program, &recipe, 30.0);
        assert_eq!(orders, replay_subject(&history, &recipe, 30.0).1, "{kind}");
        assert_ne!(orders[0], orders[5], "{kind}");
    }
}

#[test]
fn technique_with_fault_counts_observes_the_faults_of_a_release() {
    let release = create_release(create_matrix(&[&[0], &[0]]), create_matrix(&[&[0], &[0, 1]]));
    let program = create_program(&[release.clone(), release]);
    let get_second_order = |params| replay_subject(&program, &build_recipe("cc", params), 100.0).1.remove(1);
    assert_eq!(get_second_order("r = 'failures-per-run'"), [0, 1]);
    assert_eq!(get_second_order("r = 'faults-per-run'"), [1, 0]);
}
