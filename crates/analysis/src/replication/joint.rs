//! The joint test: Hotelling's T² test of whether a subject's published means could come from one draw of versions.

use priolab_results::{
    Error, Group, JointTestRow, PartitionPlan, Purpose, ScoreStore, Scores, ScreeningRow, collect_distinct,
    group_by_key, open_scenarios, round_for_storage,
};
use priolab_stats::Hotelling;

use crate::spec::{Published, ReportSpec};

/// The significance level of the joint test. A subject passes if p is at least this.
pub const JOINT_TEST_ALPHA: f64 = 0.01;

/// Published means are rounded to two decimals.
const PUBLISHED_PRECISION: f64 = 0.01;

/// Counts the rows in which the joint test does not reject.
pub fn count_passing_subjects(rows: &[&JointTestRow]) -> usize {
    rows.iter().filter(|row| row.p >= JOINT_TEST_ALPHA).count()
}

/// The mean score of one cell under each draw of versions.
struct DrawMeans {
    group: Group,
    scores: Scores,
}

/// Computes `joint.csv`: each technique on the published metric, and each rerun sweep variant on its own metric.
pub fn run_final_joint_tests(
    plan: &PartitionPlan,
    store: &ScoreStore,
    spec: &ReportSpec,
    screening: &[ScreeningRow],
) -> Result<Vec<JointTestRow>, Error> {
    let primary_metric = plan.manifest.metrics.first().map(|metric| &metric.name);
    let published_metric = spec.published.metric.as_ref().or(primary_metric);
    run_joint_tests(
        plan,
        store,
        &spec.published,
        Purpose::Joint,
        |scores, _| match screening
            .iter()
            .find(|row| row.technique == scores.technique && row.metric == scores.metric)
        {
            Some(variant) => variant.rerun,
            None => published_metric == Some(&scores.metric),
        },
    )
}

/// Tests each subject, technique and metric of the batches for `purpose` against each published label.
///
/// `should_test` receives one of the cells and the published label.
pub fn run_joint_tests(
    plan: &PartitionPlan,
    store: &ScoreStore,
    published: &Published,
    purpose: Purpose,
    should_test: impl Fn(&Scores, &str) -> bool,
) -> Result<Vec<JointTestRow>, Error> {
    let all_cells = read_draw_means(plan, store, purpose)?;
    let keyed_cells = all_cells
        .iter()
        .map(|cell| ((&cell.group.subject, &cell.scores.technique, &cell.scores.metric), cell));
    let labels = collect_distinct(published.mean_labels());

    let mut rows = Vec::new();
    for (_, cells) in group_by_key(keyed_cells) {
        for label in &labels {
            if should_test(&cells[0].scores, label) {
                rows.extend(run_joint_test(&cells, published, label));
            }
        }
    }
    Ok(rows)
}

fn read_draw_means(plan: &PartitionPlan, store: &ScoreStore, purpose: Purpose) -> Result<Vec<DrawMeans>, Error> {
    let mut cells = Vec::new();
    for reader in open_scenarios(plan, store, purpose) {
        let reader = reader?;
        for (budget_index, group) in reader.groups() {
            for chunk in reader.read_cell_chunks(budget_index) {
                for mut scores in chunk? {
                    // A draw in which no session has a score counts as a mean of 0.
                    for mean in scores.values.iter_mut().filter(|mean| mean.is_nan()) {
                        *mean = 0.0;
                    }
                    cells.push(DrawMeans {
                        group: group.clone(),
                        scores,
                    });
                }
            }
        }
    }
    Ok(cells)
}

/// Tests `cells`, which share a subject, a technique and a metric, against the published means of `label`.
fn run_joint_test(cells: &[&DrawMeans], published: &Published, label: &str) -> Option<JointTestRow> {
    let mut pairs: Vec<(f64, &[f64])> = Vec::new();
    for DrawMeans { group, scores } in cells {
        let Some((published_mean, _)) = published.find_mean(&group.subject, &group.suites, group.budget, label) else {
            continue;
        };
        // A cell that the paper repeats in several tables counts once.
        let pair = (published_mean, &scores.values[..]);
        if !pairs.contains(&pair) {
            pairs.push(pair);
        }
    }

    let (published_means, draws): (Vec<f64>, Vec<&[f64]>) = pairs.iter().copied().unzip();
    let Hotelling { result, log_likelihood } = Hotelling::from_sample(&published_means, &draws, PUBLISHED_PRECISION)?;
    let errors = pairs
        .iter()
        .map(|(published_mean, means)| (published_mean - means.iter().sum::<f64>() / means.len() as f64).abs());
    Some(JointTestRow {
        subject: cells[0].group.subject.clone(),
        technique: cells[0].scores.technique.clone(),
        metric: cells[0].scores.metric.clone(),
        against: label.to_owned(),
        cells: pairs.len() as u64,
        draws: draws[0].len() as u64,
        t2: round_for_storage(result.statistic),
        p: round_for_storage(result.p),
        log_likelihood: round_for_storage(log_likelihood),
        error: round_for_storage(errors.sum::<f64>() / pairs.len() as f64),
    })
}
