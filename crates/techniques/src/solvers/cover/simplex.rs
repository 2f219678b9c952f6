//! Solves the linear relaxation of budgeted maximum coverage by the dual simplex method with bound flipping.
//!
//! Every constraint has the form `weighted sum of tests >= right-hand side`. A requirement's constraint may be violated
//! at the cost of its weight, which therefore limits its dual value; the budget and the two count constraints are hard.
//! Any dual values within their limits give an upper bound. The reported bound is recomputed from them, so rounding
//! errors in the pivots cannot invalidate an optimality proof.

use priolab_model::Seed;
use rand::RngExt;

use super::basis::{Basis, compute_dot_product};
use super::problem::Problem;
use crate::solvers::solution::StepBudget;

/// The magnitude below which a violation or a pivot counts as zero.
const TOLERANCE: f64 = 1e-7;

pub struct Simplex<'a> {
    problem: &'a Problem,
    /// Per constraint: the requirements, then the budget, the maximum count and the minimum count.
    right_hand_sides: Vec<f64>,
    dual_limits: Vec<f64>,
    dual_values: Vec<f64>,
    /// Each constraint's left-hand side, over the nonbasic tests and over all tests.
    nonbasic_activities: Vec<f64>,
    activities: Vec<f64>,
    /// Per test: its coefficient in the budget constraint, and the weight of the requirements that only it covers.
    budget_coefficients: Vec<f64>,
    unique_counts: Vec<f64>,
    /// Per test: the objective change per unit of its primal value, under the current dual values.
    pub reduced_costs: Vec<f64>,
    /// Per test: the fraction of it that the relaxation selects.
    pub primal_values: Vec<f64>,
    pub fixed: Vec<Option<bool>>,
    is_basic: Vec<bool>,
    basis: Basis,
    total_weight: f64,
}

/// A variable that violates its bounds: a test by its position in the basis, or the surplus of a constraint outside it.
enum LeavingVariable {
    Test(usize),
    Constraint(usize),
}

/// Result of the dual ratio test: a test whose reduced cost reaches zero, or a constraint by its position in the basis.
enum EnteringVariable {
    Test(usize),
    Constraint(usize),
}

