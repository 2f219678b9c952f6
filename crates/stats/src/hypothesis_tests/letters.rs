//! The compact letter display of pairwise comparisons.

const ALPHABET_SIZE: usize = 26;

/// Returns the letters of each of `treatment_count` treatments, which are indexed from best to worst. Two treatments
/// share a letter exactly if they do not differ. `is_different(a, b)` is called once per pair, with `a < b`.
///
/// The letters after `z` are `a1` to `z1`, `a2` and so on.
pub fn assign_letters(treatment_count: usize, is_different: impl Fn(usize, usize) -> bool) -> Vec<String> {
    let lower_triangle = Vec::from_fn(treatment_count, |b| Vec::from_fn(b, |a| is_different(a, b)));
    let is_compatible = |a: usize, b: usize| a == b || !lower_triangle[a.max(b)][a.min(b)];

    // Each compatible pair that shares no letter yet is extended to a maximal set of compatible treatments.
    let mut cliques: Vec<Vec<usize>> = Vec::new();
    for a in 0..treatment_count {
        for b in (a..treatment_count).filter(|&b| is_compatible(a, b)) {
            if cliques.iter().any(|clique| clique.contains(&a) && clique.contains(&b)) {
                continue;
            }
            let mut clique = vec![a, b];
            for candidate in 0..treatment_count {
                if clique.iter().all(|&member| is_compatible(member, candidate)) {
                    clique.push(candidate);
                }
            }
            cliques.push(clique);
        }
    }

    Vec::from_fn(treatment_count, |treatment| {
        (0..cliques.len())
            .filter(|&index| cliques[index].contains(&treatment))
            .map(format_letter)
            .collect()
    })
}

fn format_letter(index: usize) -> String {
    let letter = char::from(b'a' + (index % ALPHABET_SIZE) as u8);
    match index / ALPHABET_SIZE {
        0 => letter.to_string(),
        cycle => format!("{letter}{cycle}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_ranges_get_consecutive_letters() {
        let means = [10.0, 9.5, 9.1, 8.2, 5.0];
        let letters = assign_letters(means.len(), |a, b| means[a] - means[b] > 1.0);
        assert_eq!(letters, ["a", "a", "ab", "b", "c"]);
    }

    #[test]
    fn treatments_share_a_letter_exactly_if_they_do_not_differ() {
        // Every graph on five treatments.
        for mask in 0_u32..1 << 10 {
            let is_different = |a: usize, b: usize| mask >> (b * (b - 1) / 2 + a) & 1 == 1;
            let letters = assign_letters(5, is_different);
            for b in 0..5 {
                for a in 0..b {
                    let shares_letter = letters[a].chars().any(|letter| letters[b].contains(letter));
                    assert_eq!(shares_letter, !is_different(a, b), "{letters:?}");
                }
            }
        }
    }

    #[test]
    fn letters_after_z_are_numbered() {
        assert_eq!(assign_letters(28, |_, _| true)[25..], ["z", "a1", "b1"]);
    }
}
