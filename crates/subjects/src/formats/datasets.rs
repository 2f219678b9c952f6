//! Formats of published research datasets.

pub mod aga;
pub mod bertolino;
pub mod coleman;
pub mod fast;
pub mod ling;
pub mod lrts;
pub mod modificare;
pub mod pickle;
pub mod rtptorrent;
pub mod sir;
pub mod sir_fep;
pub mod sir_releases;
pub mod tcp_ci;
