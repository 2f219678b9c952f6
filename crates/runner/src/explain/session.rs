//! Replays one suite of a stored run, and records the order, the priorities and the faults of one of its sessions.
//!
//! The replay uses the same code as the run. An additional metric records the session, and a wrapper the priorities.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use priolab_model::{Budget, Subject};
use priolab_report::{DetectionCurve, render_detection_curves};
use priolab_results::StoredScores;
use priolab_system::replace_file;
use priolab_techniques::metrics::{Metric, Outcome, Scope, Target};
use serde::Serialize;

use super::restriction::restrict_design;
use super::{ExplainRequest, SessionLocation};
use crate::config::LabelledTechnique;
use crate::execute::replay_single_suite;
use crate::plan::{Scenario, build_execution_plan};
use crate::{Data, Design, Error};

/// One session of a stored run.
#[derive(Clone, Debug, Serialize)]
pub struct SessionExplanation {
    /// The subject's name.
    pub subject: String,
    /// Whether the subject is synthetic.
    pub synthetic: bool,
    /// The value of the `suites` column.
    pub suites: String,
    /// The budget.
    pub budget: Budget,
    /// The one-based suite number.
    pub suite: usize,
    /// The one-based session number.
    pub session: usize,
    /// The name of the build, on a CI history.
    pub build: Option<String>,
    /// The order and scores of the requested technique.
    #[serde(flatten)]
    pub order: ExplainedOrder,
    /// The order and scores of the baseline, if one was requested.
    pub versus: Option<ExplainedOrder>,
}

/// The order of one technique in one session, and its result.
#[derive(Clone, Debug, Serialize)]
pub struct ExplainedOrder {
    /// The technique's label.
    pub technique: String,
    /// The score by metric. `None` if the session has none.
    pub scores: BTreeMap<String, Option<f64>>,
    /// All tests of the session, in execution order.
    pub tests: Vec<ExplainedTest>,
    /// The faults that a test of the session detects, but no executed test does.
    pub missed_faults: Vec<String>,
}

/// One test of an order.
#[derive(Clone, Debug, Serialize)]
pub struct ExplainedTest {
    /// The test's name, or its one-based number in the pool.
    pub name: String,
    /// `None` if the technique returns an order and no priorities.
    pub priority: Option<f64>,
    /// Whether the test ran within the budget.
    pub executed: bool,
    /// The one-based numbers of the present faults that the test detects. On a CI history, its name if it failed.
    pub faults: Vec<String>,
}

impl SessionExplanation {
    /// Implements [`Explanation::write_figure`](super::Explanation::write_figure).
    pub(super) fn write_figure(&self, results_directory: &Path) -> Result<PathBuf, Error> {
        let orders: Vec<&ExplainedOrder> = std::iter::once(&self.order).chain(&self.versus).collect();
        let labels: Vec<&str> = orders.iter().map(|order| order.technique.as_str()).collect();
        let Self {
            subject,
            suites,
            budget,
            suite,
            session,
            ..
        } = self;
        let synthetic_label = if self.synthetic { " (synthetic)" } else { "" };
        let title = format!("{subject}{synthetic_label}, {suites} suite {suite}, session {session}, budget {budget}%");
        // A long name is truncated, so the session comes first.
        let name = format!("{suite} {session} {budget} {subject} {suites} {}", labels.join(" "));
        let curves: Vec<DetectionCurve> = orders.into_iter().map(ExplainedOrder::compute_curve).collect();
        let files = render_detection_curves(&name, &title, &curves)?;

        let directory = results_directory.join("explanations");
        std::fs::create_dir_all(&directory)
            .map_err(|error| Error::Explain(format!("cannot create {}: {error}", directory.display())))?;
        for file in &files {
            replace_file(&directory.join(&file.path), &file.bytes)?;
        }
        Ok(directory.join(&files[0].path))
    }
}

