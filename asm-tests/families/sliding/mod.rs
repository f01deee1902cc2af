//! `ConvAlgorithm::SlidingWindow`.

use harness::draw::Draw;
use harness::{Family, assert_bits, check, check_line};
use neonconv::ConvAlgorithm::SlidingWindow;
use problem::{Data, Problem};

use crate::originals::{assert_gives, assert_scratch};

fn draw(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let channels = [draw.int(1..=3), draw.pick(&[1, 2, 3, 4, 5, 8, 9, 10])];
    Problem {
        stride: [draw.int(1..=2); 2],
        padding: if draw.one_in(4) { [0; 4] } else { draw.padding(3) },
        ..draw.conv(SlidingWindow, channels, size)
    }
}

const ASM: &[&str] = &[
    "port::sliding::s1::pair",
    "port::sliding::s1::last_row",
    "port::sliding::s1::single",
    "port::sliding::s2::octet",
    "port::sliding::s2::single",
    "port::sliding::edge::pixel",
];

family!(all, Family { draw, kernel: "sliding_3x3s", avx2: false, aarch64: ASM, armv7: ASM });

fn parse(problem: &str) -> (Problem, Data) {
    let problem = format!("conv:SlidingWindow {problem}").parse().unwrap();
    (problem, Data::seeded(&problem).unwrap())
}

/// Every check, at both strides.
#[track_caller]
fn check_strides(problem: &str) {
    check_line(&format!("conv:SlidingWindow {problem}"));
    check_line(&format!("conv:SlidingWindow {problem} stride=2,2"));
}

#[test]
fn v1_a_plane_narrower_than_the_kernel() {
    assert_gives("conv:SlidingWindow 1,1,4,1 pad=1,1,1,1", 0, -0.0336909);
}

#[test]
fn v2_three_rows_with_odd_padding() {
    assert_gives("conv:SlidingWindow 2,1,3,3 pad=1,1,1,1", 6, -0.0877942);
}

#[test]
fn v3_a_plane_narrower_than_the_kernel_at_stride_2() {
    assert_gives("conv:SlidingWindow 1,1,3,1 stride=2,2 pad=1,1,1,1", 0, -0.0336909);
}

#[test]
fn v4_a_narrow_tall_plane_at_stride_2() {
    assert_gives("conv:SlidingWindow 1,1,7,3 stride=2,2 pad=1,1,1,1", 4, 0.795184);
    check_line("conv:SlidingWindow 1,1,5,4 out=8 stride=2,2 pad=1,1,1,1");
}

#[test]
fn m1_an_output_of_any_length_is_not_overrun() {
    for problem in ["1,1,3,3", "1,1,3,3 out=2", "1,1,3,3 out=3", "1,1,3,9 out=3"] {
        check_strides(problem);
    }
}

#[test]
fn m4_stride_1_reads_no_input_past_the_end() {
    // The edges alone, then each loop with a last tile that ends where the input does.
    for problem in ["1,1,3,3", "1,1,4,6 out=2", "1,1,3,6 out=2", "1,1,4,6"] {
        check_line(&format!("conv:SlidingWindow {problem}"));
    }
}

#[test]
fn m5_stride_2_reads_no_input_past_the_end() {
    for problem in ["1,1,3,3", "1,1,3,9 out=8", "1,1,3,9"] {
        check_line(&format!("conv:SlidingWindow {problem} stride=2,2"));
    }
}

#[test]
fn m6_the_edges_read_no_weight_past_the_last_filter() {
    for problem in ["1,1,3,3", "1,2,3,3 out=2", "1,2,3,3 out=8"] {
        check_strides(problem);
    }
}

#[test]
fn s1_an_infinity_stays_out_of_the_windows_beside_it() {
    const INF: f32 = f32::INFINITY;
    for (stride, right) in [(1, &[6.0, INF, INF, INF][..]), (2, &[6.0, INF])] {
        let (problem, mut data) = parse(&format!("1,1,3,4 pad=0,1,0,1 stride={stride},{stride}"));
        data.weights.fill(1.0);
        data.input.fill(1.0);
        data.input[2] = INF;
        assert_bits(&check(&problem, &data), right, problem);
    }
}

#[test]
fn the_edges_flush_as_the_vector_unit_does() {
    // Products of normal operands that are subnormal, with the small factor on either side.
    for (input, weight) in [(1e-36, 1e-4), (1e-4, 1e-36)] {
        let (problem, mut data) = parse("1,1,3,3 out=9");
        data.input.fill(input);
        data.weights.fill(weight);
        let flushed = check(&problem, &data).iter().all(|&sum| sum == 0.0);
        assert_eq!(flushed, cfg!(target_arch = "arm"));
    }
}

#[test]
fn the_edges_keep_a_subnormal_sum() {
    // Two normal window sums that nearly cancel. The originals add them in scalar code.
    let (problem, mut data) = parse("1,2,3,3 out=1");
    data.weights.fill(1.0);
    data.input.fill(0.0);
    (data.input[0], data.input[9]) = (1.5 * f32::MIN_POSITIVE, -f32::MIN_POSITIVE);
    assert_bits(&check(&problem, &data), &[0.5 * f32::MIN_POSITIVE], problem);
}

#[test]
fn scratch_is_four_rows_or_a_window_of_each_channel() {
    assert_scratch("conv:SlidingWindow 1,2,56,56 pad=1,1,1,1", 4 * 56 + 16);
    assert_scratch("conv:SlidingWindow 1,64,5,5 out=1 stride=2,2", 9 * 64);
}

#[test]
fn several_eights_of_channels() {
    check_strides("1,2,9,13 out=19 pad=1,1,1,1 bias");
}
