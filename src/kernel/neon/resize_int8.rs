//! The kernels of a resize of bytes, around the asm in each ISA's `resize.rs`.

use crate::cpu::{Neon, Portable};
use crate::kernel::api::gather::tiles;
use crate::kernel::api::resize::{BYTE_LANES, Int8ResizeKernels, check_shuffle_rows};
use crate::quant::ROUNDER;

impl Int8ResizeKernels for Neon {
    #[inline(always)]
    fn shuffle_rows(
        self,
        to: (&mut [u8], usize),
        from: &[u8],
        offsets: &[usize],
        lanes: &[u8; BYTE_LANES],
    ) {
        if !offsets.is_empty() {
            shuffle_rows(self, to, from, offsets, lanes);
        }
    }

    #[inline(always)]
    fn blend_to_bytes(self, to: &mut [u8], from: [&[f32]; 2], weights: [f32; 2], flip: u8) {
        match to.len() {
            BYTE_LANES.. => blend_to_bytes(self, to, from, weights, flip),
            _ => Portable.blend_to_bytes(to, from, weights, flip),
        }
    }
}

#[inline(always)]
fn shuffle_rows(
    _: Neon,
    (to, pitch): (&mut [u8], usize),
    from: &[u8],
    offsets: &[usize],
    lanes: &[u8; BYTE_LANES],
) {
    assert!(!offsets.is_empty());
    check_shuffle_rows((to, pitch), from, offsets);
    // SAFETY: the check covers each vector.
    unsafe {
        neon_asm!(
            int8_shuffle_rows!(),
            to = inout(reg) to.as_mut_ptr() => _,
            pitch = in(reg) pitch,
            from = in(reg) from.as_ptr(),
            offsets = inout(reg) offsets.as_ptr() => _,
            count = inout(reg) offsets.len() => _,
            lanes = in(reg) lanes,
            at = out(reg) _,
        );
    }
}

#[inline(always)]
fn blend_to_bytes(_: Neon, to: &mut [u8], [a, b]: [&[f32]; 2], [of_a, of_b]: [f32; 2], flip: u8) {
    assert!(to.len() >= BYTE_LANES && a.len() == to.len() && b.len() == to.len());
    // Adding the top bit of a byte inverts it, and moves no tie.
    let constants = &[[of_a, of_b, of_a, of_b], [ROUNDER + f32::from(flip); 4]];
    for x in tiles(to.len(), BYTE_LANES) {
        // SAFETY: the tile lies within all three rows.
        unsafe {
            neon_asm!(
                int8_blend_tile!(),
                to = in(reg) to.as_mut_ptr().add(x),
                a = in(reg) a.as_ptr().add(x),
                b = in(reg) b.as_ptr().add(x),
                constants = in(reg) constants,
            );
        }
    }
}
