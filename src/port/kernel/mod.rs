//! The originals' hot loops. As in [`crate::kernel`], each is a safe function that checks its slices.

pub(super) mod contract;
mod portable;

by_target! {
    aarch64: { mod aarch64; }
    armv7: { mod armv7; }
    x86_64: {}
    other: {}
}
