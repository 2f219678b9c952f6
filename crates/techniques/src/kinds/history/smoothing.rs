//! Techniques that update each priority by a recurrence over sessions: KP, CC and VC.

pub(in crate::kinds) mod cc;
mod deferral;
mod exponents;
pub(in crate::kinds) mod kp;
pub(in crate::kinds) mod kp_failures;
pub(in crate::kinds) mod kp_functions;
pub(in crate::kinds) mod kp_sampled;
mod storage;
pub(in crate::kinds) mod vc;
