//! Matches the different names that Java tools give one test.
//!
//! | Tool | Name |
//! |---|---|
//! | Surefire 3, PIT | `shop.CartTest.adds`, `shop.CartTest.each(int)[1]`, `shop.CartTest.repeats()[1]` |
//! | Surefire 2 | `shop.CartTest.each{int}[1]`, `shop.CartTest.repeats[1]` |
//! | Gradle, JUnit's console | `shop.CartTest.adds()` |
//! | Maven's command line, GZoltar | `shop.CartTest#adds` |
//! | Defects4J | `shop.CartTest::adds` |

use foldhash::HashMap;

use crate::assembly::names::NameTable;

/// The names of a table by their tool-independent key.
pub struct JavaNameIndex {
    /// `None` for a key that several names share, since those are distinct tests.
    index_by_key: HashMap<String, Option<u32>>,
}

impl JavaNameIndex {
    pub fn new(names: &NameTable) -> Self {
        let mut index_by_key = HashMap::default();
        for (index, name) in (0..).zip(names.iter()) {
            if let Some(key) = to_key(name) {
                index_by_key
                    .entry(key)
                    .and_modify(|index| *index = None)
                    .or_insert(Some(index));
            }
        }
        Self { index_by_key }
    }

    /// Returns the index of the only name that denotes the same test as `name`.
    pub fn get(&self, name: &str) -> Option<u32> {
        *self.index_by_key.get(&to_key(name)?)?
    }
}

/// Converts `name` to the notation `Class.method(types)[invocation]`, or returns `None` if it is not a Java method.
fn to_key(name: &str) -> Option<String> {
    let (method, rest) = split_method(name);
    let method = method.replacen("::", ".", 1).replacen('#', ".", 1);
    if !method.contains('.') || !is_qualified_name(&method) {
        return None;
    }

    let (signature, invocation) = match rest.find([')', '}']) {
        Some(end) if !rest.starts_with('[') => (&rest[1..end], &rest[end + 1..]),
        _ => ("", rest),
    };
    Some(format!("{method}({}){invocation}", signature.replace(' ', "")))
}

/// Splits `name` before its parameter types or invocation index, as in `adds` and `(int)[2]`.
pub fn split_method(name: &str) -> (&str, &str) {
    name.split_at(name.find(['(', '[', '{']).unwrap_or(name.len()))
}

/// Whether `name` consists of Java identifiers that are separated by dots.
pub fn is_qualified_name(name: &str) -> bool {
    name.split('.').all(|identifier| {
        identifier.starts_with(|character: char| !character.is_ascii_digit())
            && identifier.chars().all(|character| {
                character.is_ascii_alphanumeric() || matches!(character, '_' | '$') || !character.is_ascii()
            })
    })
}
