//! Input test set diameter (I-TSD): repeatedly removes the most redundant test, whose removal leaves the largest
//! compressed size. The tests run in the reverse order of their removal.

mod context_model;

use std::io::{Write, sink};

use self::context_model::ContextModel;
use crate::{Kind, OrderDependency, Recipe, Session, Suite};

pub const KIND: Kind = Kind {
    name: "i-tsd",
    summary: "the tests that add most to the compressed size of all texts",
    source: "Feldt et al. 2016",
    build: |params| {
        let compressor = params.choice("compressor", "context-model", Compressor::NAMES)?;
        let is_reversed = params.choice("reading", "described", &[("described", true), ("fast-code", false)])?;
        let recipe = Recipe::ordering(OrderDependency::Constant, move |suite, session| {
            compute_order(suite, session, compressor, is_reversed)
        });
        Ok(recipe.mark_slow().with_texts(true))
    },
};

#[derive(Clone, Copy)]
enum Compressor {
    ContextModel,
    /// A function that returns the compressed size of its input, in bytes.
    Stream(fn(&[u8]) -> u64),
}

impl Compressor {
    const NAMES: &[(&str, Compressor)] = &[
        ("context-model", Compressor::ContextModel),
        ("deflate", Compressor::Stream(measure_deflate_size)),
        ("bzip2", Compressor::Stream(measure_bzip2_size)),
    ];
}

fn measure_deflate_size(bytes: &[u8]) -> u64 {
    let mut encoder = flate2::write::DeflateEncoder::new(sink(), flate2::Compression::default());
    let result = encoder.write_all(bytes).and_then(|()| encoder.try_finish());
    result.expect("a sink accepts all output");
    encoder.total_out()
}

fn measure_bzip2_size(bytes: &[u8]) -> u64 {
    // The level sets only the block size, in units of 100 kB. The smallest sufficient level gives the output size of
    // level 9 and allocates less.
    let level = (bytes.len() / 50_000 + 1).min(9) as u32;
    let mut encoder = bzip2::write::BzEncoder::new(sink(), bzip2::Compression::new(level));
    let result = encoder.write_all(bytes).and_then(|()| encoder.try_finish());
    result.expect("a sink accepts all output");
    encoder.total_out()
}

fn compute_order(suite: &Suite, session: &Session, compressor: Compressor, is_reversed: bool) -> Vec<u32> {
    // Of equally redundant tests the earliest is removed first, so a reversed order starts from reversed ties.
    let mut tests = suite.compute_tie_order(session);
    if is_reversed {
        tests.reverse();
    }
    let texts: Vec<&[u8]> = tests.iter().map(|&test| suite.get_text(test).as_bytes()).collect();
    let mut removal_order = match compressor {
        Compressor::ContextModel => order_removals_by_model(&texts),
        Compressor::Stream(measure_size) => order_removals_by_stream(&texts, measure_size),
    };
    if is_reversed {
        removal_order.reverse();
    }
    removal_order.into_iter().map(|index| tests[index]).collect()
}

/// Returns the indices of `texts` in the order of their removal.
fn order_removals_by_model(texts: &[&[u8]]) -> Vec<usize> {
    let mut model = ContextModel::new(texts);
    let mut remaining: Vec<usize> = (0..texts.len()).collect();
    let mut removal_order = Vec::with_capacity(texts.len());
    while let Some(position) = (0..remaining.len()).min_by_key(|&position| model.measure_cost(remaining[position])) {
        model.remove_text(remaining[position]);
        removal_order.push(remaining.remove(position));
    }
    removal_order
}

/// Returns the indices of `texts` in the order of their removal. The texts are joined with spaces.
fn order_removals_by_stream(texts: &[&[u8]], measure_size: fn(&[u8]) -> u64) -> Vec<usize> {
    let mut remaining: Vec<usize> = (0..texts.len()).collect();
    let mut removal_order = Vec::with_capacity(texts.len());
    let measure_size_without = |remaining: &[usize], position: usize| {
        let mut other_texts: Vec<&[u8]> = remaining.iter().map(|&index| texts[index]).collect();
        other_texts.remove(position);
        measure_size(&other_texts.join(&b' '))
    };
    // `max_by_key` returns the last maximum, so the positions are reversed.
    while let Some(position) = (0..remaining.len())
        .rev()
        .max_by_key(|&position| measure_size_without(&remaining, position))
    {
        removal_order.push(remaining.remove(position));
    }
    removal_order
}

#[cfg(test)]
mod tests {
    use priolab_model::Seed;
    use rand::RngExt;

    use super::*;
    use crate::testing::SuiteFixture;

    fn generate_text(length: usize) -> String {
        let mut rng = Seed::new(length as u64).rng();
        (0..length).map(|_| rng.random_range('a'..='z')).collect()
    }

    #[test]
    fn every_compressor_orders_by_information_with_duplicate_last() {
        let texts = [400, 350, 400, 900].map(generate_text);
        for (name, _) in Compressor::NAMES {
            let order = SuiteFixture::with_texts(&texts).compute_order("i-tsd", &format!("compressor = '{name}'"));
            let lengths: Vec<usize> = order.iter().map(|&test| texts[test as usize].len()).collect();
            assert_eq!(lengths, [900, 400, 350, 400], "{name}");
        }
    }

    #[test]
    fn fast_code_runs_most_redundant_test_first() {
        let fixture = SuiteFixture::with_texts(&[400, 350, 400, 900].map(generate_text));
        assert_eq!(fixture.compute_order("i-tsd", ""), [3, 0, 1, 2]);
        assert_eq!(fixture.compute_order("i-tsd", "reading = 'fast-code'"), [0, 1, 2, 3]);
    }

    #[test]
    fn equal_and_empty_texts_follow_tie_rule() {
        for text in ["", "same text"] {
            assert_eq!(
                SuiteFixture::with_texts(&[text; 4]).compute_order("i-tsd", ""),
                [0, 1, 2, 3]
            );
        }
    }

    #[test]
    fn bzip2_size_matches_reference_implementation() {
        // Python: len(bz2.compress(b"test case prioritization " * 5000))
        assert_eq!(measure_bzip2_size(&b"test case prioritization ".repeat(5000)), 109);
    }
}
