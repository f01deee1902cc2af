//! `ConvAlgorithm::SlidingWindowPacked`.

use neonconv::ConvAlgorithm::SlidingWindowPacked;

use crate::harness::draw::Draw;
use crate::harness::{Family, check_bits, check_line};
use crate::problem::Problem;

fn draw<const STRIDE: usize>(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let channels = [draw.int(1..=4), draw.int(1..=9)];
    Problem {
        stride: [STRIDE; 2],
        padding: draw.padding(3),
        ..draw.conv(SlidingWindowPacked, channels, size)
    }
}

const S1: &[&str] = &["packed::s1::quad", "packed::s1::single", "common::finish_16"];
const S2: &[&str] = &["packed::s2::quad", "packed::s2::single"];

family!(
    s1,
    Family { draw: draw::<1>, kernel: "packed_3x3s1", avx2: false, aarch64: S1, armv7: S1 }
);
family!(
    s2,
    Family { draw: draw::<2>, kernel: "packed_3x3s2", avx2: false, aarch64: S2, armv7: S2 }
);

#[test]
fn rows_that_outgrow_the_cache_go_in_blocks() {
    // Staging rounds each row of one pixel up to a whole tile, so these are cheap for their size.
    check_bits("conv:SlidingWindowPacked 1,2800,9,1 out=5 pad=1,1,1,1 bias residual act=relu");
    check_bits("conv:SlidingWindowPacked 1,2800,7,1 out=5 stride=2,2 pad=3,1,4,1 bias");
}

#[test]
fn m7_the_sums_loaded_ahead_lie_in_the_scratch() {
    check_line("conv:SlidingWindowPacked 1,1,1,2 out=8 pad=2,2,2,2 act=relu");
}
