//! Prediction intervals for a cell's mean when all suites share one draw of versions, as in a paper whose draw is unknown.

use priolab_results::{
    Band, Cell, Error, Group, PartitionPlan, Purpose, ScoreStore, Scores, open_scenarios, round_for_storage,
};
use priolab_stats::Moments;

/// The half-width of a 95% interval, in standard deviations. The mean of a draw is approximately normal.
const Z_95: f64 = 1.96;

pub fn compute_bands(plan: &PartitionPlan, store: &ScoreStore, summary: &[Cell]) -> Result<Vec<Band>, Error> {
    let mut bands = Vec::new();
    for reader in open_scenarios(plan, store, Purpose::Bands) {
        let reader = reader?;
        for (budget_index, group) in reader.groups() {
            for chunk in reader.read_cell_chunks(budget_index) {
                bands.extend(
                    chunk?
                        .into_iter()
                        .filter_map(|draw_means| compute_band(&group, draw_means, summary)),
                );
            }
        }
    }
    Ok(bands)
}

/// The band is centered on the summary's mean, which uses all suites and draws, and is clamped to the range of scores.
fn compute_band(group: &Group, mut draw_means: Scores, summary: &[Cell]) -> Option<Band> {
    let cell = summary.iter().find(|cell| {
        cell.subject == group.subject
            && cell.suites == group.suites
            && cell.budget == group.budget
            && cell.technique == draw_means.technique
            && cell.metric == draw_means.metric
    })?;
    draw_means.values.retain(|mean| !mean.is_nan());
    let sd = Moments::from_values(&draw_means.values)?.standard_deviation();
    Some(Band {
        subject: group.subject.clone(),
        suites: group.suites.clone(),
        budget: group.budget,
        technique: draw_means.technique,
        metric: draw_means.metric,
        draws: draw_means.values.len() as u64,
        mean: cell.mean,
        sd: round_for_storage(sd),
        low: round_for_storage((cell.mean - Z_95 * sd).clamp(cell.min, cell.max)),
        high: round_for_storage((cell.mean + Z_95 * sd).clamp(cell.min, cell.max)),
    })
}
