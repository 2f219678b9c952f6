//! Techniques that rank tests by coverage or by coverage diversity.

pub(super) mod additional;
pub(super) mod art;
pub(super) mod art_fixed;
pub(super) mod fast;
pub(super) mod fep;
pub(super) mod total;
