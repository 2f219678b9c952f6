//! Parses budgets. A bare `0.3` could mean 0.3% or 30%, so it is rejected as ambiguous.

use priolab_model::{Budget, Nanos};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use toml::Value;

/// An invalid budget. The message describes the expected syntax.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct BudgetError(String);

/// Parses the budget of a single order: a percentage such as `30%`, or a duration such as `10m`.
///
/// A duration is returned with a percentage of 100.
pub fn parse_order_budget(text: &str) -> Result<(Budget, Option<Nanos>), BudgetError> {
    if !text.contains(char::is_alphabetic) {
        let budgets = parse_percentages(&[text.to_owned()])
            .map_err(|message| BudgetError(format!("{message}; a duration is written like 90s or 10m")))?;
        return Ok((budgets[0], None));
    }

    // humantime would parse an uppercase `M` as months.
    match humantime::parse_duration(&text.to_lowercase()) {
        Ok(duration) if !duration.is_zero() => {
            let nanoseconds = duration.as_nanos().try_into().unwrap_or(Nanos::MAX);
            Ok((Budget::FULL, Some(nanoseconds)))
        }
        _ => Err(BudgetError(format!(
            "invalid budget `{text}`; expected a percentage such as 30%, or a duration such as 90s, 10m or 1h30m"
        ))),
    }
}

/// Deserializes the `budgets` key, whose items are numbers or strings.
pub fn deserialize_budgets<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Budget>, D::Error> {
    let items = match Value::deserialize(deserializer)? {
        Value::Array(items) => items,
        other => {
            let message = format!("`budgets` must be a list in square brackets, found {other}");
            return Err(D::Error::custom(message));
        }
    };

    let texts: Vec<String> = items
        .into_iter()
        .map(|item| match item {
            Value::String(text) => text,
            other => other.to_string(),
        })
        .collect();
    parse_percentages(&texts).map_err(D::Error::custom)
}

/// Rejects a list that could consist of fractions: no item has a percent sign, and none exceeds 1.
fn parse_percentages(texts: &[String]) -> Result<Vec<Budget>, String> {
    let budgets: Vec<Budget> = texts
        .iter()
        .map(|text| parse_percentage(text))
        .collect::<Result<_, _>>()?;

    let has_percent_sign = texts.iter().any(|text| text.contains('%'));
    let is_ambiguous = !has_percent_sign && budgets.iter().all(|budget| budget.percent() <= 1.0);
    if is_ambiguous && let Some(first) = budgets.first() {
        let scaled = priolab_results::round_for_storage(first.percent() * 100.0);
        return Err(format!(
            "budget {first} could mean {first}% or {scaled}%; write \"{first}%\" or {scaled}"
        ));
    }
    Ok(budgets)
}

/// Parses text such as `30` or `0.5%`.
fn parse_percentage(text: &str) -> Result<Budget, String> {
    let Ok(percent) = text.trim().trim_end_matches('%').trim().parse::<f64>() else {
        return Err(format!("invalid budget `{text}`; expected a percentage, such as 30"));
    };
    Budget::try_from(percent).map_err(|error| error.to_string())
}
