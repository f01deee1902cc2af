//! `PoolAlgorithm::Basic`, `Rows` and `Tiles`.

mod defects;

use harness::draw::Draw;
use harness::{Family, assert_bits, assert_digests, check, check_bits, check_line, reference};
use neonconv::Context;
use neonconv::PoolAlgorithm::{self, Basic, Rows, Tiles};
use problem::{Data, Op, Problem, Windows};

fn pool(draw: &mut Draw, algorithm: PoolAlgorithm, size: [usize; 2]) -> Problem {
    let (op, channels) =
        (draw.pick(&[Op::Max(algorithm), Op::Average(algorithm)]), draw.int(1..=2));
    draw.pool(op, channels, size)
}

fn basic(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let problem = pool(draw, Basic, size);
    if draw.one_in(8) {
        return Problem { windows: Windows::Global, ..problem };
    }
    let kernel: [usize; 2] = draw.ints(1..=5);
    let padding = std::array::from_fn(|side| draw.int(0..=kernel[side % 2] - 1));
    Problem { kernel, padding, stride: draw.ints(1..=4), ..problem }
}

/// The kernel size, stride and padding of each row kernel.
const ROW_KERNELS: [[usize; 3]; 4] = [[2, 2, 0], [3, 1, 1], [3, 2, 0], [3, 2, 1]];

fn with_window(problem: Problem, [kernel, stride, padding]: [usize; 3]) -> Problem {
    Problem { kernel: [kernel; 2], stride: [stride; 2], padding: [padding; 4], ..problem }
}

fn rows(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let problem = pool(draw, Rows, size);
    if draw.one_in(9) {
        return Problem { windows: Windows::Global, ..problem };
    }
    with_window(problem, draw.pick(&ROW_KERNELS))
}

fn tiles(draw: &mut Draw, size: [usize; 2]) -> Problem {
    Problem { stride: [draw.int(1..=2); 2], padding: draw.padding(2), ..pool(draw, Tiles, size) }
}

/// The paths of the asm functions `$prefix$suffix`, for the maximum and for the average.
macro_rules! twins {
    ($($path:literal,)* $([$prefix:literal $suffix:literal])+) => {
        &[
            $(concat!("port::pool::", $path),)*
            $(
                concat!("port::pool::", $prefix, "max", $suffix),
                concat!("port::pool::", $prefix, "average", $suffix),
            )+
        ]
    };
}

const ROWS_AARCH64: &[&str] = twins!(
    "global::max", "global::sum",
    ["k2s2::" "_1"] ["k2s2::" "_2"] ["k3s1::" "_1"] ["k3s1::" "_2"] ["k3s1::" "_3"]
    ["k3s2::" "_1"] ["k3s2::" "_2"] ["k3s2::" "_3"]
);
const ROWS_ARMV7: &[&str] = twins!(
    "global::max", "global::sum",
    ["k2s2::" "_1"] ["k2s2::" "_2"] ["k3s1::" "_1"] ["k3s1::" "_2"] ["k3s1::" "_3"]
    ["k3s2::p1_" "_1"] ["k3s2::p1_" "_2"] ["k3s2::p1_" "_3"] ["k3s2::p0_" "_2"] ["k3s2::p0_" "_3"]
);
const TILES: &[&str] = twins!(
    ["tiles::" "::s1_tall"] ["tiles::" "::s1_single"]
    ["tiles::" "::s2_tall"] ["tiles::" "::s2_single"]
    ["tiles::" "::s1_clipped_1"] ["tiles::" "::s1_clipped_2"]
    ["tiles::" "::s2_clipped_1"] ["tiles::" "::s2_clipped_2"]
    ["sides::" "::s1_tall_one"] ["sides::" "::s1_tall_two"]
    ["sides::" "::s2_tall_one"] ["sides::" "::s2_tall_two"]
    ["sides::" "::s1_single_one"] ["sides::" "::s1_single_two"]
    ["sides::" "::s2_single_one"] ["sides::" "::s2_single_two"]
);

family!(basic, Family { draw: basic, kernel: "basic", avx2: false, aarch64: &[], armv7: &[] });
family!(
    rows,
    Family { draw: rows, kernel: "rows_", avx2: false, aarch64: ROWS_AARCH64, armv7: ROWS_ARMV7 }
);
family!(tiles, Family { draw: tiles, kernel: "tiles_", avx2: false, aarch64: TILES, armv7: TILES });

