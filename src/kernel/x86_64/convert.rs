//! Converting between f32 and f16. `half` finds F16C only with `std`.

use half::f16;

use crate::cpu::{Avx2, Portable};
use crate::kernel::api::convert::ConvertKernels;
use crate::kernel::api::gather::whole_tiles;
use crate::kernel::x86_64::lane::{Lane, narrow, widen};

impl ConvertKernels for Avx2 {
    fn narrow(self, to: &mut [f16], from: &[f32]) {
        let (tiles, rest) = whole_tiles(to, from);
        // SAFETY: the token proves AVX2, FMA and F16C.
        unsafe { convert(tiles.0, tiles.1) };
        Portable.narrow(rest.0, rest.1);
    }

    fn widen(self, to: &mut [f32], from: &[f16]) {
        let (tiles, rest) = whole_tiles(to, from);
        // SAFETY: the token proves AVX2, FMA and F16C.
        unsafe { convert(tiles.0, tiles.1) };
        Portable.widen(rest.0, rest.1);
    }
}

#[target_feature(enable = "avx2,fma,f16c")]
fn convert<A: Lane, B: Lane>(to: &mut [[A; 8]], from: &[[B; 8]]) {
    for (to, from) in to.iter_mut().zip(from) {
        *to = narrow(widen(from));
    }
}
