//! Digests of outputs, and the files that hold the right ones.
//!
//! A line of such a file is `AARCH64 ARMV7 PROBLEM`: two digests in hexadecimal, or `-` where that
//! architecture has none. Every target but armv7 must match the first. `#` starts a comment line.

use crate::problem::Problem;

/// 64-bit FNV-1a of the little-endian bytes, with every NaN as `0x7fc00000`.
pub fn digest(values: &[f32]) -> u64 {
    let bits = values.iter().map(|x| if x.is_nan() { 0x7fc0_0000 } else { x.to_bits() });
    bits.flat_map(u32::to_le_bytes).fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

/// The problems of a file that have a digest for this target. Panics on a malformed line.
pub fn entries(file: &str) -> impl Iterator<Item = (Problem, u64)> {
    file.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).filter_map(|line| {
        let fields: Vec<_> = line.splitn(3, ' ').collect();
        let expected = fields[usize::from(cfg!(target_arch = "arm"))];
        let problem = fields[2].parse().unwrap_or_else(|error| panic!("{error} in `{line}`"));
        (expected != "-").then(|| (problem, u64::from_str_radix(expected, 16).expect("a digest")))
    })
}
