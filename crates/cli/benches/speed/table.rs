//! Prints benchmark results as Markdown tables, ready to paste into the manual.

/// Prints a title and a header row. All columns but the first are right-aligned.
pub fn print_header(title: &str, column_names: &[&str]) {
    println!("\n{title}\n");
    println!("| {} |", column_names.join(" | "));
    println!("|---|{}", "--:|".repeat(column_names.len() - 1));
}

pub fn print_row(name: &str, cells: &[String]) {
    println!("| {name} | {} |", cells.join(" | "));
}

pub fn format_milliseconds(seconds: f64) -> String {
    format!("{:.2}", seconds * 1e3)
}

pub fn format_speedup(baseline_seconds: f64, seconds: f64) -> String {
    format!("{:.1}x", baseline_seconds / seconds)
}
