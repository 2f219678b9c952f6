//! Combines techniques: each component breaks the ties of the previous component, or the ranks are averaged.
//!
//! All components observe the verdicts of the combined order, so none sees a test that did not run.

use std::sync::Arc;

use priolab_model::BitSet;
use toml::Table;

use crate::technique::check_priority_count;
use crate::{
    CoverageNeed, Failure, FaultAccess, OrderDependency, ParamError, Params, Ranking, Recipe, Registry, RegistryEntry,
    Session, Suite, Technique, TrainingHistory, Verdicts,
};

pub const NAME: &str = "combine";

#[derive(Clone, Copy, PartialEq)]
enum Method {
    TieBreak,
    MeanRank,
}

/// Creates the kind, whose components are the kinds of `registry`.
pub fn create_entry(registry: Registry) -> RegistryEntry {
    let mut entry = RegistryEntry::new(NAME, "", move |params| build_recipe(params, &registry));
    entry.summary = "several techniques, of which each breaks the ties of the one before, or by mean rank".to_owned();
    entry.plug_in = None;
    entry.source = "common practice".to_owned();
    entry
}

fn build_recipe(params: &mut Params, registry: &Registry) -> Result<Recipe, ParamError> {
    let methods = [("tie-break", Method::TieBreak), ("rank", Method::MeanRank)];
    let method = params.choice("by", "tie-break", &methods)?;
    let tables = params.read_technique_tables("of", &["failure-rate", "recently-failed"])?;
    if tables.len() < 2 {
        return Err(create_component_error(format!(
            "`of` must list at least 2 techniques, found {}",
            tables.len()
        )));
    }

    let mut components = Vec::new();
    let last_index = tables.len() - 1;
    for (index, table) in tables.into_iter().enumerate() {
        let (name, component) = configure_component(table, registry)?;
        if component.reorders {
            return Err(create_component_error(format!(
                "`{name}` reorders within a session, so it cannot be combined"
            )));
        }
        if method == Method::TieBreak && component.returns_order && index < last_index {
            return Err(create_component_error(format!(
                "`{name}` returns an order, which has no ties to break; list it last, or set `by = \"rank\"`"
            )));
        }
        components.push(component);
    }

    let components: Arc<[Recipe]> = components.into();
    let shared_components = Arc::clone(&components);
    let mut recipe = Recipe::new(move |suite| Box::new(Combination::start(&shared_components, method, suite)));
    for component in components.iter() {
        inherit_requirements(&mut recipe, component)?;
    }
    Ok(recipe)
}

fn create_component_error(message: String) -> ParamError {
    ParamError::invalid("of", message)
}

/// Returns the name of the component's kind, and its recipe.
fn configure_component(mut table: Table, registry: &Registry) -> Result<(String, Recipe), ParamError> {
    let Some(toml::Value::String(name)) = table.remove("kind") else {
        return Err(create_component_error(
            "each table of `of` must have a `kind` in quotes".to_owned(),
        ));
    };
    let kind = registry
        .find_kind(&name)
        .map_err(|error| create_component_error(error.to_string()))?;
    let (recipe, _) = kind
        .configure(table)
        .map_err(|error| create_component_error(format!("in `{name}`: {error}")))?;
    Ok((name, recipe))
}

/// Makes `recipe` request all the data that `component` requests, and inherit its labels.
fn inherit_requirements(recipe: &mut Recipe, component: &Recipe) -> Result<(), ParamError> {
    recipe.coverage = merge_coverage(&recipe.coverage, &component.coverage)?;
    recipe.needs_times |= component.needs_times;
    recipe.needs_texts |= component.needs_texts;
    recipe.plug_ins.extend_from_slice(&component.plug_ins);
    recipe.tuned_on.extend_from_slice(&component.tuned_on);
    recipe.is_randomized |= component.is_randomized;
    recipe.fitted |= component.fitted;
    recipe.is_slow |= component.is_slow;
    recipe.sources.extend_from_slice(&component.sources);
    if component.fault_access != FaultAccess::None {
        return Err(create_component_error(
            "a technique that is shown the faults cannot be combined".to_owned(),
        ));
    }
    Ok(())
}

