//! Formats an explanation as plain text, for the command line and for Python.

use std::fmt;

use priolab_analysis::text::format_fixed;
use priolab_report::align_columns;

use super::{ExplainedOrder, ExplainedTest, Explanation, LossList, SessionExplanation};

impl fmt::Display for Explanation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Session(session) => write_session(formatter, session),
            Self::Losses(list) => write_losses(formatter, list),
        }
    }
}

fn write_losses(formatter: &mut fmt::Formatter, list: &LossList) -> fmt::Result {
    let LossList {
        subject,
        technique,
        metric,
        losses,
    } = list;
    if losses.is_empty() {
        return writeln!(
            formatter,
            "{technique} has no worse {metric} than the others in any session of {subject}."
        );
    }
    writeln!(
        formatter,
        "The sessions of {subject} where {technique} loses most, by {metric}\n"
    )?;

    let header = ["suites", "budget", "suite", "session", technique, "versus", "its score"].map(String::from);
    let mut rows = Vec::new();
    for loss in losses {
        rows.push(vec![
            loss.suites.clone(),
            format!("{}%", loss.budget),
            loss.suite.to_string(),
            loss.session.to_string(),
            format_score(Some(loss.score)),
            loss.versus.clone().unwrap_or_default(),
            format_score(loss.versus_score),
        ]);
    }
    write!(formatter, "{}", align_columns(&header, rows))
}

fn write_session(formatter: &mut fmt::Formatter, explanation: &SessionExplanation) -> fmt::Result {
    let SessionExplanation {
        subject,
        suites,
        budget,
        suite,
        session,
        ..
    } = explanation;
    let synthetic_label = if explanation.synthetic { " (synthetic)" } else { "" };
    let build = explanation
        .build
        .as_ref()
        .map_or(String::new(), |name| format!(", build {name}"));
    writeln!(
        formatter,
        "{subject}{synthetic_label}, {suites} suite {suite}, session {session}{build}, budget {budget}%\n"
    )?;

    let orders: Vec<&ExplainedOrder> = std::iter::once(&explanation.order).chain(&explanation.versus).collect();
    let mut header = vec!["#".to_owned()];
    for order in &orders {
        header.extend([&order.technique, "priority", "ran", "faults"].map(String::from));
    }
    let mut rows = Vec::new();
    for position in 0..explanation.order.tests.len() {
        let mut row = vec![(position + 1).to_string()];
        row.extend(
            orders
                .iter()
                .filter_map(|order| order.tests.get(position))
                .flat_map(format_test),
        );
        rows.push(row);
    }
    writeln!(formatter, "{}", align_columns(&header, rows))?;

    for order in orders {
        let scores: Vec<String> = (order.scores.iter())
            .map(|(metric, &score)| format!("{metric} {}", format_score(score)))
            .collect();
        let missed = if order.missed_faults.is_empty() {
            "none".to_owned()
        } else {
            order.missed_faults.join(", ")
        };
        writeln!(
            formatter,
            "{}: {}; faults missed: {missed}",
            order.technique,
            scores.join(", ")
        )?;
    }
    Ok(())
}

fn format_test(test: &ExplainedTest) -> [String; 4] {
    [
        test.name.clone(),
        test.priority.map_or("–".to_owned(), format_priority),
        if test.executed { "yes" } else { "no" }.to_owned(),
        test.faults.join(","),
    ]
}

/// Priorities range from far below 1e-100 to large counts, so extreme ones get an exponent.
fn format_priority(priority: f64) -> String {
    if priority == 0.0 || (0.001..1e6).contains(&priority.abs()) {
        format!("{priority:.5}")
    } else {
        format!("{priority:.4e}")
    }
}

fn format_score(score: Option<f64>) -> String {
    score.map_or("–".to_owned(), |score| format_fixed(score, 2))
}
