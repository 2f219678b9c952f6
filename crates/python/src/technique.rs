//! Adapts a Python object to the engine's [`Technique`] trait.

use std::sync::Arc;

use priolab::external::python::{self, Description};
use priolab::model::BitSet;
use priolab::techniques::{self as engine, CoverageNeed, Failure, Ranking, Recipe, RegistryEntry, Step, Technique};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;

use crate::arrays::{Vector, iter_words};
use crate::context::{Session, SessionFactory, Suite, Verdicts};
use crate::errors::PendingException;
use crate::history::History;

/// The constructor of a Python technique, and the data and callbacks that it requires.
#[pyclass(frozen)]
pub struct TechniqueFactory {
    constructor: Py<PyAny>,
    /// Converts any return value of `rank` to an array of `float64` or `int64`.
    convert_ranking: Py<PyAny>,
    #[pyo3(get)]
    name: String,
    coverage: CoverageNeed,
    needs_times: bool,
    needs_texts: bool,
    overrides_observe: bool,
    overrides_train: bool,
    overrides_reorder: bool,
}

#[pymethods]
impl TechniqueFactory {
    /// `criteria` is `None` if the technique uses no coverage. `overridden_methods` names its optional methods.
    #[new]
    #[expect(clippy::too_many_arguments, reason = "Python passes them by keyword")]
    fn new(
        constructor: Py<PyAny>,
        convert_ranking: Py<PyAny>,
        name: String,
        criteria: Option<Vec<String>>,
        is_coverage_optional: bool,
        needs_times: bool,
        needs_texts: bool,
        overridden_methods: Vec<String>,
    ) -> Self {
        let coverage = match criteria {
            None => CoverageNeed::None,
            Some(criteria) if is_coverage_optional => CoverageNeed::Optional(criteria),
            Some(criteria) => CoverageNeed::Required(criteria),
        };
        Self {
            constructor,
            convert_ranking,
            name,
            coverage,
            needs_times,
            needs_texts,
            overrides_observe: overridden_methods.iter().any(|method| method == "observe"),
            overrides_train: overridden_methods.iter().any(|method| method == "train"),
            overrides_reorder: overridden_methods.iter().any(|method| method == "reorder"),
        }
    }
}

/// Wraps `factory` as the technique kind named `kind`.
pub fn create_registry_entry(
    kind: &str,
    factory: Py<TechniqueFactory>,
    pending_exception: &PendingException,
) -> RegistryEntry {
    let factory = Arc::new(factory);
    let pending_exception = pending_exception.clone();
    RegistryEntry::new(kind, "", move |_| {
        Ok(create_recipe(factory.clone(), pending_exception.clone()))
    })
}

/// Creates the kind `python`, whose parameters select one of `factories`.
pub fn create_python_entry(
    factories: Vec<(Description, Arc<Py<TechniqueFactory>>)>,
    pending_exception: PendingException,
) -> RegistryEntry {
    python::create_entry(move |description| {
        let (_, factory) = factories
            .iter()
            .find(|(candidate_description, _)| candidate_description == description)?;
        Some(create_recipe(factory.clone(), pending_exception.clone()))
    })
}

fn create_recipe(factory: Arc<Py<TechniqueFactory>>, pending_exception: PendingException) -> Recipe {
    let shared_factory = factory.clone();
    let mut recipe = Recipe::new(move |suite| {
        Box::new(PythonTechnique {
            factory: shared_factory.clone(),
            pending_exception: pending_exception.clone(),
            suite,
            instance: None,
            priorities: Vec::new(),
            order: Vec::new(),
        })
    });

    let factory = factory.get();
    if factory.overrides_reorder {
        recipe = recipe.reordering();
    }
    recipe
        .covering(factory.coverage.clone())
        .timed(factory.needs_times)
        .with_texts(factory.needs_texts)
}

struct PythonTechnique<'a> {
    factory: Arc<Py<TechniqueFactory>>,
    pending_exception: PendingException,
    suite: engine::Suite<'a>,
    /// Created on the first call, since the engine's constructor cannot return an error.
    instance: Option<Instance>,
    priorities: Vec<f64>,
    order: Vec<u32>,
}

struct Instance {
    object: Py<PyAny>,
    session_factory: SessionFactory,
    /// The session of the last `rank` call, which is passed to `reorder`.
    ranked_session: Option<Py<Session>>,
}

/// Identifies the buffer of a [`PythonTechnique`] that holds the last ranking.
enum RankingKind {
    Priorities,
    Order,
}