/// A technique receives one coverage matrix, so the components must agree on its criteria.
fn merge_coverage(first: &CoverageNeed, second: &CoverageNeed) -> Result<CoverageNeed, ParamError> {
    use CoverageNeed::{Optional, Required};
    match (first, second) {
        (need, CoverageNeed::None) | (CoverageNeed::None, need) => Ok(need.clone()),
        (Optional(left) | Required(left), Optional(right) | Required(right)) if left != right => {
            Err(create_component_error(format!(
                "the techniques of `of` must use the same `coverage`, found {left:?} and {right:?}"
            )))
        }
        (Required(_), _) => Ok(first.clone()),
        (Optional(_), _) => Ok(second.clone()),
    }
}

struct Component<'a> {
    technique: Box<dyn Technique + 'a>,
    /// Whether one ranking is valid for every session of a suite.
    is_constant: bool,
    /// The rank of each test of the suite, from 0 for the first. Tied tests share the mean of their ranks.
    ranks: Vec<f64>,
}

impl Component<'_> {
    fn update_ranks(&mut self, session: &Session) -> Result<(), Failure> {
        if self.is_constant && session.index > 0 && session.build.is_none() {
            return Ok(());
        }
        let whole_session = Session {
            needs_whole_order: true,
            ..*session
        };
        match self.technique.rank(&whole_session)? {
            Ranking::Priorities(priorities) => rank_priorities(priorities, session.tests, &mut self.ranks),
            Ranking::Order(order) => rank_order(order, session.tests, &mut self.ranks),
        }
    }
}

fn rank_priorities(priorities: &[f64], tests: &[u32], ranks: &mut [f64]) -> Result<(), Failure> {
    check_priority_count(priorities, ranks.len())?;
    let get_priority = |test: &u32| priorities[*test as usize];
    if tests.iter().any(|test| get_priority(test).is_nan()) {
        return Err(Failure("a priority is not a number".to_owned()));
    }
    let mut sorted_tests = tests.to_vec();
    sorted_tests.sort_unstable_by(|left, right| get_priority(right).total_cmp(&get_priority(left)));

    let mut first_rank = 0;
    for tied_tests in sorted_tests.chunk_by(|left, right| get_priority(left) == get_priority(right)) {
        for &test in tied_tests {
            ranks[test as usize] = compute_mean_rank(first_rank, tied_tests.len());
        }
        first_rank += tied_tests.len();
    }
    Ok(())
}

/// The tests that `order` omits are tied at the end.
fn rank_order(order: &[u32], tests: &[u32], ranks: &mut [f64]) -> Result<(), Failure> {
    let mut omitted_tests = BitSet::from_tests(ranks.len(), tests);
    for (position, &test) in order.iter().enumerate() {
        if test as usize >= ranks.len() || !omitted_tests.take(test as usize) {
            return Err(Failure(format!(
                "the order names test {test} twice, or the session has no such test"
            )));
        }
        ranks[test as usize] = position as f64;
    }
    for test in omitted_tests.iter() {
        ranks[test] = compute_mean_rank(order.len(), tests.len() - order.len());
    }
    Ok(())
}

fn compute_mean_rank(first_rank: usize, tied_count: usize) -> f64 {
    first_rank as f64 + (tied_count - 1) as f64 / 2.0
}

struct Combination<'a> {
    components: Vec<Component<'a>>,
    method: Method,
    priorities: Vec<f64>,
}

impl<'a> Combination<'a> {
    fn start(recipes: &[Recipe], method: Method, suite: Suite<'a>) -> Self {
        let start_component = |recipe: &Recipe| Component {
            technique: recipe.start(Suite {
                ties: recipe.ties.unwrap_or(suite.ties),
                coverage: suite.coverage.filter(|_| recipe.coverage != CoverageNeed::None),
                ..suite
            }),
            is_constant: recipe.order_dependency == OrderDependency::Constant,
            ranks: vec![0.0; suite.len()],
        };
        Self {
            components: recipes.iter().map(start_component).collect(),
            method,
            priorities: vec![0.0; suite.len()],
        }
    }

