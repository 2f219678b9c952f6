//! Synthetic scores and results, and helpers for results directories.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use priolab_analysis::{comparisons::*, spec::*, summary::ScoreSummary, *};
use priolab_model::{Budget, BudgetUnit, Provenance, Seed};
use priolab_results::*;
use rand::RngExt;

pub fn make_group(subject: &str, suites: &str, percent: f64) -> Group {
    Group {
        subject: subject.into(),
        suites: suites.into(),
        budget: Budget::try_from(percent).unwrap(),
    }
}

pub fn make_scores(technique: &str, per_suite: usize, values: &[f64]) -> Scores {
    Scores {
        technique: technique.into(),
        metric: "napfd".into(),
        per_suite,
        values: values.into(),
    }
}

pub fn summarize_scores(scores: &[Scores]) -> Vec<ScoreSummary> {
    scores.iter().cloned().filter_map(ScoreSummary::from_scores).collect()
}

pub fn generate_scores(seed: Seed, technique: &str, suite_count: usize, offset: f64) -> Scores {
    let mut rng = seed.named(technique).rng();
    let values: Vec<f64> = (0..suite_count * 3)
        .map(|_| offset + rng.random_range(0.0..60.0))
        .collect();
    make_scores(technique, 3, &values)
}

pub fn make_manifest(subjects: &[&str], techniques: &[&str]) -> Manifest {
    let make_subject = |&name: &&str| SubjectRecord {
        name: name.into(),
        test_count: 40,
        fault_count: 5,
        requirements: vec![("branch".into(), 12)],
        times: Some(TimesRecord {
            total: 0.1 + 0.2,
            mean: 0.0075,
            longest: 0.01,
            shortest: 1e-9,
        }),
        provenance: Provenance::default(),
    };
    let make_scenario = |&name: &&str| ScenarioRecord {
        subject: name.into(),
        suites: "drawn".into(),
        case: None,
        plan: "drawn".into(),
        suite_count: 20,
        mean_suite_size: 25.0 / 3.0,
        session_count: 3,
        budgets: [5.0, 12.5].map(|percent| Budget::try_from(percent).unwrap()).into(),
        budget_of: BudgetUnit::Tests,
        generated_versions: true,
        time_spread: None,
        is_history: false,
        fixed_when_found: false,
        held_out: false,
        sampling: Default::default(),
        optimal_is_upper_bound: false,
    };
    let make_technique = |&label: &&str| TechniqueRecord {
        label: label.into(),
        kind: "random".into(),
        description: "Made up.".into(),
        fitted: false,
        is_upper_bound: false,
        tuned_on: Vec::new(),
    };
    Manifest {
        format_version: FORMAT_VERSION,
        tool_version: "0.1.0".into(),
        commit: None,
        build: None,
        origin: None,
        name: "made-up".into(),
        title: "Made-up numbers".into(),
        command: "priolab run made-up.toml".into(),
        seed: u64::MAX,
        experiment: serde_json::json!({ "budgets": [5, 12.5] }),
        subjects: subjects.iter().map(make_subject).collect(),
        scenarios: subjects.iter().map(make_scenario).collect(),
        techniques: techniques.iter().map(make_technique).collect(),
        metrics: vec![MetricRecord {
            name: "napfd".into(),
            title: "NAPFD".into(),
            higher_is_better: true,
            digits: 2,
            min: None,
            max: None,
            ignores_faults: false,
        }],
        omissions: Vec::new(),
        solver_records: Vec::new(),
        claim_draws: Vec::new(),
        tuning: Vec::new(),
    }
}

/// Results with a row in every file.
pub fn make_results(subjects: &[&str], techniques: &[&str]) -> Results {
    let manifest = make_manifest(subjects, techniques);
    let (mut summary, mut comparisons) = (Vec::new(), Vec::new());
    for subject in subjects {
        for (index, percent) in [5.0, 12.5].into_iter().enumerate() {
            let seed = Seed::new(1).named(subject).numbered(index);
            let offsets = techniques.iter().zip([0.0, 35.0, 4.0].into_iter().cycle());
            let scores: Vec<Scores> = offsets
                .map(|(label, offset)| generate_scores(seed, label, 20, offset))
                .collect();
            let group = make_group(subject, "drawn", percent);
            let (cells, rows) = summarize_group(
                &group,
                &summarize_scores(&scores),
                &ComparisonPlan::new(&manifest, &AnalysisSpec::default()),
            )
            .unwrap();
            summary.extend(cells);
            comparisons.extend(rows);
        }
    }
    comparisons.extend(compare_across_subjects(
        &summary,
        &ComparisonPlan::new(&manifest, &AnalysisSpec::default()),
    ));

    let make_screening_row = |(index, &label): (usize, &&str)| ScreeningRow {
        technique: label.into(),
        metric: "napfd".into(),
        error: index as f64 / 3.0,
        log_likelihood: None,
        rerun: index == 0,
        choices: vec![
            ("metric".into(), "1".into()),
            (r#"ties, "if" any"#.into(), label.into()),
        ],
    };
    let Cell {
        subject,
        suites,
        budget,
        technique,
        metric,
        mean,
        ..
    } = summary[0].clone();
    let band = Band {
        subject,
        suites,
        budget,
        technique,
        metric,
        draws: 9,
        mean,
        sd: 1.5,
        low: 20.0,
        high: 40.0,
    };
    let screening = techniques.iter().enumerate().map(make_screening_row).collect();
    Results {
        manifest,
        spec: AnalysisSpec::default(),
        summary,
        comparisons,
        screening,
        joint: Vec::new(),
        blocks: Vec::new(),
        overall_cells: Vec::new(),
        timings: Vec::new(),
        bands: vec![band],
    }
}

pub fn make_default_results() -> Results {
    make_results(&["ant", "bee"], &["A", "B", "C"])
}

/// Saves a run with the report files `rendered_files`. Each file contains its own name.
pub fn save_results(directory: &Path, results: &Results, rendered_files: &[&str]) -> Result<(), Error> {
    let directory = open_for_run(directory)?;
    results.write(&directory)?;
    ["observations.parquet"]
        .iter()
        .chain(rendered_files)
        .try_for_each(|name| directory.write(name, name.as_bytes()))?;
    Ok(directory.commit()?)
}

/// Reads all files under `directory`, by relative path. The paths of subdirectories end in `/`.
pub fn read_tree(directory: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap();
        if path.is_dir() {
            files.insert(format!("{name}/"), Vec::new());
            files.extend(
                read_tree(&path)
                    .into_iter()
                    .map(|(relative_path, bytes)| (format!("{name}/{relative_path}"), bytes)),
            );
        } else {
            files.insert(name.into(), fs::read(&path).unwrap());
        }
    }
    files
}

pub fn write_file(directory: &Path, name: &str, text: &str) {
    let path = directory.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

pub fn read_file(directory: &Path, name: &str) -> String {
    fs::read_to_string(directory.join(name)).unwrap()
}