impl PythonTechnique<'_> {
    fn get_or_create_instance(&mut self, py: Python) -> PyResult<&mut Instance> {
        if self.instance.is_none() {
            let factory = self.factory.get();
            let object = factory.constructor.call0(py)?;
            let suite = Suite::new(&self.suite, factory.coverage != CoverageNeed::None);
            object.call_method1(py, intern!(py, "start"), (suite,))?;
            self.instance = Some(Instance {
                object,
                session_factory: SessionFactory::new(py, self.suite.len()),
                ranked_session: None,
            });
        }
        Ok(self.instance.as_mut().expect("the instance was just created"))
    }

    /// Runs `call` with the GIL. An exception is stored for the caller of the run, and its message becomes the failure.
    fn call_python<T>(
        &mut self,
        session: Option<&engine::Session>,
        call: impl FnOnce(&mut Self, Python) -> PyResult<T>,
    ) -> Result<T, Failure> {
        Python::attach(|py| {
            call(self, py).map_err(|exception| {
                let message = match session.and_then(|session| session.build) {
                    Some(build) if !build.name().is_empty() => format!("in build `{}`, {exception}", build.name()),
                    _ => exception.to_string(),
                };
                self.pending_exception.store(exception);
                Failure(message)
            })
        })
    }

    /// Copies the return value of `rank` to `self.priorities` or `self.order`.
    fn store_ranking(&mut self, ranking: &Bound<PyAny>, session: &engine::Session) -> PyResult<RankingKind> {
        let mut vector = Vector::from_array(ranking)?;
        if vector.is_none() {
            let converted_ranking = self
                .factory
                .get()
                .convert_ranking
                .bind(ranking.py())
                .call1((ranking,))?;
            vector = Vector::from_array(&converted_ranking)?;
        }
        match vector {
            Some(Vector::Floats(bytes)) => {
                self.store_priorities(iter_words(&bytes).map(f64::from_ne_bytes), session);
                Ok(RankingKind::Priorities)
            }
            Some(Vector::Integers(bytes)) => {
                self.store_order(iter_words(&bytes).map(i64::from_ne_bytes), session)?;
                Ok(RankingKind::Order)
            }
            None => Err(PyTypeError::new_err("the return value of `rank` is not an array")),
        }
    }

    /// `priorities` has one value per test of the suite, or one per test of the session.
    fn store_priorities(&mut self, priorities: impl ExactSizeIterator<Item = f64>, session: &engine::Session) {
        self.priorities.clear();
        if priorities.len() == session.tests.len() && priorities.len() < self.suite.len() {
            self.priorities.resize(self.suite.len(), 0.0);
            for (&test, priority) in session.tests.iter().zip(priorities) {
                self.priorities[test as usize] = priority;
            }
        } else {
            self.priorities.extend(priorities);
        }
    }

    /// Validates the whole `order`. The engine reads only the prefix within the budget, so it could mistake integer
    /// priorities for an order.
    fn store_order(&mut self, order: impl Iterator<Item = i64>, session: &engine::Session) -> PyResult<()> {
        let mut remaining_tests = BitSet::from_tests(self.suite.len(), session.tests);
        self.order.clear();
        for test in order {
            if !usize::try_from(test).is_ok_and(|test| remaining_tests.take(test)) {
                return Err(PyValueError::new_err(format!(
                    "the order names test {test} twice, or the session has no such test; if these integers are \
                     priorities, return them as floats"
                )));
            }
            self.order.push(test as u32);
        }
        Ok(())
    }
}

impl Technique for PythonTechnique<'_> {
    fn rank(&mut self, session: &engine::Session) -> Result<Ranking<'_>, Failure> {
        let kind = self.call_python(Some(session), |technique, py| {
            let Instance {
                object,
                session_factory,
                ranked_session,
            } = technique.get_or_create_instance(py)?;
            let python_session = ranked_session.insert(session_factory.create_session(py, session)?);
            let ranking = object.bind(py).call_method1(intern!(py, "rank"), (&*python_session,))?;
            technique.store_ranking(&ranking, session)
        })?;
        Ok(match kind {
            RankingKind::Order => Ranking::Order(&self.order),
            RankingKind::Priorities => Ranking::Priorities(&self.priorities),
        })
    }

    fn skip_rank(&mut self, session: &engine::Session) -> Result<(), Failure> {
        self.call_python(Some(session), |technique, py| {
            let Instance {
                object,
                session_factory,
                ..
            } = technique.get_or_create_instance(py)?;
            object.call_method1(
                py,
                intern!(py, "skip_rank"),
                (session_factory.create_session(py, session)?,),
            )?;
            Ok(())
        })
    }

    fn reorder(&mut self, session: &engine::Session, step: Step) -> Result<Option<u32>, Failure> {
        self.call_python(Some(session), |technique, py| {
            let Instance {
                object, ranked_session, ..
            } = technique.get_or_create_instance(py)?;
            let arguments = (&*ranked_session, step.test, step.failed);
            let next_test = object.bind(py).call_method1(intern!(py, "reorder"), arguments)?;
            next_test.extract().map_err(|_| {
                PyTypeError::new_err(format!("`reorder` must return a test index or None, not {next_test:?}"))
            })
        })
    }

    fn train(&mut self, histories: &[engine::TrainingHistory]) -> Result<(), Failure> {
        if !self.factory.get().overrides_train {
            return Ok(());
        }
        self.call_python(None, |technique, py| {
            let histories: Vec<History> = histories.iter().map(History::new).collect();
            let instance = technique.get_or_create_instance(py)?;
            instance.object.call_method1(py, intern!(py, "train"), (histories,))?;
            Ok(())
        })
    }

    fn observe(&mut self, session: &engine::Session, verdicts: &engine::Verdicts) -> Result<(), Failure> {
        if !self.factory.get().overrides_observe {
            return Ok(());
        }
        self.call_python(Some(session), |technique, py| {
            let verdicts = Verdicts::new(verdicts, technique.suite.len());
            let Instance {
                object,
                session_factory,
                ..
            } = technique.get_or_create_instance(py)?;
            object.call_method1(
                py,
                intern!(py, "observe"),
                (session_factory.create_session(py, session)?, verdicts),
            )?;
            Ok(())
        })
    }
}
