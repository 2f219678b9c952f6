//! Explains the scores of a stored run: lists the sessions with a technique's largest losses, or replays one session.

mod losses;
mod restriction;
mod session;
mod text;

use std::path::{Path, PathBuf};

use priolab_model::{Budget, unknown_name_error};
use priolab_results::{CellId, Manifest, MetricRecord, ScenarioRecord, Scores, StoredScores, collect_distinct};
use serde::{Deserialize, Serialize};

pub use self::losses::{Loss, LossList};
pub use self::session::{ExplainedOrder, ExplainedTest, SessionExplanation};
use crate::{Data, Design, Error};

/// The parameters of [`explain`]. Suite and session numbers are one-based, as in `observations.parquet`.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct ExplainRequest {
    /// The subject. Optional if the run has only one.
    pub subject: Option<String>,
    /// The label of the technique.
    pub technique: String,
    /// The label of a second technique to compare with.
    pub versus: Option<String>,
    /// The value of the `suites` column. A session defaults to the subject's first, and a list of losses covers all.
    pub suites: Option<String>,
    /// The budget. A session defaults to the first, and a list of losses covers all.
    pub budget: Option<Budget>,
    /// The metric by which losses are ranked. The default is the first.
    pub metric: Option<String>,
    /// The suite, or the repetition of a CI history.
    pub suite: Option<usize>,
    /// The session, or the build of a CI history.
    pub session: Option<usize>,
}

/// The result of [`explain`].
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Explanation {
    /// One replayed session, if the request identifies one.
    Session(SessionExplanation),
    /// The sessions with the technique's largest losses, if the request identifies no single session.
    Losses(LossList),
}

impl Explanation {
    /// For a comparison of two orders, writes their fault detection curves to `explanations/` in `results_directory` as
    /// SVG and PDF, and returns the path of the SVG file.
    pub fn write_figure(&self, results_directory: &Path) -> Result<Option<PathBuf>, Error> {
        match self {
            Self::Session(session) if session.versus.is_some() => session.write_figure(results_directory).map(Some),
            _ => Ok(None),
        }
    }
}

/// Explains the run in `results_directory`.
///
/// `load_inputs` returns the design and the data of that run, for example by [`Design::from_results`] and
/// [`Data::from_results`]. It is called only to replay a session, so a list of losses requires no data.
pub fn explain(
    results_directory: &Path,
    request: &ExplainRequest,
    load_inputs: impl FnOnce() -> Result<(Design, Data), Error>,
) -> Result<Explanation, Error> {
    let stored_scores = StoredScores::open(results_directory)?;
    let groups = select_groups(&stored_scores.plan().manifest, request)?;

    // `suite` and `session` default to 1 if the scenario has only one suite or session.
    let first_group = groups[0];
    let suite = request.suite.or((first_group.scenario.suite_count == 1).then_some(1));
    let session = request
        .session
        .or((first_group.scenario.session_count == 1).then_some(1));
    match (suite, session) {
        (Some(suite), Some(session)) if request.suite.is_some() || request.session.is_some() => {
            let (design, data) = load_inputs()?;
            let location = SessionLocation {
                group: first_group,
                suite,
                session,
            };
            session::replay_session(&stored_scores, request, location, design, &data).map(Explanation::Session)
        }
        _ => losses::list_losses(&stored_scores, request, &groups).map(Explanation::Losses),
    }
}

/// One scenario under one budget.
#[derive(Clone, Copy)]
struct StoredGroup<'a> {
    scenario: &'a ScenarioRecord,
    budget: Budget,
}

impl StoredGroup<'_> {
    fn read_scores(
        self,
        stored_scores: &StoredScores,
        technique: &str,
        metric: &str,
    ) -> Result<Scores, priolab_results::Error> {
        stored_scores.read_cell(CellId {
            subject: &self.scenario.subject,
            suites: &self.scenario.suites,
            budget: self.budget,
            technique,
            metric,
        })
    }
}

/// A session of a group. `suite` and `session` are one-based.
#[derive(Clone, Copy)]
struct SessionLocation<'a> {
    group: StoredGroup<'a>,
    suite: usize,
    session: usize,
}

/// Validates the names and numbers of `request`, and returns the matching groups. The result is never empty.
fn select_groups<'a>(manifest: &'a Manifest, request: &ExplainRequest) -> Result<Vec<StoredGroup<'a>>, Error> {
    let labels: Vec<&String> = manifest.techniques.iter().map(|technique| &technique.label).collect();
    for label in std::iter::once(&request.technique).chain(&request.versus) {
        if !labels.contains(&label) {
            return Err(Error::Explain(
                unknown_name_error("technique", label, &labels).to_string(),
            ));
        }
    }

    let mut groups = Vec::new();
    for scenario in &manifest.scenarios {
        groups.extend(scenario.budgets.iter().map(|&budget| StoredGroup { scenario, budget }));
    }
    let subjects = collect_distinct(groups.iter().map(|group| &group.scenario.subject));
    if request.subject.is_none() && subjects.len() > 1 {
        let names = priolab_subjects::format_name_list(&subjects);
        return Err(Error::Explain(format!(
            "the run has several subjects; name one of {names}"
        )));
    }
    retain_groups(&mut groups, "subject", request.subject.clone(), |group| {
        group.scenario.subject.clone()
    })?;
    retain_groups(&mut groups, "suites", request.suites.clone(), |group| {
        group.scenario.suites.clone()
    })?;
    let budget = request.budget.map(|budget| budget.to_string());
    retain_groups(&mut groups, "budget", budget, |group| group.budget.to_string())?;

    let scenario = groups[0].scenario;
    for (name, number, count) in [
        ("suite", request.suite, scenario.suite_count),
        ("session", request.session, scenario.session_count),
    ] {
        if let Some(number) = number
            && !(1..=count).contains(&number)
        {
            return Err(Error::Explain(format!(
                "`{name}` must be from 1 to {count}, found {number}"
            )));
        }
    }
    Ok(groups)
}

/// Keeps the groups whose `column` has the `requested_value` value, and fails if there is none.
fn retain_groups(
    groups: &mut Vec<StoredGroup>,
    column: &str,
    requested_value: Option<String>,
    get_value: fn(&StoredGroup) -> String,
) -> Result<(), Error> {
    let Some(requested_value) = requested_value else {
        return Ok(());
    };
    let available_values = collect_distinct(groups.iter().map(get_value));
    groups.retain(|group| get_value(group) == requested_value);
    if groups.is_empty() {
        return Err(Error::Explain(
            unknown_name_error(column, &requested_value, &available_values).to_string(),
        ));
    }
    Ok(())
}

fn select_metric<'a>(manifest: &'a Manifest, request: &ExplainRequest) -> Result<&'a MetricRecord, Error> {
    let Some(name) = &request.metric else {
        return Ok(&manifest.metrics[0]);
    };
    let names = manifest.metrics.iter().map(|metric| &metric.name);
    let metric = manifest
        .metrics
        .iter()
        .find(|metric| metric.name.eq_ignore_ascii_case(name));
    metric.ok_or_else(|| Error::Explain(unknown_name_error("metric", name, names).to_string()))
}
