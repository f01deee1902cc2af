//! The loops that pooling kernels share.

#![allow(
    dead_code,
    unused_imports,
    unused_macros,
    reason = "some targets have only portable kernels"
)]

mod convert;
mod global;
mod strips;
mod sweep;

pub(in crate::kernel) use convert::in_eights;
pub(in crate::kernel) use global::{BytePlanes, by_fours, in_fours};
pub(in crate::kernel) use strips::{Strip, sweep_strips};