impl ExplainedOrder {
    fn compute_curve(&self) -> DetectionCurve {
        let mut detected_faults = HashSet::new();
        let mut detected_counts = Vec::new();
        for test in &self.tests {
            detected_faults.extend(&test.faults);
            detected_counts.push(detected_faults.len());
        }
        DetectionCurve {
            label: self.technique.clone(),
            detected_counts,
            executed_count: self.tests.iter().filter(|test| test.executed).count(),
        }
    }
}

/// The recorded data of one session. `tests` is in execution order.
#[derive(Default)]
struct Recording {
    /// The priority of each test, by suite index.
    priorities: Option<Vec<f64>>,
    tests: Vec<RecordedTest>,
    executed_count: usize,
}

struct RecordedTest {
    suite_index: u32,
    pool_id: u32,
    faults: Vec<usize>,
}

#[derive(Clone, Default)]
struct Recorder(Arc<Mutex<Recording>>);

impl Recorder {
    fn lock(&self) -> MutexGuard<'_, Recording> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns a metric that has no scores, and records the session `session_index`.
    fn create_metric(&self, session_index: usize) -> Metric {
        let recorder = self.clone();
        Metric::custom("explain", move |outcome: &Outcome| {
            let details = outcome.details.filter(|details| details.index == session_index)?;
            let record_test = |&suite_index: &u32| {
                let pool_id = details.pool_ids[suite_index as usize];
                let detected_faults = details.faults.matrix.row(pool_id as usize).columns();
                let faults = detected_faults
                    .filter(|&fault| details.faults.faults.contains(fault))
                    .collect();
                RecordedTest {
                    suite_index,
                    pool_id,
                    faults,
                }
            };
            let mut recording = recorder.lock();
            recording.tests = details.order.iter().map(record_test).collect();
            recording.executed_count = outcome.run_count;
            None
        })
    }

    /// Wraps the recipe of `technique`. An earlier session's priorities count if the engine reuses their order.
    fn record_priorities(&self, technique: LabelledTechnique, session_index: usize) -> LabelledTechnique {
        let recorder = self.clone();
        let recipe = technique.recipe.map_priorities(move |_, session, priorities| {
            let mut recording = recorder.lock();
            let is_current =
                session.index == session_index || (session.index < session_index && session.build.is_none());
            // A later release of an evolving program replays the earlier sessions again.
            if is_current && recording.tests.is_empty() {
                recording.priorities = priorities.map(|priorities| priorities.to_vec());
            }
            Ok(())
        });
        LabelledTechnique { recipe, ..technique }
    }
}

pub(super) fn replay_session(
    stored: &StoredScores,
    request: &ExplainRequest,
    location: SessionLocation,
    mut design: Design,
    data: &Data,
) -> Result<SessionExplanation, Error> {
    let SessionLocation { group, suite, session } = location;
    let record = group.scenario;
    let recorder = Recorder::default();
    let labels: Vec<&String> = std::iter::once(&request.technique).chain(&request.versus).collect();
    restrict_design(&mut design, record, &labels, &stored.plan().manifest.tuning);
    for technique in std::mem::take(&mut design.techniques) {
        design
            .techniques
            .push(recorder.record_priorities(technique, session - 1));
    }
    let recording_metric = Metric {
        // A subject may have no faults if no other metric scores them.
        target: if design.scores_faults() {
            Target::Faults
        } else {
            design.metrics[0].target
        },
        scope: if record.is_history {
            Scope::EveryBuild
        } else {
            Scope::Anywhere
        },
        ..recorder.create_metric(session - 1)
    };
    design.metrics.push(Box::leak(Box::new(recording_metric)));

    let plan = build_execution_plan(&design, data)?;
    let scenario = (plan.scenarios.iter())
        .find(|scenario| scenario.label == record.suites && suite <= scenario.suite_ids.len())
        .ok_or_else(|| create_mismatch_error("it does not have the stored suites"))?;
    let explain_technique = |label: &String| explain_order(stored, location, &design, scenario, &recorder, label);
    let builds = scenario.subject.builds.as_deref().unwrap_or_default();
    Ok(SessionExplanation {
        subject: record.subject.clone(),
        synthetic: scenario.is_synthetic(),
        suites: record.suites.clone(),
        budget: group.budget,
        suite,
        session,
        build: builds.get(session - 1).map(|build| build.name.clone()),
        order: explain_technique(&request.technique)?,
        versus: request.versus.as_ref().map(explain_technique).transpose()?,
    })
}

