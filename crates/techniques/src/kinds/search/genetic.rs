//! A genetic algorithm that searches for the order that covers requirements earliest.
//!
//! A genome holds only as many tests as can fit the budget, so no time is spent on the rest of the order.

mod first_coverers;
mod objective;

use std::rc::Rc;

use priolab_model::{Matrix, Rng};
use rand::RngExt;
use rand::seq::SliceRandom;

use self::first_coverers::FirstCoverers;
use self::objective::{Fitness, Objective, compute_fitness_from_rows};
use crate::{CoverageNeed, Kind, OrderDependency, Recipe, Session, Suite};

pub const KIND: Kind = Kind {
    name: "genetic",
    summary: "a genetic search for the order that covers requirements earliest",
    source: "Li, Harman and Hierons 2007, reconstructed",
    build: |params| {
        let genetic = Genetic {
            population_size: params.count("population", 50, 2..=1000)?,
            generation_count: params.count("generations", 100, 0..=1_000_000)?,
            crossover_rate: params.number("crossover", 0.8, 0.0..=1.0)?,
            mutation_rate: params.number("mutation", 0.1, 0.0..=1.0)?,
        };
        let recipe = Recipe::ordering(OrderDependency::Budget, move |suite, session| {
            genetic.compute_order(suite, session, None)
        })
        .mark_randomized();
        Ok(recipe.mark_slow().covering(CoverageNeed::Required(params.coverage()?)))
    },
};

#[derive(Clone, Copy)]
struct Genetic {
    population_size: usize,
    generation_count: usize,
    crossover_rate: f64,
    mutation_rate: f64,
}

#[derive(Clone)]
struct Individual {
    /// Indices into the session's list of tests.
    genome: Rc<[u32]>,
    fitness: Fitness,
    /// Cached if that is faster than reading the genome's coverage rows again.
    first_coverers: Option<Rc<FirstCoverers>>,
}

impl Genetic {
    /// Runs the search. Unit tests override `caches_first_coverers`, which affects only the speed.
    fn compute_order(self, suite: &Suite, session: &Session, caches_first_coverers: Option<bool>) -> Vec<u32> {
        let mut rng = suite.seed.named("genetic").rng();
        let objective = Objective::new(suite, session);
        let test_count = session.tests.len();
        let genome_length = objective.count_max_affordable_tests();
        let requirement_count = suite.matrix().column_count();
        if genome_length == 0 {
            return Vec::new();
        }

        let mut positions: Vec<u32> = (0..test_count as u32).collect();
        let create_random_genome = |_| Rc::from(&*positions.partial_shuffle(&mut rng, genome_length).0);
        let genomes: Vec<Rc<[u32]>> = (0..self.population_size).map(create_random_genome).collect();
        let coverers = caches_first_coverers
            .unwrap_or_else(|| should_cache_first_coverers(&objective, &genomes[0], requirement_count))
            .then(|| {
                let rows: Vec<u32> = session
                    .tests
                    .iter()
                    .map(|&test| suite.pool_ids[test as usize])
                    .collect();
                suite.matrix().transpose_rows(&rows)
            });
        let mut breeder = Breeder {
            objective,
            coverers,
            child: Vec::new(),
            is_in_prefix: vec![false; test_count + 1],
        };
        let mut population: Vec<Individual> = genomes
            .into_iter()
            .map(|genome| breeder.create_initial_individual(genome, requirement_count))
            .collect();
        population.sort_by_key(|individual| individual.fitness.area);

        for _ in 0..self.generation_count {
            let mut next_population = vec![population[self.population_size - 1].clone()];
            for pair in select_parents(&population, &mut rng).as_chunks::<2>().0 {
                let crossover_point = if rng.random_bool(self.crossover_rate) {
                    rng.random_range(1..=genome_length as u32) as usize
                } else {
                    genome_length
                };
                for (first_parent, second_parent) in [(pair[0], pair[1]), (pair[1], pair[0])] {
                    let swap = rng.random_bool(self.mutation_rate).then(|| {
                        (
                            rng.random_range(0..genome_length as u32) as usize,
                            rng.random_range(0..test_count as u32),
                        )
                    });
                    next_population.push(breeder.create_child(first_parent, second_parent, crossover_point, swap));
                }
            }
            next_population.truncate(self.population_size);
            next_population.sort_by_key(|individual| individual.fitness.area);
            population = next_population;
        }
        population[self.population_size - 1]
            .genome
            .iter()
            .map(|&position| session.tests[position as usize])
            .collect()
    }
}