    /// Sets each priority to the number of tests that do not come before the test in lexicographic order of ranks.
    fn break_ties(&mut self, tests: &[u32]) {
        let list_ranks = |test: &u32| {
            let test = *test as usize;
            // Ranks are not negative, so their bits are ordered like their values.
            self.components
                .iter()
                .map(move |component| component.ranks[test].to_bits())
        };
        let mut sorted_tests = tests.to_vec();
        sorted_tests.sort_unstable_by(|left, right| list_ranks(left).cmp(list_ranks(right)));

        let mut remaining_count = tests.len();
        for tied_tests in sorted_tests.chunk_by(|left, right| list_ranks(left).eq(list_ranks(right))) {
            for &test in tied_tests {
                self.priorities[test as usize] = remaining_count as f64;
            }
            remaining_count -= tied_tests.len();
        }
    }

    /// Sets each priority to the number of tests minus the test's mean rank, which is positive.
    fn average_ranks(&mut self, tests: &[u32]) {
        for &test in tests {
            let rank_sum: f64 = self
                .components
                .iter()
                .map(|component| component.ranks[test as usize])
                .sum();
            self.priorities[test as usize] = tests.len() as f64 - rank_sum / self.components.len() as f64;
        }
    }
}

impl Technique for Combination<'_> {
    fn rank(&mut self, session: &Session) -> Result<Ranking<'_>, Failure> {
        for component in &mut self.components {
            component.update_ranks(session)?;
        }
        match self.method {
            Method::TieBreak => self.break_ties(session.tests),
            Method::MeanRank => self.average_ranks(session.tests),
        }
        Ok(Ranking::Priorities(&self.priorities))
    }

    fn skip_rank(&mut self, session: &Session) -> Result<(), Failure> {
        for component in self.components.iter_mut().filter(|component| !component.is_constant) {
            component.technique.skip_rank(session)?;
        }
        Ok(())
    }

    fn train(&mut self, histories: &[TrainingHistory]) -> Result<(), Failure> {
        for component in &mut self.components {
            component.technique.train(histories)?;
        }
        Ok(())
    }

    fn observe(&mut self, session: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
        for component in &mut self.components {
            component.technique.observe(session, verdicts)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::Registry;
    use crate::testing::SuiteFixture;

    /// `total` gives the order 3, 2, 1, 0.
    fn create_suite() -> SuiteFixture {
        SuiteFixture::with_coverage(&[&[0], &[0, 1], &[0, 1, 2], &[0, 1, 2, 3]])
    }

    #[test]
    fn second_technique_orders_only_the_ties_of_the_first() {
        let orders = create_suite().compute_orders("combine", "of = ['failure-rate', 'total']", &[&[0, 1], &[]]);
        assert_eq!(orders, [[3, 2, 1, 0], [1, 0, 3, 2]]);
    }

    #[test]
    fn rank_method_orders_by_mean_rank() {
        // Failure rate ranks the tests 0, 2, 2, 2 and `total` 3, 2, 1, 0, so the sums are 3, 4, 3, 2.
        let params = "by = 'rank'\nof = [{ kind = 'total' }, 'failure-rate']";
        assert_eq!(
            create_suite().compute_orders("combine", params, &[&[0], &[]])[1],
            [3, 0, 2, 1]
        );
    }

    #[test]
    fn invalid_components_are_rejected() {
        let registry = Registry::built_in();
        for (components, expected) in [
            ("['kp']", "at least 2"),
            ("['total', 'kp']", "list it last"),
            ("['kp', 'totl']", "did you mean `total`"),
            ("['kp', 'flipping']", "reorders"),
            ("['kp', 'optimal']", "shown the faults"),
            ("[{ kind = 'kp', alpha = 2 }, 'total']", "in `kp`"),
            ("[{ kind = 'vc', coverage = ['branch'] }, 'total']", "same `coverage`"),
        ] {
            let params = format!("of = {components}").parse().unwrap();
            let error = registry.find_kind("combine").unwrap().configure(params).err().unwrap();
            assert!(error.to_string().contains(expected), "{components}: {error}");
        }
    }
}