/// Replays the technique `label`, and fails if the replayed scores differ from the stored scores.
fn explain_order(
    stored: &StoredScores,
    SessionLocation { group, suite, session }: SessionLocation,
    design: &Design,
    scenario: &Scenario,
    recorder: &Recorder,
    label: &str,
) -> Result<ExplainedOrder, Error> {
    let mut stored_scores = Vec::new();
    for metric in &stored.plan().manifest.metrics {
        stored_scores.push(group.read_scores(stored, label, &metric.name)?);
    }
    let replayed_scores = replay_single_suite(design, scenario, label, group.budget, suite - 1)?
        .ok_or_else(|| create_mismatch_error(&format!("`{label}` cannot run on it")))?;
    let recording = std::mem::take(&mut *recorder.lock());
    if recording.tests.is_empty() {
        return Err(Error::Explain(format!(
            "session {session} is not scored: it belongs to the warm-up, or has too few tests"
        )));
    }

    let mut scores = BTreeMap::new();
    for cell in stored_scores {
        let metric_index = (design.metrics.iter().position(|metric| metric.name == cell.metric))
            .ok_or_else(|| create_mismatch_error(&format!("it has no metric `{}`", cell.metric)))?;
        // A coverage metric scores a single order only once.
        let session_index = (session - 1).min(cell.per_suite - 1);
        let stored_score = cell.values[(suite - 1) * cell.per_suite + session_index];
        // The function of a user-defined metric may be unavailable.
        let score = if design.metrics[metric_index].is_custom {
            stored_score
        } else {
            replayed_scores[metric_index][session_index]
        };
        if score != stored_score && !(score.is_nan() && stored_score.is_nan()) {
            return Err(create_mismatch_error(&format!(
                "`{label}` has {} {score}, where {stored_score} is stored",
                cell.metric
            )));
        }
        scores.insert(cell.metric, (!score.is_nan()).then_some(score));
    }

    let tests = describe_tests(&recording, &scenario.subject);
    Ok(ExplainedOrder {
        technique: label.to_owned(),
        scores,
        missed_faults: list_missed_faults(&tests),
        tests,
    })
}

fn create_mismatch_error(reason: &str) -> Error {
    Error::Explain(format!(
        "the replay differs from the stored run: {reason}; if the data, the technique or priolab has changed, run the \
         experiment again"
    ))
}

fn describe_tests(recording: &Recording, subject: &Subject) -> Vec<ExplainedTest> {
    let is_fault_per_test = subject.builds.is_some() && subject.releases.is_empty();
    let format_fault = |&fault: &usize| {
        if is_fault_per_test {
            subject.test_name(fault as u32)
        } else {
            (fault + 1).to_string()
        }
    };
    let describe_test = |(position, test): (usize, &RecordedTest)| ExplainedTest {
        name: subject.test_name(test.pool_id),
        priority: recording
            .priorities
            .as_ref()
            .map(|priorities| priorities[test.suite_index as usize]),
        executed: position < recording.executed_count,
        faults: test.faults.iter().map(format_fault).collect(),
    };
    recording.tests.iter().enumerate().map(describe_test).collect()
}

/// Returns the missed faults in the order in which the rest of the order would have detected them.
fn list_missed_faults(tests: &[ExplainedTest]) -> Vec<String> {
    let mut seen_faults = HashSet::new();
    let mut missed_faults = Vec::new();
    for test in tests {
        for fault in &test.faults {
            if seen_faults.insert(fault) && !test.executed {
                missed_faults.push(fault.clone());
            }
        }
    }
    missed_faults
}
