//! `ConvAlgorithm::SlidingWindowPacked`.

use harness::draw::Draw;
use harness::{Family, check_bits, check_line};
use neonconv::ConvAlgorithm::SlidingWindowPacked;
use problem::Problem;

use crate::originals::assert_scratch;

fn draw<const STRIDE: usize>(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let channels = [draw.int(1..=4), draw.int(1..=9)];
    Problem {
        stride: [STRIDE; 2],
        padding: draw.padding(3),
        ..draw.conv(SlidingWindowPacked, channels, size)
    }
}

const S1: &[&str] = &[
    "port::packed::s1::quad",
    "port::packed::s1::single",
    "port::packed::sums::repeat",
    "port::packed::sums::transpose",
    "epilogue::epilogue_4_vectors",
];
const S2: &[&str] = &["port::packed::s2::quad", "port::packed::s2::single"];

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
    // The other loops load ahead too.
    check_line("conv:SlidingWindowPacked 1,1,4,10 out=5");
    check_line("conv:SlidingWindowPacked 1,1,5,17 out=5 stride=2,2");
}

#[test]
fn scratch_is_the_originals_and_the_loads_ahead() {
    // Staged rows of two channels, the sums of four, and 16 floats after each.
    let line = "conv:SlidingWindowPacked 1,2,56,56 out=1 pad=1,1,1,1";
    assert_scratch(line, 58 * 2 * 58 + 4 * 56 * 56 + 32);
    assert_scratch(&format!("{line} stride=2,2"), 57 * 2 * 57 + 4 * 28 * 28 + 32);
}
