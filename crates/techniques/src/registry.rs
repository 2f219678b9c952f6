//! The registry, which maps the `kind` names of experiment files to techniques.

pub(crate) mod kind;
pub(crate) mod params;
pub(crate) mod plug_in;
mod priority_map;
pub(crate) mod recipe;

use priolab_model::{UnknownName, unknown_name_error};

use crate::kinds::{self, combination};
use crate::metrics::{self, Metric};
use crate::registry::kind::RegistryEntry;

/// The built-in kinds and metrics, and any user-defined ones.
#[derive(Clone)]
pub struct Registry {
    kinds: Vec<RegistryEntry>,
    custom_metrics: Vec<&'static Metric>,
}

impl Registry {
    /// Creates a registry of the built-in kinds.
    pub fn built_in() -> Self {
        let kinds = kinds::ALL.iter().copied().map(RegistryEntry::from_built_in).collect();
        Self {
            kinds,
            custom_metrics: Vec::new(),
        }
        .with_combination()
    }

    /// Adds a [`Kind`](crate::Kind) or a [`RegistryEntry`], replacing any entry of the same name.
    #[must_use]
    pub fn with(mut self, kind: impl Into<RegistryEntry>) -> Self {
        let entry = kind.into();
        self.kinds.retain(|known| !known.name.eq_ignore_ascii_case(&entry.name));
        let replaces_combination = entry.name.eq_ignore_ascii_case(combination::NAME);
        self.kinds.push(entry);
        if replaces_combination {
            self
        } else {
            self.with_combination()
        }
    }

    /// Recreates the kind `combine`, so that it can refer to all the other kinds.
    fn with_combination(mut self) -> Self {
        self.kinds.retain(|kind| kind.name != combination::NAME);
        self.kinds.push(combination::create_entry(self.clone()));
        self
    }

    /// Adds a metric, such as one from [`Metric::custom`]. It takes precedence over a built-in metric of the same name.
    #[must_use]
    pub fn with_metric(mut self, metric: Metric) -> Self {
        self.custom_metrics.push(Box::leak(Box::new(metric)));
        self
    }

    /// Looks up a user-defined or built-in metric by `name`, ignoring case.
    pub fn find_metric(&self, name: &str) -> Result<&'static Metric, UnknownName> {
        match self
            .custom_metrics
            .iter()
            .find(|metric| metric.name.eq_ignore_ascii_case(name))
        {
            Some(metric) => Ok(metric),
            None => metrics::find_by_name(name),
        }
    }

    /// Every kind, in the order of registration.
    pub fn kinds(&self) -> &[RegistryEntry] {
        &self.kinds
    }

    /// Looks up a kind by `name`, ignoring case.
    pub fn find_kind(&self, name: &str) -> Result<&RegistryEntry, UnknownName> {
        let names = self.kinds.iter().map(|kind| &kind.name);
        self.kinds
            .iter()
            .find(|kind| kind.name.eq_ignore_ascii_case(name))
            .ok_or_else(|| unknown_name_error("technique", name, names))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::SuiteFixture;
    use crate::{OrderDependency, Recipe};

    #[test]
    fn closure_entry_replaces_kind_of_same_name() {
        let order = vec![2, 0, 1];
        let entry = RegistryEntry::new(String::from("Total"), "v7", move |_| {
            let order = order.clone();
            Ok(Recipe::ordering(OrderDependency::Constant, move |_, _| order.clone()))
        });
        let registry = Registry::built_in().with(entry);
        let entry = registry.find_kind("total").unwrap();
        let (recipe, _) = entry.configure(toml::Table::new()).unwrap();
        assert_eq!(recipe.plug_ins, [crate::PlugIn::Revision("v7".into())]);
        assert_eq!(
            SuiteFixture::with_size(3).replay(&recipe, 1, |_, _| false).0,
            [[2, 0, 1]]
        );
    }
}