/// Returns whether the rows that determine a fitness exceed the CPU cache and cost more than a pass over the
/// requirements.
fn should_cache_first_coverers(objective: &Objective, genome: &[u32], requirement_count: usize) -> bool {
    /// The memory latency of fetching a row, in units of the time to read one word.
    const ROW_LATENCY: usize = 32;
    let prefix = &genome[..compute_fitness_from_rows(objective, genome).prefix_length];
    let work: usize = prefix
        .iter()
        .map(|&position| objective.rows[position as usize].words.len() + ROW_LATENCY)
        .sum();
    work > (requirement_count / 2).max(1 << 17)
}

struct Breeder<'a> {
    objective: Objective<'a>,
    /// Requirements by tests. Present only if individuals cache their first coverers.
    coverers: Option<Matrix>,
    child: Vec<u32>,
    is_in_prefix: Vec<bool>,
}

impl Breeder<'_> {
    fn create_initial_individual(&self, genome: Rc<[u32]>, requirement_count: usize) -> Individual {
        let first_coverers = self
            .coverers
            .as_ref()
            .map(|_| FirstCoverers::from_genome(&genome, &self.objective.rows, requirement_count));
        self.evaluate_genome(genome, first_coverers)
    }

    /// Crossover takes the first `crossover_point` tests of `first_parent`, then the other tests in the order of
    /// `second_parent`. The mutation `swap` is a genome position and its new test, which may be outside the genome.
    fn create_child(
        &mut self,
        first_parent: &Individual,
        second_parent: &Individual,
        crossover_point: usize,
        swap: Option<(usize, u32)>,
    ) -> Individual {
        let Self {
            objective,
            coverers,
            child,
            is_in_prefix,
        } = self;
        let prefix = &first_parent.genome[..crossover_point];
        let copied_parent = if crossover_point == first_parent.genome.len() {
            Some(first_parent)
        } else {
            second_parent.genome.starts_with(prefix).then_some(second_parent)
        };
        child.clear();
        let mut first_coverers = match copied_parent {
            Some(parent) if swap.is_none() => return parent.clone(),
            Some(parent) => {
                child.extend(&*parent.genome);
                parent.first_coverers.as_deref().cloned()
            }
            None => {
                for &position in prefix.iter() {
                    is_in_prefix[position as usize] = true;
                }
                cross_genomes(prefix, &second_parent.genome, is_in_prefix, child);
                let first_coverers = first_parent
                    .first_coverers
                    .as_ref()
                    .zip(second_parent.first_coverers.as_ref())
                    .map(|(first_cache, second_cache)| first_cache.cross_over(is_in_prefix, second_cache));
                for &position in prefix.iter() {
                    is_in_prefix[position as usize] = false;
                }
                first_coverers
            }
        };
        if let Some((index, replacement_test)) = swap {
            let replaced_test = child[index];
            match child.iter().position(|&position| position == replacement_test) {
                Some(replacement_index) => child.swap(index, replacement_index),
                None => child[index] = replacement_test,
            }
            if let Some((first_coverers, coverers)) = first_coverers.as_mut().zip(coverers.as_ref()) {
                first_coverers.apply_mutation([replaced_test, replacement_test], child, &objective.rows, coverers);
            }
        }

        let genome = Rc::from(&child[..]);
        match [first_parent, second_parent]
            .into_iter()
            .find(|parent| child.starts_with(&parent.genome[..parent.fitness.prefix_length]))
        {
            Some(equivalent_parent) => Individual {
                genome,
                fitness: equivalent_parent.fitness,
                first_coverers: first_coverers.map(Rc::new),
            },
            None => self.evaluate_genome(genome, first_coverers),
        }
    }

    fn evaluate_genome(&self, genome: Rc<[u32]>, first_coverers: Option<FirstCoverers>) -> Individual {
        let fitness = match &first_coverers {
            Some(first_coverers) => self
                .objective
                .compute_fitness(&genome, |position| first_coverers.gains[position]),
            None => compute_fitness_from_rows(&self.objective, &genome),
        };
        Individual {
            genome,
            fitness,
            first_coverers: first_coverers.map(Rc::new),
        }
    }
}

/// Selects as many parents as there are individuals, by stochastic universal sampling on linear ranks. `population` is
/// sorted worst first.
fn select_parents<'a>(population: &'a [Individual], rng: &mut Rng) -> Vec<&'a Individual> {
    // Rank r has a sector of size 2r on a roulette wheel whose pointers are n − 1 apart.
    let spacing = population.len() as u32 - 1;
    let mut pointer = rng.random_range(0..spacing);
    let mut cumulative_weight = 0;
    let mut parents = Vec::new();
    for (rank, individual) in (0..).zip(population) {
        cumulative_weight += 2 * rank;
        while pointer < cumulative_weight {
            parents.push(individual);
            pointer += spacing;
        }
    }
    parents.shuffle(rng);
    parents
}