impl<'a> Simplex<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let test_count = problem.costs.len();
        let requirement_count = problem.weights.len();
        // Degeneracy makes the method stall. Slightly increasing each weight breaks ties and keeps bounds valid.
        let mut rng = Seed::new(0).rng();
        let max_perturbation = 0.02 / (test_count + requirement_count).max(100) as f64;
        let mut perturb_weight = |&weight: &u64| weight as f64 + max_perturbation * rng.random_range(0.1..1.0);
        let unique_counts: Vec<f64> = problem.unique_counts.iter().map(&mut perturb_weight).collect();
        let weights: Vec<f64> = problem.weights.iter().map(&mut perturb_weight).collect();
        let cost_unit = problem.costs[test_count / 2] as f64;
        let mut right_hand_sides = vec![1.0; requirement_count];
        right_hand_sides.extend([-(problem.capacity as f64) / cost_unit, -(test_count as f64), 0.0]);
        Self {
            problem,
            right_hand_sides,
            total_weight: weights.iter().sum(),
            dual_limits: weights.into_iter().chain([f64::INFINITY; 3]).collect(),
            dual_values: vec![0.0; requirement_count + 3],
            nonbasic_activities: vec![0.0; requirement_count + 3],
            activities: vec![0.0; requirement_count + 3],
            budget_coefficients: problem.costs.iter().map(|&cost| -(cost as f64) / cost_unit).collect(),
            reduced_costs: unique_counts.clone(),
            unique_counts,
            primal_values: vec![0.0; test_count],
            fixed: vec![None; test_count],
            is_basic: vec![false; test_count],
            basis: Basis::default(),
        }
    }

    pub fn set_count_bounds(&mut self, (min_count, max_count): (usize, usize)) {
        self.right_hand_sides[self.problem.weights.len() + 1..]
            .copy_from_slice(&[-(max_count as f64), min_count as f64]);
    }

    /// Returns an upper bound on all selections that satisfy the fixed tests and the count bounds, and updates
    /// `reduced_costs` to match. Returns `None` as soon as the bound is below `cutoff`.
    pub fn solve_relaxation(&mut self, cutoff: f64, steps: &mut StepBudget) -> Option<f64> {
        for test in 0..self.unique_counts.len() {
            let reduced_cost = self.reduced_costs[test];
            let is_selected = self.fixed[test].or((reduced_cost.abs() > TOLERANCE).then_some(reduced_cost > 0.0));
            if let Some(is_selected) = is_selected
                && !self.is_basic[test]
            {
                self.set_nonbasic_value(test, is_selected, steps);
            }
        }

        let mut remaining_pivots = 10 * (self.unique_counts.len() + self.dual_limits.len());
        loop {
            let value = self.solve_primal(steps);
            if value < cutoff - TOLERANCE || remaining_pivots == 0 || steps.is_exhausted() {
                break;
            }
            let Some((leaving_variable, excess)) = self.select_leaving_variable() else {
                break;
            };
            if let Err(certificate) = self.pivot(leaving_variable, excess, value - cutoff, steps) {
                if self.compute_dual_bound(&certificate, steps).0 < cutoff {
                    return None;
                }
                break;
            }
            remaining_pivots -= 1;
        }
        Some(self.recompute_bound(steps)).filter(|&bound| bound >= cutoff)
    }

    /// Recomputes the bound from the dual values. The basis is reset first if its rounding errors have grown too large.
    fn recompute_bound(&mut self, steps: &mut StepBudget) -> f64 {
        let (bound, reduced_costs) = self.compute_dual_bound(&self.dual_values, steps);
        self.reduced_costs = reduced_costs;
        if !self
            .basis
            .tests
            .iter()
            .all(|&test| self.reduced_costs[test].abs() < 1e-4)
        {
            let basis = std::mem::take(&mut self.basis);
            for test in basis.tests {
                self.remove_from_basis(test, false, steps);
            }
            for constraint in basis.constraints {
                self.dual_values[constraint] = 0.0;
            }
            return self.recompute_bound(steps);
        }
        bound
    }

    /// Returns the Lagrangian bound for `dual_values`, with a margin for rounding errors, and the reduced costs.
    fn compute_dual_bound(&self, dual_values: &[f64], steps: &mut StepBudget) -> (f64, Vec<f64>) {
        let mut reduced_costs = self.unique_counts.clone();
        let mut bound = self.total_weight;
        let mut magnitude = self.total_weight;
        for (constraint, &dual_value) in dual_values
            .iter()
            .enumerate()
            .filter(|&(_, &dual_value)| dual_value > 0.0)
        {
            let dual_value = dual_value.min(self.dual_limits[constraint]);
            self.add_constraint(constraint, dual_value, &mut reduced_costs, steps);
            bound -= dual_value * self.right_hand_sides[constraint];
            magnitude += dual_value * self.right_hand_sides[constraint].abs().max(1.0);
        }

        for (&reduced_cost, fixed) in reduced_costs
            .iter()
            .zip(&self.fixed)
            .filter(|&(&reduced_cost, fixed)| fixed.unwrap_or(reduced_cost > 0.0))
        {
            bound += reduced_cost;
            magnitude += if fixed.is_some() {
                reduced_cost.abs()
            } else {
                reduced_cost
            };
        }

        let bound = if magnitude.is_finite() {
            bound + 1e-11 * magnitude
        } else {
            f64::INFINITY
        };
        (bound, reduced_costs)
    }

    /// Computes the primal values of the basic tests and all activities, and returns the dual objective value.
    fn solve_primal(&mut self, steps: &mut StepBudget) -> f64 {
        let primal_values = self
            .basis
            .solve(|constraint| self.right_hand_sides[constraint] - self.nonbasic_activities[constraint]);
        self.activities.copy_from_slice(&self.nonbasic_activities);
        for (&test, primal_value) in self.basis.tests.iter().zip(primal_values) {
            self.primal_values[test] = primal_value;
            add_test(
                self.problem,
                test,
                self.budget_coefficients[test],
                primal_value,
                &mut self.activities,
                steps,
            );
        }
        steps.consume(self.basis.tests.len().pow(2) + 4 * (self.unique_counts.len() + self.dual_limits.len()));
        self.total_weight + compute_dot_product(&self.reduced_costs, &self.primal_values)
            - compute_dot_product(&self.dual_values, &self.right_hand_sides)
    }

    /// Selects by dual steepest edge. Also returns the excess over the upper bound (negative if below the lower bound).
    fn select_leaving_variable(&self) -> Option<(LeavingVariable, f64)> {
        let mut leaving_variable = None;
        let mut max_score = 0.0;
        for (position, &test) in self.basis.tests.iter().enumerate() {
            let primal_value = self.primal_values[test];
            let excess = primal_value - self.fixed[test].map_or(primal_value.clamp(0.0, 1.0), f64::from);
            if excess.abs() > TOLERANCE {
                let row = &self.basis.inverse[position];
                let score = excess * excess / (compute_dot_product(row, row) + 1.0);
                if score > max_score {
                    leaving_variable = Some((LeavingVariable::Test(position), excess));
                    max_score = score;
                }
            }
        }

        for (constraint, ((sum, right_hand_side), &dual_value)) in self
            .activities
            .iter()
            .zip(&self.right_hand_sides)
            .zip(&self.dual_values)
            .enumerate()
        {
            let excess = sum - right_hand_side;
            if (if dual_value == 0.0 { -excess } else { excess }) > TOLERANCE {
                let score = excess * excess / 2.0;
                if score > max_score && !self.basis.constraints.contains(&constraint) {
                    leaving_variable = Some((LeavingVariable::Constraint(constraint), excess));
                    max_score = score;
                }
            }
        }
        leaving_variable
    }

    /// Performs one dual pivot. If the dual is unbounded, the node is infeasible, and the error holds dual values that
    /// lower the bound by more than `required_decrease`.
    fn pivot(
        &mut self,
        leaving_variable: LeavingVariable,
        excess: f64,
        required_decrease: f64,
        steps: &mut StepBudget,
    ) -> Result<(), Vec<f64>> {
        let problem = self.problem;
        let position = match leaving_variable {
            LeavingVariable::Test(position) => position,
            LeavingVariable::Constraint(constraint) => {
                self.basis.add_constraint(constraint, |test| {
                    get_coefficient(problem, constraint, test, self.budget_coefficients[test])
                });
                self.basis.tests.len() - 1
            }
        };
        let dual_direction: Vec<f64> = self.basis.inverse[position]
            .iter()
            .map(|rate| rate * excess.signum())
            .collect();
        let mut reduced_cost_rates = vec![0.0; self.unique_counts.len()];
        let mut step_length = f64::INFINITY;
        let mut entering = None;
        for (index, (&constraint, &rate)) in self.basis.constraints.iter().zip(&dual_direction).enumerate() {
            if rate.abs() > 1e-13 {
                self.add_constraint(constraint, rate, &mut reduced_cost_rates, steps);
            }
            let dual_slack = if rate > 0.0 {
                self.dual_limits[constraint] - self.dual_values[constraint]
            } else {
                self.dual_values[constraint]
            };
            if rate.abs() > TOLERANCE && dual_slack / rate.abs() < step_length {
                step_length = dual_slack / rate.abs();
                entering = Some(EnteringVariable::Constraint(index));
            }
        }

        // Bound flipping: at each breakpoint a test switches between 0 and 1, which reduces the slope.
        let breakpoints = self.find_breakpoints(&reduced_cost_rates, step_length);
        steps.consume(10 * breakpoints.len());
        let mut slope = excess.abs();
        let mut flip_count = 0;
        for &(breakpoint, test) in &breakpoints {
            slope -= reduced_cost_rates[test].abs();
            if slope < TOLERANCE {
                step_length = breakpoint;
                entering = Some(EnteringVariable::Test(test));
                break;
            }
            flip_count += 1;
        }

        let step_duals = |dual_values: &mut [f64], step_length: f64| {
            for (&constraint, rate) in self.basis.constraints.iter().zip(&dual_direction) {
                dual_values[constraint] =
                    (dual_values[constraint] + step_length * rate).clamp(0.0, self.dual_limits[constraint]);
            }
        };
        let leaving = self.basis.tests[position];
        let Some(entering) = entering else {
            let mut certificate = self.dual_values.clone();
            step_duals(
                &mut certificate,
                breakpoints.last().map_or(0.0, |last| last.0) + 2.0 * (required_decrease + 1.0) / slope,
            );
            if leaving == Basis::SURPLUS {
                self.basis.remove(position, position);
            }
            return Err(certificate);
        };
        step_duals(&mut self.dual_values, step_length);
        for (reduced_cost, rate) in self.reduced_costs.iter_mut().zip(&reduced_cost_rates) {
            *reduced_cost += step_length * rate;
        }

        for &(_, test) in breakpoints[..flip_count].iter() {
            self.set_nonbasic_value(test, self.primal_values[test] == 0.0, steps);
        }
        if leaving != Basis::SURPLUS {
            self.remove_from_basis(leaving, self.fixed[leaving].unwrap_or(excess > 0.0), steps);
        }

        match entering {
            EnteringVariable::Test(test) => {
                self.set_nonbasic_value(test, false, steps);
                self.is_basic[test] = true;
                self.basis.replace_test(position, test, |constraint| {
                    get_coefficient(problem, constraint, test, self.budget_coefficients[test])
                });
            }
            EnteringVariable::Constraint(index) => {
                let constraint = self.basis.constraints[index];
                self.dual_values[constraint] = if dual_direction[index] > 0.0 {
                    self.dual_limits[constraint]
                } else {
                    0.0
                };
                self.basis.remove(position, index);
            }
        }
        Ok(())
    }

    /// Returns the step length at which each free nonbasic test's reduced cost changes sign, with the test, in
    /// ascending order and below `max_step_length`.
    fn find_breakpoints(&self, reduced_cost_rates: &[f64], max_step_length: f64) -> Vec<(f64, usize)> {
        let mut breakpoints: Vec<(f64, usize)> = Vec::new();
        for (test, (&rate, &primal_value)) in reduced_cost_rates.iter().zip(&self.primal_values).enumerate() {
            let sign = 1.0 - 2.0 * primal_value;
            let signed_rate = rate * sign;
            let distance = -self.reduced_costs[test] * sign;
            let changes_sign = (signed_rate > TOLERANCE) & (distance < max_step_length * signed_rate);
            if changes_sign && self.fixed[test].is_none() && !self.is_basic[test] {
                breakpoints.push(((distance / signed_rate).max(0.0), test));
            }
        }
        breakpoints.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        breakpoints
    }

    fn remove_from_basis(&mut self, test: usize, is_selected: bool, steps: &mut StepBudget) {
        self.is_basic[test] = false;
        self.primal_values[test] = 0.0;
        self.set_nonbasic_value(test, is_selected, steps);
    }

    /// Sets a nonbasic test's primal value to 0 or 1.
    fn set_nonbasic_value(&mut self, test: usize, is_selected: bool, steps: &mut StepBudget) {
        let change = f64::from(is_selected) - std::mem::replace(&mut self.primal_values[test], is_selected.into());
        add_test(
            self.problem,
            test,
            self.budget_coefficients[test],
            change,
            &mut self.nonbasic_activities,
            steps,
        );
    }

    /// Adds `factor` times the coefficients of `constraint` to `per_test`.
    fn add_constraint(&self, constraint: usize, factor: f64, per_test: &mut [f64], steps: &mut StepBudget) {
        if constraint < self.problem.weights.len() {
            steps.consume(self.problem.by_requirement.count_entries(constraint) as usize);
            self.problem
                .by_requirement
                .row(constraint)
                .columns()
                .for_each(|test| per_test[test] += factor);
        } else {
            let side = constraint - self.problem.weights.len();
            for (sum, &budget_coefficient) in per_test.iter_mut().zip(&self.budget_coefficients) {
                *sum += factor * get_side_coefficients(budget_coefficient)[side];
            }
        }
    }
}

