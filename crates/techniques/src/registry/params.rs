//! Typed access to a technique's parameters. Reading a parameter declares it, so defaults, spelling hints and grids
//! need no separate schema.

use std::ops::RangeInclusive;

use priolab_model::unknown_name_error;
use toml::{Table, Value};

/// The user's parameters for one technique, and the values resolved so far.
pub struct Params {
    user_params: Table,
    resolved: Table,
    declared: Vec<&'static str>,
}

/// An error in a technique's parameters.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ParamError {
    /// The parameter is unknown, or its value is not allowed.
    #[error("{message}")]
    Invalid {
        /// The parameter's name.
        key: String,
        /// The error message, with a hint.
        message: String,
    },
    /// The parameter has a list of values, which the caller expands into one technique per value.
    #[error("`{key}` takes one value here")]
    Grid {
        /// The parameter's name.
        key: String,
        /// Its values.
        values: Vec<Value>,
    },
}

impl ParamError {
    /// Creates the error for an invalid value of the parameter `key`.
    pub fn invalid(key: &str, message: impl Into<String>) -> Self {
        Self::Invalid {
            key: key.to_owned(),
            message: message.into(),
        }
    }
}

impl Params {
    pub(crate) fn new(user_params: Table) -> Self {
        Self {
            user_params,
            resolved: Table::new(),
            declared: Vec::new(),
        }
    }

    /// Reads a number within `range`.
    pub fn number(&mut self, key: &'static str, default: f64, range: RangeInclusive<f64>) -> Result<f64, ParamError> {
        let expected = format!("a number from {} to {}", range.start(), range.end());
        let convert_value = |value: &Value| value.as_float().or(value.as_integer().map(|integer| integer as f64));
        self.read_scalar(key, default.into(), &expected, |value| {
            convert_value(value).filter(|number| range.contains(number))
        })
    }

    /// Reads an integer within `range`.
    pub fn count(&mut self, key: &'static str, default: u32, range: RangeInclusive<u32>) -> Result<usize, ParamError> {
        let expected = format!("a whole number from {} to {}", range.start(), range.end());
        let convert_value = |value: &Value| {
            u32::try_from(value.as_integer()?)
                .ok()
                .filter(|count| range.contains(count))
        };
        Ok(self.read_scalar(key, default.into(), &expected, convert_value)? as usize)
    }

    /// Reads a boolean.
    pub fn flag(&mut self, key: &'static str, default: bool) -> Result<bool, ParamError> {
        self.read_scalar(key, default.into(), "true or false", Value::as_bool)
    }

    /// Reads a name and returns its value in `options`, ignoring case. `default` must be one of the names.
    pub fn choice<T: Copy>(
        &mut self,
        key: &'static str,
        default: &str,
        options: &[(&str, T)],
    ) -> Result<T, ParamError> {
        let name = self.read_scalar(key, default.into(), "a name in quotes", |value| {
            value.as_str().map(str::to_owned)
        })?;
        match options
            .iter()
            .find(|(option_name, _)| option_name.eq_ignore_ascii_case(&name))
        {
            Some(&(_, value)) => Ok(value),
            None => Err(ParamError::invalid(
                key,
                unknown_name_error(key, &name, options.iter().map(|&(option_name, _)| option_name)),
            )),
        }
    }

    /// Reads a string. An integer counts as its digits.
    pub fn text(&mut self, key: &'static str, default: &str) -> Result<String, ParamError> {
        self.read_scalar(key, default.into(), "text in quotes", |value| match value {
            Value::String(text) => Some(text.clone()),
            Value::Integer(number) => Some(number.to_string()),
            _ => None,
        })
    }

    /// Reads a list of strings. A single string counts as a list of one.
    pub fn strings(&mut self, key: &'static str, default: &[&str]) -> Result<Vec<String>, ParamError> {
        let items = match self.resolve_value(key, default.to_vec().into()) {
            Value::Array(values) if values.iter().any(Value::is_array) => {
                return Err(ParamError::Grid {
                    key: key.to_owned(),
                    values,
                });
            }
            Value::Array(values) => values,
            single => vec![single],
        };
        let strings = items
            .iter()
            .map(|item| item.as_str().map(str::to_owned))
            .collect::<Option<_>>();
        strings.ok_or_else(|| ParamError::invalid(key, format!("`{key}` must be a list of names in quotes")))
    }

    /// Reads the `coverage` parameter: the criteria to use. An empty list means the subject's default.
    pub fn coverage(&mut self) -> Result<Vec<String>, ParamError> {
        self.strings("coverage", &[])
    }

    /// Reads a list of techniques, each a table or the name of a kind, and returns it as tables.
    pub(crate) fn read_technique_tables(
        &mut self,
        key: &'static str,
        default: &[&str],
    ) -> Result<Vec<Table>, ParamError> {
        let create_error =
            || ParamError::invalid(key, format!("`{key}` must be a list of kinds in quotes, or of tables"));
        let Value::Array(values) = self.resolve_value(key, default.to_vec().into()) else {
            return Err(create_error());
        };
        if values.iter().any(Value::is_array) {
            return Err(ParamError::Grid {
                key: key.to_owned(),
                values,
            });
        }
        let convert_value = |value| match value {
            Value::Table(table) => Ok(table),
            Value::String(_) => Ok(Table::from_iter([("kind".to_owned(), value)])),
            _ => Err(create_error()),
        };
        values.into_iter().map(convert_value).collect()
    }

    pub(crate) fn is_declared(&self, key: &str) -> bool {
        self.declared.contains(&key)
    }

    /// Declares the parameter `key`, and returns whether the user set it.
    pub fn has(&mut self, key: &'static str) -> bool {
        if !self.is_declared(key) {
            self.declared.push(key);
        }
        self.user_params.contains_key(key)
    }

    fn resolve_value(&mut self, key: &'static str, default: Value) -> Value {
        let value = if self.has(key) {
            self.user_params[key].clone()
        } else {
            default
        };
        self.resolved.insert(key.to_owned(), value.clone());
        value
    }

    fn read_scalar<T>(
        &mut self,
        key: &'static str,
        default: Value,
        expected: &str,
        convert_value: impl Fn(&Value) -> Option<T>,
    ) -> Result<T, ParamError> {
        match self.resolve_value(key, default) {
            Value::Array(values) if !values.is_empty() => Err(ParamError::Grid {
                key: key.to_owned(),
                values,
            }),
            value => convert_value(&value)
                .ok_or_else(|| ParamError::invalid(key, format!("`{key}` must be {expected}, not {value}"))),
        }
    }

    pub(crate) fn into_resolved(self) -> Table {
        self.resolved
    }

    /// Rejects any parameter that the technique did not declare.
    pub(crate) fn check_all_read(&self) -> Result<(), ParamError> {
        match self
            .user_params
            .keys()
            .find(|key| !self.declared.contains(&key.as_str()))
        {
            Some(key) => Err(ParamError::invalid(
                key,
                unknown_name_error("parameter", key, &self.declared),
            )),
            None => Ok(()),
        }
    }
}
