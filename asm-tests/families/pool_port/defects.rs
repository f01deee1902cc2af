//! The defects of the originals. Every problem runs between guard pages and against the f64 result.

use harness::{assert_bits, check, check_line};
use problem::{Data, Op, Problem};

use super::every_kernel;

/// Checks a problem, and one output on the originals' own input, which is not scaled by 0.7.
#[track_caller]
fn assert_output(line: &str, index: usize, right: f32) {
    let got = check_line(line)[index] / 0.7;
    assert!((got - right).abs() < 2e-6, "output {index} is {got}, not {right}: {line}");
}

/// Checks the maximum and the average, under both divisors, at each `height,width`.
#[track_caller]
fn check_sizes(algorithm: &str, settings: &str, sizes: &[&str]) {
    for size in sizes {
        for (op, divisor) in [("max", ""), ("avg", ""), ("avg", "include_pad")] {
            check_line(&format!("{op}:{algorithm} 1,2,{size} {settings} {divisor}"));
        }
    }
}

#[track_caller]
fn check_input(line: &str, input: &[f32]) -> Vec<f32> {
    check(&line.parse().unwrap(), &Data { input: input.to_vec(), ..Data::default() })
}

const K2S2: &str = "kernel=2,2 stride=2,2";
const S1P1: &str = "pad=1,1,1,1";
const S2P1: &str = "stride=2,2 pad=1,1,1,1";

#[test]
fn v12_the_divisor_keeps_the_leading_padding() {
    assert_output("avg:Basic 1,1,1,1 pad=1,1,1,1 include_pad", 0, 0.0912699);
}

#[test]
fn v13_the_tail_of_an_odd_last_row_may_be_negative() {
    assert_output(&format!("max:Rows 1,1,1,7 {K2S2} ceil"), 3, -0.597182);
}

#[test]
fn v14_the_tiles_of_an_odd_last_row_may_be_negative() {
    assert_output(&format!("max:Rows 1,1,1,16 {K2S2} ceil"), 7, -0.240356);
}

#[test]
fn v15_a_clipped_2x2_window_divides_by_its_cells() {
    assert_output(&format!("avg:Rows 1,1,1,1 {K2S2} ceil"), 0, 0.821429);
    check_sizes("Rows", &format!("{K2S2} ceil"), &["3,11", "4,9", "3,8"]);
}

#[test]
fn v16_a_plane_may_have_one_row_or_column() {
    assert_output(&format!("avg:Rows 1,1,1,1 {S1P1} include_pad"), 0, 0.0912699);
    for settings in [S1P1, S2P1] {
        check_sizes("Rows", settings, &["1,1", "1,13", "6,1"]);
    }
}

#[test]
fn v17_the_divisor_may_leave_out_padding() {
    assert_output(&format!("avg:Rows 1,1,2,2 {S1P1}"), 0, 0.173932);
    check_line(&format!("avg:Rows 1,1,5,13 {S2P1}"));
}

#[test]
fn v18_the_overhang_of_ceil_mode_does_not_count() {
    assert_output(&format!("avg:Rows 1,1,2,2 {S2P1} ceil include_pad"), 1, -0.164072);
    check_line(&format!("avg:Rows 1,1,4,14 {S2P1} ceil include_pad"));
}

#[test]
fn v19_the_last_row_of_an_average_adds() {
    assert_output(&format!("avg:Rows 1,1,3,9 {S2P1} include_pad"), 6, 0.0685787);
}

#[test]
fn v20_one_column_at_stride_1() {
    assert_output(&format!("avg:Tiles 1,1,3,1 {S1P1}"), 1, 0.247306);
    check_sizes("Tiles", "pad=2,2,2,2", &["3,1", "7,1"]);
}

#[test]
fn v21_one_column_at_stride_2() {
    assert_output("avg:Tiles 1,1,3,1 stride=2,2 pad=0,1,0,1", 0, 0.247306);
    check_sizes("Tiles", S2P1, &["4,1", "10,1"]);
}

