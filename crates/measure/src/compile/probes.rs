//! Inserts a probe for each decision outcome into preprocessed C, as Khalilian et al. (2012) did by hand.
//!
//! The outcomes are true and false for the condition of each `if`, `while` and `for`, each `case` and `default` label,
//! and the entry of each function that has none of those. `runtime/decisions.c` defines the probe functions.

use std::collections::BTreeMap;
use std::fmt;

use super::tokens::{Token, tokenize};
use super::toolchain::SourceLine;

const PROBE_DECLARATIONS: &[u8] = b"void priolab_record_probe(unsigned); int priolab_record_decision(unsigned, int);\n";

/// A column of the decision matrix. The order of the fields is the sort order of the columns.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Outcome {
    location: SourceLine,
    /// Numbers the outcomes of a line within one translation unit.
    index_in_line: usize,
    /// Such as `if true`, `case` or `entry`.
    description: String,
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", self.location, self.description)
    }
}

/// Returns `unit` with probes, and appends the outcome of each probe to `outcomes`. A probe's number is its index there.
pub fn insert_probes(unit: &[u8], outcomes: &mut Vec<Outcome>) -> Vec<u8> {
    let tokens = tokenize(unit);
    let mut inserter = ProbeInserter {
        tokens: &tokens,
        outcomes,
        outcome_counts: BTreeMap::new(),
        insertions: Vec::new(),
    };
    inserter.visit_unit();

    let mut insertions = inserter.insertions;
    insertions.sort_by_key(|&(offset, _)| offset);
    let mut output = PROBE_DECLARATIONS.to_vec();
    let mut copied_length = 0;
    for (offset, text) in insertions {
        output.extend(&unit[copied_length..offset]);
        output.extend(text.as_bytes());
        copied_length = offset;
    }
    output.extend(&unit[copied_length..]);
    output
}

/// Collects the probe insertions of one unit. Positions are indices of `tokens`, and `None` means invalid C.
struct ProbeInserter<'a> {
    tokens: &'a [Token<'a>],
    outcomes: &'a mut Vec<Outcome>,
    outcome_counts: BTreeMap<SourceLine, usize>,
    /// The byte offset and the text of each insertion.
    insertions: Vec<(usize, String)>,
}

impl ProbeInserter<'_> {
    /// Visits each function body: a brace at file scope that follows a parameter list or K&R parameter declarations.
    fn visit_unit(&mut self) -> Option<()> {
        let mut previous_text: &[u8] = b"";
        let mut is_initializer = false;
        let mut index = 0;
        while let Some(token) = self.tokens.get(index) {
            match token.text {
                b"__attribute__" | b"__attribute" => {
                    index = self.find_closing_bracket(index + 1)? + 1;
                    continue;
                }
                b"=" => is_initializer = true,
                b";" => is_initializer = false,
                b"(" | b"[" => index = self.find_closing_bracket(index)?,
                b"{" => {
                    let end = self.find_closing_bracket(index)?;
                    if !is_initializer && matches!(previous_text, b")" | b"]" | b";") && !token.is_system {
                        self.visit_function(index, end)?;
                    }
                    index = end;
                }
                _ => {}
            }
            previous_text = self.tokens[index].text;
            index += 1;
        }
        Some(())
    }

    /// Visits the body between the braces at `start` and `end`.
    fn visit_function(&mut self, start: usize, end: usize) -> Option<()> {
        let initial_outcome_count = self.outcomes.len();
        // The colon of the latest label that is the body of a statement without braces.
        let mut unbraced_colon = None;
        for index in start + 1..end {
            let previous_text = self.tokens[index - 1].text;
            match self.tokens[index].text {
                _ if self.tokens[index].is_system => {}
                b"if" | b"while" => self.wrap_condition(index, index + 1, self.find_closing_bracket(index + 1)?),
                b"for" => {
                    let first_semicolon = self.find_separator(index + 2, b";")?;
                    let second_semicolon = self.find_separator(first_semicolon + 1, b";")?;
                    if second_semicolon > first_semicolon + 1 {
                        self.wrap_condition(index, first_semicolon, second_semicolon);
                    }
                }
                // After a comma, `default` is an association of `_Generic`.
                b"case" | b"default" if previous_text != b"," => {
                    let colon = self.find_separator(index + 1, b":")?;
                    let probe = self.add_outcome(index, &String::from_utf8_lossy(self.tokens[index].text));
                    let is_unbraced =
                        matches!(previous_text, b")" | b"else" | b"do") || unbraced_colon == Some(index - 1);
                    if is_unbraced {
                        // The probe and the labeled statement must remain one statement.
                        self.insert_after(colon, format!(" if (priolab_record_probe({probe}), 0) ; else "));
                        unbraced_colon = Some(colon);
                    } else {
                        self.insert_after(colon, format!(" priolab_record_probe({probe}); "));
                    }
                }
                _ => {}
            }
        }

        if self.outcomes.len() == initial_outcome_count {
            let probe = self.add_outcome(start, "entry");
            // The inner block keeps the function's own declarations at the start of a block.
            self.insert_after(start, format!(" priolab_record_probe({probe}); {{"));
            self.insert_after(end, "}".to_owned());
        }
        Some(())
    }

    /// Wraps the condition of the statement at `keyword`, between the tokens `left_delimiter` and `right_delimiter`.
    fn wrap_condition(&mut self, keyword: usize, left_delimiter: usize, right_delimiter: usize) {
        let name = String::from_utf8_lossy(self.tokens[keyword].text);
        let true_probe = self.add_outcome(keyword, &format!("{name} true"));
        self.add_outcome(keyword, &format!("{name} false"));
        self.insert_after(left_delimiter, format!("priolab_record_decision({true_probe}, !!("));
        self.insertions
            .push((self.tokens[right_delimiter].offset, "))".to_owned()));
    }

    fn insert_after(&mut self, index: usize, text: String) {
        self.insertions.push((self.tokens[index].end_offset(), text));
    }

    /// Adds an outcome on the line of the token at `index`, and returns the number of its probe.
    fn add_outcome(&mut self, index: usize, description: &str) -> usize {
        let location = SourceLine {
            file: self.tokens[index].file.to_path_buf(),
            line: self.tokens[index].line,
        };
        let count = self.outcome_counts.entry(location.clone()).or_default();
        self.outcomes.push(Outcome {
            location,
            index_in_line: *count,
            description: description.to_owned(),
        });
        *count += 1;
        self.outcomes.len() - 1
    }

    fn find_closing_bracket(&self, opening_index: usize) -> Option<usize> {
        let mut depth = 0_usize;
        for (index, token) in self.tokens.iter().enumerate().skip(opening_index) {
            match token.text {
                b"(" | b"[" | b"{" => depth += 1,
                b")" | b"]" | b"}" => depth = depth.checked_sub(1)?,
                _ => {}
            }
            if depth == 0 {
                return Some(index);
            }
        }
        None
    }

    /// Finds the first `separator` from `start` that is outside brackets and conditional expressions.
    fn find_separator(&self, start: usize, separator: &[u8]) -> Option<usize> {
        let mut open_conditional_count = 0;
        let mut index = start;
        loop {
            match self.tokens.get(index)?.text {
                b"(" | b"[" | b"{" => index = self.find_closing_bracket(index)?,
                b"?" => open_conditional_count += 1,
                b":" if open_conditional_count > 0 => open_conditional_count -= 1,
                text if text == separator => return Some(index),
                _ => {}
            }
            index += 1;
        }
    }
}
