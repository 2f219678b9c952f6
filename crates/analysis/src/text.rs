//! Formatting of numbers and lists.

/// Formats `value` with `digits` decimals, without a sign on zero.
pub fn format_fixed(value: f64, digits: usize) -> String {
    let text = format!("{value:.digits$}");
    match text.strip_prefix('-') {
        Some(magnitude) if is_zero(magnitude) => magnitude.to_owned(),
        _ => text,
    }
}

/// Formats `value` with one decimal, or with two significant digits if it is below 1.
pub fn format_for_prose(value: f64) -> String {
    // Zero, and a value too small for five decimals, get one decimal.
    let digits = (1..6)
        .find(|&digits| value.abs() * 10_f64.powi(digits) >= 9.95)
        .unwrap_or(1);
    format_fixed(value, digits as usize)
}

/// Formats `value` with `digits` decimals, and with a sign unless it rounds to zero.
pub fn format_signed(value: f64, digits: usize) -> String {
    let text = format_fixed(value, digits);
    if value > 0.0 && !is_zero(&text) {
        format!("+{text}")
    } else {
        text
    }
}

fn is_zero(digits: &str) -> bool {
    digits.bytes().all(|byte| matches!(byte, b'0' | b'.'))
}

/// Formats a p value with three decimals, or as `<0.001`.
pub fn format_p_value(p: f64) -> String {
    if p < 0.001 {
        "<0.001".to_owned()
    } else {
        format_fixed(p, 3)
    }
}

/// Joins `items` as `a, b and c`.
pub fn format_list<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> String {
    let items: Vec<S> = items.into_iter().collect();
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// Formats a count with its noun: `1 cell`, `2 cells`.
pub fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zero_after_rounding_has_no_sign() {
        assert_eq!(
            [format_signed(-0.004, 2), format_signed(0.004, 2), format_fixed(-0.4, 0)],
            ["0.00", "0.00", "0"]
        );
        assert_eq!([format_signed(0.006, 2), format_signed(-1.5, 1)], ["+0.01", "-1.5"]);
    }

    #[test]
    fn prose_format_keeps_two_significant_digits() {
        assert_eq!(
            [63.74, 1.0, 0.5, 0.0123, 0.0].map(format_for_prose),
            ["63.7", "1.0", "0.50", "0.012", "0.0"]
        );
    }
}