/// Returns a test's coefficients in the budget, maximum count and minimum count constraints.
fn get_side_coefficients(budget_coefficient: f64) -> [f64; 3] {
    [budget_coefficient, -1.0, 1.0]
}

fn get_coefficient(problem: &Problem, constraint: usize, test: usize, budget_coefficient: f64) -> f64 {
    match constraint.checked_sub(problem.weights.len()) {
        Some(side) => get_side_coefficients(budget_coefficient)[side],
        None => problem.by_requirement.row(constraint).contains(test).into(),
    }
}

/// Adds `primal_value` times the coefficients of `test` to `activities`.
fn add_test(
    problem: &Problem,
    test: usize,
    budget_coefficient: f64,
    primal_value: f64,
    activities: &mut [f64],
    steps: &mut StepBudget,
) {
    if primal_value.abs() > 1e-13 {
        steps.consume(problem.by_test.count_entries(test) as usize);
        let (requirements, rest) = activities.split_at_mut(problem.weights.len());
        problem
            .by_test
            .row(test)
            .columns()
            .for_each(|requirement| requirements[requirement] += primal_value);
        for (sum, coefficient) in rest.iter_mut().zip(get_side_coefficients(budget_coefficient)) {
            *sum += primal_value * coefficient;
        }
    }
}
