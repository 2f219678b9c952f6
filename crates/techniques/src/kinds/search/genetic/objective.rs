//! The fitness of a genome: twice the area under the curve of coverage against the consumed budget.

use multiversion::multiversion;
use priolab_model::{BitSet, Row};

use crate::{Session, Suite};

pub struct Objective<'a> {
    /// The coverage rows of the session's tests, in session order.
    pub rows: Vec<Row<'a>>,
    costs: Vec<u64>,
    capacity: u64,
    coverable: BitSet,
    coverable_count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fitness {
    pub area: u128,
    /// The length of the genome prefix that determines `area`.
    pub prefix_length: usize,
}

impl<'a> Objective<'a> {
    pub fn new(suite: &Suite<'a>, session: &Session) -> Self {
        let (rows, costs): (Vec<Row>, _) = session
            .tests
            .iter()
            .map(|&test| (suite.row(test), session.cost(test)))
            .unzip();
        let mut coverable = BitSet::new(suite.matrix().column_count());
        for row in rows.iter() {
            row.add_to(&mut coverable);
        }
        Self {
            rows,
            costs,
            capacity: session.capacity(),
            coverable_count: coverable.count() as u32,
            coverable,
        }
    }

    pub fn count_max_affordable_tests(&self) -> usize {
        let mut costs = self.costs.clone();
        let mut remaining_budget = self.capacity;
        costs.sort_unstable();
        costs
            .iter()
            .map_while(|&cost| {
                remaining_budget
                    .checked_sub(cost)
                    .map(|remaining| remaining_budget = remaining)
            })
            .count()
    }

    /// `compute_gain` is called for each test in order, and returns the number of requirements that it covers first.
    #[inline(always)]
    pub fn compute_fitness(&self, genome: &[u32], mut compute_gain: impl FnMut(usize) -> u32) -> Fitness {
        let mut uncovered_count = self.coverable_count;
        let mut remaining_budget = self.capacity;
        let mut area = 0;
        let mut prefix_length = 0;
        while uncovered_count > 0
            && let Some(&position) = genome.get(prefix_length)
        {
            prefix_length += 1;
            let cost = self.costs[position as usize];
            let Some(remaining) = remaining_budget.checked_sub(cost) else {
                break;
            };
            remaining_budget = remaining;
            let gain = compute_gain(position as usize);
            uncovered_count -= gain;
            area += u128::from(gain) * (2 * u128::from(remaining_budget) + u128::from(cost));
        }
        Fitness { area, prefix_length }
    }
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
pub fn compute_fitness_from_rows(objective: &Objective, genome: &[u32]) -> Fitness {
    let mut uncovered = objective.coverable.clone();
    objective.compute_fitness(genome, |position| objective.rows[position].take_from(&mut uncovered))
}