/// Writes to `child` the tests of `prefix`, which are marked in `is_in_prefix`, then the other tests of
/// `second_parent`, up to the genome length.
fn cross_genomes(prefix: &[u32], second_parent: &[u32], is_in_prefix: &[bool], child: &mut Vec<u32>) {
    child.extend(prefix);
    child.resize(second_parent.len(), 0);
    let mut filled_count = prefix.len();
    for &position in second_parent {
        let Some(slot) = child.get_mut(filled_count) else { break };
        *slot = position;
        filled_count += usize::from(!is_in_prefix[position as usize]);
    }
}

#[cfg(test)]
mod tests {
    use priolab_model::{BudgetLimit, Seed};
    use proptest::prelude::{any, proptest};

    use super::*;
    use crate::kinds::build_proptest_config;
    use crate::testing::SuiteFixture;

    #[test]
    fn finds_the_order_that_greedy_misses() {
        // Greedy starts with test 0 and covers 6, 8, 10; tests 1 and 2 cover 5, 10, 10.
        let example =
            SuiteFixture::with_coverage(&[&[2, 3, 4, 5, 6, 7], &[0, 1, 2, 3, 4], &[5, 6, 7, 8, 9], &[2], &[3], &[]]);
        let mut order = example.compute_order("genetic", "");
        order[..2].sort_unstable();
        assert_eq!(order[..2], [1, 2]);
    }

    #[test]
    fn time_budget_prefers_fast_tests_to_one_that_does_not_fit() {
        let example = SuiteFixture::with_coverage(&[&[0, 1, 2, 3], &[0], &[1, 2]])
            .with_times(&[9, 2, 2])
            .with_budget_limit(BudgetLimit::Time(5));
        assert_eq!(example.compute_order("genetic", ""), [2, 1, 0]);
    }

    #[test]
    fn generations_improve_on_the_random_start() {
        let rows: Vec<Vec<usize>> = (0..60)
            .map(|test| (test * test..(test + 1) * (test + 1)).collect())
            .collect();
        let example = SuiteFixture::with_coverage(&rows.iter().map(Vec::as_slice).collect::<Vec<_>>())
            .with_budget_limit(BudgetLimit::Tests(8));
        let sum_prefix = |params| example.compute_order("genetic", params)[..8].iter().sum::<u32>();
        assert!(sum_prefix("") > sum_prefix("generations = 0") + 40);
    }

    proptest! {
        #![proptest_config(build_proptest_config(60))]

        #[test]
        fn caching_first_coverers_preserves_the_order(seed in any::<u64>(), case in 0..9_usize) {
            check_cached_order(seed, case);
        }
    }

    /// `case` selects one of three densities and one of three budgets.
    fn check_cached_order(seed: u64, case: usize) {
        let mut rng = Seed::new(seed).rng();
        let test_count = rng.random_range(2..40);
        let density = [0.005, 0.05, 0.4][case % 3];
        let mut generate_row = |_| (0..600).filter(|_| rng.random_bool(density)).collect();
        let rows: Vec<Vec<usize>> = (0..test_count).map(&mut generate_row).collect();
        let times: Vec<u64> = (0..test_count).map(|_| rng.random_range(1..9)).collect();
        let budget_size = rng.random_range(1..=test_count);
        let budget_limits = [
            BudgetLimit::Tests(test_count),
            BudgetLimit::Tests(budget_size),
            BudgetLimit::Time(3 * budget_size as u64),
        ];
        let example = SuiteFixture::with_coverage(&rows.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let example = example
            .with_times(&times)
            .with_budget_limit(budget_limits[case / 3 % 3]);
        let [uncached_orders, cached_orders] = [false, true].map(|uses_cache| {
            let genetic = Genetic {
                population_size: 9,
                generation_count: 25,
                crossover_rate: 0.8,
                mutation_rate: 0.5,
            };
            let order_tests =
                move |suite: &Suite, session: &Session| genetic.compute_order(suite, session, Some(uses_cache));
            example
                .replay(&Recipe::ordering(OrderDependency::Constant, order_tests), 1, |_, _| {
                    false
                })
                .0
        });
        assert_eq!(uncached_orders, cached_orders, "case {case}");
    }

    #[test]
    fn crossover_keeps_prefix_of_one_parent_and_order_of_the_other() {
        let mut child = Vec::new();
        cross_genomes(
            &[0, 1],
            &[5, 1, 4, 0],
            &[true, true, false, false, false, false],
            &mut child,
        );
        assert_eq!(child, [0, 1, 5, 4]);
    }
}
