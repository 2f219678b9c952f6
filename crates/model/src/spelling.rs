//! The error for an unknown name, with a spelling suggestion.

const MAX_LISTED_NAMES: usize = 48;

/// The error for a name that is not among the valid ones.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown {what} `{name}`; {hint}")]
pub struct UnknownName {
    /// The kind of item, such as "metric".
    pub what: String,
    /// The name as it was given.
    pub name: String,
    hint: String,
}

impl From<UnknownName> for String {
    fn from(error: UnknownName) -> Self {
        error.to_string()
    }
}

/// Creates the error for a `name` that is not in `valid_names`. `what` is the kind of item, such as "metric".
///
/// The error suggests the nearest valid name by Damerau-Levenshtein distance, or lists the valid names if none is close.
pub fn unknown_name_error<S: AsRef<str>>(
    what: &str,
    name: &str,
    valid_names: impl IntoIterator<Item = S>,
) -> UnknownName {
    let valid_names: Vec<String> = valid_names.into_iter().map(|name| name.as_ref().to_owned()).collect();
    let compute_distance =
        |valid_name: &&String| strsim::damerau_levenshtein(&name.to_lowercase(), &valid_name.to_lowercase());
    let hint = match valid_names.iter().min_by_key(compute_distance) {
        None => "there are none to choose from".to_owned(),
        Some(nearest_name) if compute_distance(&nearest_name) <= name.len().div_ceil(4) => {
            format!("did you mean `{nearest_name}`?")
        }
        Some(_) if valid_names.len() > MAX_LISTED_NAMES => {
            format!("choose from {}, ...", valid_names[..MAX_LISTED_NAMES].join(", "))
        }
        Some(_) => format!("choose from {}", valid_names.join(", ")),
    };
    UnknownName {
        what: what.to_owned(),
        name: name.to_owned(),
        hint,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn close_name_gets_a_suggestion_and_distant_name_gets_the_list() {
        let format_error = |name| unknown_name_error("subject", name, ["space", "tcas"]).to_string();
        assert_eq!(format_error("tacs"), "unknown subject `tacs`; did you mean `tcas`?");
        assert_eq!(format_error("gzip"), "unknown subject `gzip`; choose from space, tcas");
    }
}