/// A problem of each size for every kernel of every algorithm.
fn every_kernel(op: fn(PoolAlgorithm) -> Op, [h, w]: [usize; 2]) -> Vec<Problem> {
    let new = |algorithm| Problem { ceil_mode: true, ..Problem::new(op(algorithm), [1, 1, h, w]) };
    let mut problems = Vec::from(ROW_KERNELS.map(|window| with_window(new(Rows), window)));
    problems
        .extend([[3, 1, 2], [3, 2, 1], [3, 2, 2]].map(|window| with_window(new(Tiles), window)));
    problems.push(with_window(new(Basic), [3, 2, 1]));
    problems.extend([Basic, Rows].map(|a| Problem { windows: Windows::Global, ..new(a) }));
    problems
}

/// The random draws give each kernel only a share of the widths and of the special values.
#[test]
fn every_kernel_at_every_tail_with_zeros_and_subnormals() {
    let (mut draw, mut context) = (Draw::new(0), Context::new());
    for width in 2..=19 {
        let size = [6 + width % 3, width];
        for problem in [Op::Max, Op::Average].into_iter().flat_map(|op| every_kernel(op, size)) {
            let plain = Data::seeded(&problem).unwrap().input;
            let zeros = plain.iter().map(|_| if draw.one_in(6) { 0.0 } else { -0.0 }).collect();
            let tiny = plain.iter().map(|x| x * 4.0 * f32::MIN_POSITIVE).collect();
            for input in [plain, zeros, tiny] {
                let data = Data { input, ..Data::default() };
                let output = problem.run(&mut context, &data).unwrap();
                assert_bits(&output, &reference(&problem, &data), problem);
            }
        }
    }
}

#[test]
fn tall_planes_go_in_several_strips() {
    for problem in every_kernel(Op::Average, [131, 42]) {
        check_bits(&problem.to_string());
    }
}

#[test]
fn a_ceil_mode_kernel_may_be_larger_than_the_input() {
    for op in ["max", "avg"] {
        for algorithm in ["Basic", "Rows", "Tiles"] {
            for size in ["2,2", "2,13", "9,2"] {
                check_line(&format!("{op}:{algorithm} 2,2,{size} stride=2,2 ceil include_pad"));
            }
        }
        check_line(&format!("{op}:Rows 2,2,1,1 kernel=2,2 stride=2,2 ceil"));
    }
}

#[test]
fn a_huge_basic_window_costs_only_its_cells() {
    let huge = 1 << 26;
    let problem = Problem {
        kernel: [huge; 2],
        stride: [huge; 2],
        padding: [huge - 1; 4],
        count_include_pad: true,
        ..Problem::new(Op::Average(Basic), [1, 1, 2, 2])
    };
    let data = Data { input: vec![1.0, 2.0, 3.0, 4.0], ..Data::default() };
    let want: Vec<_> = data.input.iter().map(|x| x / (huge as f32).powi(2)).collect();
    assert_bits(&problem.run(&mut Context::new(), &data).unwrap(), &want, problem);
    assert_bits(&reference(&problem, &data), &want, problem);
}

/// The digests are those of the compiled `mobile_s1_avg`.
#[test]
fn the_sides_of_65544_rows_have_the_bits_of_the_original() {
    assert_digests("f4c504cc7d097f01 f4c504cc7d097f01 avg:Tiles 1,1,65546,2 pad=0,1,0,1 seed=1", 1);
}

#[test]
#[cfg(feature = "threads")]
fn threads_may_cut_through_a_tall_tile() {
    use harness::threads;
    for problem in every_kernel(Op::Average, [21, 9]) {
        let one_plane = Problem { input: [1, 1, 21, 9], out_channels: 1, ..problem };
        threads::check(one_plane, threads::HALVED_IMAGES);
    }
}

#[test]
fn every_kernel_takes_a_batch_of_single_cells() {
    for problem in [Op::Max, Op::Average].into_iter().flat_map(|op| every_kernel(op, [1, 1])) {
        // No mode fits an unpadded 3x3 window on one cell.
        if (problem.windows, problem.kernel, problem.padding) == (Windows::Sliding, [3; 2], [0; 4])
        {
            continue;
        }
        let problem = Problem { input: [2, 2, 1, 1], out_channels: 2, ..problem };
        let input = vec![-1.5, f32::NAN, 0.25, f32::INFINITY];
        let output = check(&problem, &Data { input: input.clone(), ..Data::default() });
        let want: Vec<_> = input.iter().flat_map(|&cell| vec![cell; output.len() / 4]).collect();
        assert_bits(&output, &want, problem);
    }
}
