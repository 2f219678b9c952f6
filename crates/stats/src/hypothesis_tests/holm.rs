//! Holm's step-down correction for a family of tests.

/// Returns the adjusted p-values, in the order of `p_values`.
pub fn adjust_holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut adjusted = vec![0.0; p_values.len()];
    let mut running_max = 0.0_f64;
    for (step, test) in order.into_iter().enumerate() {
        running_max = running_max
            .max(p_values[test] * (p_values.len() - step) as f64)
            .min(1.0);
        adjusted[test] = running_max;
    }
    adjusted
}
