//! Depth-first branch and bound. It branches on the number of selected tests while that is fractional, then on single
//! tests.

use super::problem::Problem;
use super::simplex::Simplex;
use crate::solvers::solution::{Solution, StepBudget};

/// The maximum distance from an integer at which a primal value counts as integral.
const INTEGRALITY_TOLERANCE: f64 = 1e-5;

/// An unexplored node of the search tree.
#[derive(Clone, Copy)]
struct Node {
    /// The length of the prefix of the trail that stays fixed.
    depth: usize,
    decision: Option<(usize, bool)>,
    /// The minimum and maximum number of selected tests.
    count_bounds: (usize, usize),
    bound: f64,
}

struct BranchAndBound<'a> {
    problem: &'a Problem,
    simplex: Simplex<'a>,
    /// The fixed tests, oldest first.
    trail: Vec<usize>,
    open_nodes: Vec<Node>,
}

/// Replaces `incumbent` with a better solution if one is found, and tightens its upper bound.
pub fn improve_incumbent(problem: &Problem, incumbent: &mut Solution, steps: &mut StepBudget) {
    let affordable = problem.costs.iter().scan(problem.capacity, |remaining_budget, &cost| {
        *remaining_budget = remaining_budget.checked_sub(cost)?;
        Some(())
    });
    let root = Node {
        depth: 0,
        decision: None,
        count_bounds: (0, affordable.count()),
        bound: incumbent.upper_bound as f64,
    };
    let mut search = BranchAndBound {
        problem,
        simplex: Simplex::new(problem),
        trail: Vec::new(),
        open_nodes: vec![root],
    };
    while !steps.is_exhausted()
        && let Some(node) = search.open_nodes.pop()
    {
        if node.bound >= compute_cutoff(incumbent) {
            search.process_node(node, incumbent, steps);
        }
    }
    incumbent.upper_bound = search
        .open_nodes
        .iter()
        .map(|node| node.bound as u64)
        .fold(incumbent.value, u64::max);
}

/// Objective values are integers, so a node whose bound is below the cutoff cannot improve on the incumbent.
fn compute_cutoff(incumbent: &Solution) -> f64 {
    (incumbent.value + 1) as f64
}

impl BranchAndBound<'_> {
    fn process_node(&mut self, node: Node, incumbent: &mut Solution, steps: &mut StepBudget) {
        for test in self.trail.drain(node.depth..) {
            self.simplex.fixed[test] = None;
        }
        if let Some((test, is_selected)) = node.decision {
            self.fix_test(test, is_selected);
        }

        let costs = &self.problem.costs;
        let selected = self
            .trail
            .iter()
            .filter(|&&test| self.simplex.fixed[test] == Some(true));
        let Some(remaining_budget) = self
            .problem
            .capacity
            .checked_sub(selected.map(|&test| costs[test]).sum())
        else {
            return;
        };
        for test in costs.partition_point(|&cost| cost <= remaining_budget)..costs.len() {
            self.fix_test(test, false);
        }

        self.simplex.set_count_bounds(node.count_bounds);
        let Some(bound) = self.simplex.solve_relaxation(compute_cutoff(incumbent), steps) else {
            return;
        };
        self.round_relaxation(incumbent, steps);
        if bound < compute_cutoff(incumbent) {
            return;
        }

        // Reduced-cost fixing: fix each test whose other value would push the bound below the cutoff.
        for test in 0..costs.len() {
            let reduced_cost = self.simplex.reduced_costs[test];
            if bound - reduced_cost.abs() < compute_cutoff(incumbent) {
                self.fix_test(test, reduced_cost > 0.0);
            }
        }
        self.branch(
            Node {
                depth: self.trail.len(),
                decision: None,
                bound: bound.min(node.bound),
                ..node
            },
            incumbent,
        );
    }

    fn fix_test(&mut self, test: usize, is_selected: bool) {
        if self.simplex.fixed[test].is_none() {
            self.simplex.fixed[test] = Some(is_selected);
            self.trail.push(test);
        }
    }

    /// The rounding heuristic: selects tests by descending primal value while they fit.
    fn round_relaxation(&self, incumbent: &mut Solution, steps: &mut StepBudget) {
        let primal_values = &self.simplex.primal_values;
        let mut tests: Vec<usize> = (0..primal_values.len())
            .filter(|&test| primal_values[test] > INTEGRALITY_TOLERANCE)
            .collect();
        tests.sort_by(|&a, &b| primal_values[b].total_cmp(&primal_values[a]));
        steps.consume(20 * tests.len());
        self.update_incumbent(tests, incumbent);
    }

    fn update_incumbent(&self, mut tests: Vec<usize>, incumbent: &mut Solution) {
        let mut remaining_budget = self.problem.capacity;
        tests.retain(|&test| {
            let cost = self.problem.costs[test];
            let fits = cost <= remaining_budget;
            if fits {
                remaining_budget -= cost;
            }
            fits
        });
        let value = self.problem.compute_coverage(&tests);
        if value > incumbent.value {
            incumbent.value = value;
            incumbent.selected = tests.iter().map(|&test| self.problem.input_indices[test]).collect();
        }
    }

    fn branch(&mut self, node: Node, incumbent: &mut Solution) {
        let Simplex {
            primal_values, fixed, ..
        } = &self.simplex;
        let selected_count: f64 = primal_values.iter().sum();
        let (min_count, max_count) = node.count_bounds;
        let count_floor = selected_count as usize;
        let free_tests = (0..primal_values.len()).filter(|&test| fixed[test].is_none());
        let compute_fractionality = |&test: &usize| primal_values[test].min(1.0 - primal_values[test]);
        let Some(test) = free_tests.max_by(|a, b| compute_fractionality(a).total_cmp(&compute_fractionality(b))) else {
            return self.update_incumbent(
                (0..fixed.len()).filter(|&test| fixed[test] == Some(true)).collect(),
                incumbent,
            );
        };
        if (selected_count - selected_count.round()).abs() > INTEGRALITY_TOLERANCE
            && (min_count..max_count).contains(&count_floor)
        {
            let mut count_ranges = [(count_floor + 1, max_count), (min_count, count_floor)];
            if selected_count.fract() > 0.5 {
                count_ranges.reverse();
            }
            self.open_nodes
                .extend(count_ranges.map(|count_bounds| Node { count_bounds, ..node }));
        } else {
            self.open_nodes.extend([false, true].map(|is_selected| Node {
                decision: Some((test, is_selected)),
                ..node
            }));
        }
    }
}