#[test]
fn v22_two_unpadded_columns_in_ceil_mode() {
    assert_output("avg:Tiles 1,1,1,2 stride=2,2 pad=1,0,1,0 ceil", 0, -0.0584062);
    check_sizes("Tiles", "stride=2,2 ceil", &["2,2", "4,2"]);
}

#[test]
fn v23_the_divisor_may_count_padding() {
    assert_output(&format!("avg:Tiles 1,1,1,2 {S1P1} include_pad"), 0, -0.0129792);
    check_line(&format!("avg:Tiles 1,1,9,15 {S2P1} include_pad"));
}

#[test]
fn m2_floor_mode_writes_no_extra_2x2_window() {
    check_sizes("Rows", K2S2, &["2,3", "3,2", "5,17"]);
}

#[test]
fn m3_floor_mode_writes_no_extra_3x3_window() {
    check_sizes("Rows", "stride=2,2", &["3,4", "4,3", "6,16"]);
}

#[test]
fn m12_3x3s1p1_reads_only_the_input() {
    check_sizes("Rows", S1P1, &["2,6", "3,7", "4,22"]);
}

#[test]
fn m13_3x3s2p1_reads_only_the_input() {
    check_sizes("Rows", S2P1, &["2,4", "3,9", "4,10", "2,25"]);
}

#[test]
fn m14_3x3s2p0_reads_only_the_input() {
    check_sizes("Rows", "stride=2,2 ceil", &["2,3", "3,9", "4,25"]);
}

#[test]
fn m15_the_last_tile_at_stride_1_reads_only_the_input() {
    check_sizes("Tiles", S1P1, &["1,3", "6,3", "6,21"]);
}

#[test]
fn m16_the_last_tile_at_stride_2_reads_only_the_input() {
    check_sizes("Tiles", "stride=2,2 pad=2,2,2,2", &["1,3", "7,3", "7,27"]);
}

#[test]
fn s2_a_maximum_starts_from_negative_infinity() {
    assert_eq!(check_input("max:Rows 1,1,1,1 global", &[f32::NEG_INFINITY]), [f32::NEG_INFINITY]);
    for problem in every_kernel(Op::Max, [7, 13]) {
        let output = check_input(&problem.to_string(), &[f32::NEG_INFINITY; 7 * 13]);
        assert!(output.iter().all(|&x| x == f32::NEG_INFINITY), "{problem}");
    }
}

#[test]
fn s3_a_single_output_may_be_negative_infinity() {
    let input = [f32::NEG_INFINITY; 12];
    assert_eq!(check_input("max:Rows 1,1,3,3 stride=2,2", &input[..9]), input[..1]);
    assert_eq!(check_input(&format!("max:Rows 1,1,3,4 {S2P1}"), &input), input[..4]);
}

#[test]
fn s4_a_maximum_keeps_nan_wherever_it_lies() {
    let output = check_input("max:Basic 1,1,2,2 kernel=2,2", &[9.0, f32::NAN, 1.0, 2.0]);
    assert_bits(&output, &[f32::NAN], "Basic");
    for problem in every_kernel(Op::Max, [4, 13]) {
        // Each channel has its NaN in another cell.
        let problem = Problem { input: [1, 52, 4, 13], out_channels: 52, ..problem };
        let mut data = Data::seeded(&problem).unwrap();
        data.input.iter_mut().step_by(53).for_each(|cell| *cell = f32::NAN);
        let output = check(&problem, &data);
        let mut planes = output.chunks(output.len() / 52);
        assert!(planes.all(|plane| plane.iter().any(|x| x.is_nan())), "{problem}");
    }
}

#[test]
fn s5_only_scalar_edges_keep_subnormals_on_armv7() {
    let tiled = if cfg!(target_arch = "arm") { 0.0 } else { 1e-40 };
    let output = check_input(&format!("max:Rows 1,1,2,10 {K2S2}"), &[1e-40; 20]);
    assert_bits(&output, &[tiled, tiled, tiled, tiled, 1e-40], K2S2);
}
