//! Pooling under `PoolAlgorithm::Auto`.

mod converting;
mod large;

use harness::draw::Draw;
use harness::{Family, assert_bits, assert_digests, check, check_bits, check_line};
use neonconv::Context;
use neonconv::PoolAlgorithm::Auto;
use problem::{Data, Op, Problem, Windows};

fn either(draw: &mut Draw, channels: usize, size: [usize; 2]) -> Problem {
    let (op, channels) = (draw.pick(&[Op::Max(Auto), Op::Average(Auto)]), draw.int(1..=channels));
    draw.pool(op, channels, size)
}

/// Any padding that the kernel allows.
fn padding(draw: &mut Draw, kernel: [usize; 2]) -> [usize; 4] {
    std::array::from_fn(|side| draw.int(0..=kernel[side % 2] - 1))
}

/// Widens the plane to one tile at least, which some paddings just reach.
fn small<const SIZE: usize, const STRIDE: usize>(draw: &mut Draw, [h, w]: [usize; 2]) -> Problem {
    let kernel = [if draw.one_in(6) { draw.int(1..=SIZE) } else { SIZE }, SIZE];
    let stride = [if draw.one_in(6) { draw.int(1..=4) } else { STRIDE }, STRIDE];
    let padding = padding(draw, kernel);
    let lead = if padding[1] == 1 && SIZE > STRIDE { 1 } else { 0 };
    let skipped = padding[1] % STRIDE * (1 - lead);
    let least = (3 * STRIDE + SIZE + skipped - lead - padding[3].min(1)).max(4);
    Problem { kernel, stride, padding, ..either(draw, 3, [h, least + w - 1]) }
}

fn global(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let problem = either(draw, 9, size);
    if draw.one_in(4) {
        // One sliding window over the whole plane, with padding that its divisor may count.
        let [top, left] = draw.ints(0..=1);
        let kernel = [size[0] + top, size[1] + left];
        return Problem { kernel, padding: [top, left, 0, 0], ..problem };
    }
    Problem { windows: Windows::Global, ..problem }
}

/// Any window on any plane, so the other paths get their share.
fn any(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let kernel = if draw.one_in(3) { [draw.int(2..=3); 2] } else { draw.ints(1..=5) };
    let dilation = if draw.one_in(3) { draw.ints(1..=4) } else { [1, 1] };
    let (stride, padding) = (draw.ints(1..=3), padding(draw, kernel));
    let channels = if size[0] <= 3 { 20 } else { 3 };
    Problem { kernel, stride, dilation, padding, ..either(draw, channels, size) }
}

/// Undilated windows that no sweep takes, on rows of four outputs at least.
fn undilated(draw: &mut Draw, [h, w]: [usize; 2]) -> Problem {
    let kernel = draw.pick(&[[5, 5], [1, 4], [1, 5], [4, 1], [2, 1], [1, 1], [4, 3], [2, 7]]);
    let stride = if draw.one_in(2) { [1, 1] } else { draw.ints(1..=4) };
    let padding = if draw.one_in(2) { [0; 4] } else { padding(draw, kernel) };
    let width = w + 3 * stride[1] + kernel[1] - 1;
    Problem { kernel, stride, padding, ..either(draw, 3, [h, width]) }
}

fn adaptive(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let kernel = size.map(|input| if draw.one_in(4) { input.div_ceil(2) } else { draw.int(1..=9) });
    Problem { windows: Windows::Adaptive, kernel, ..either(draw, 6, size) }
}

const fn family(
    draw: fn(&mut Draw, [usize; 2]) -> Problem,
    kernel: &'static str,
    asm: &'static [&'static str],
) -> Family {
    Family { draw, kernel, avx2: true, aarch64: asm, armv7: asm }
}

macro_rules! sweeps {
    ($($name:ident: $size:literal $stride:literal),+) => {$(
        family!(
            $name,
            family(
                small::<$size, $stride>,
                concat!("pool_", $size, "x", $size, "s", $stride),
                &[
                    concat!("pool::f32::sweep::max_", $size, "x", $size, "s", $stride),
                    concat!("pool::f32::sweep::average_", $size, "x", $size, "s", $stride),
                ],
            )
        );
    )+};
}

const GENERAL: &[&str] = &[
    "pool::f32::fold::max_16",
    "pool::f32::fold::max_4",
    "pool::f32::fold::average_16",
    "pool::f32::fold::average_4",
    "transpose::f32::transpose_4x4",
];

sweeps!(k2s1: 2 1, k2s2: 2 2, k3s1: 3 1, k3s2: 3 2);
family!(
    planes,
    family(global, "pool_global", &["pool::f32::global::max", "pool::f32::global::average"])
);
family!(flat, family(undilated, "pool_flat", GENERAL.split_at(4).0));
family!(any_window, family(any, "pool_", GENERAL));
family!(adaptive_windows, family(adaptive, "pool_", GENERAL));

#[test]
fn digests() {
    assert_digests(include_str!("../../digests/pool.txt"), 46);
}

#[test]
fn large_planes_go_in_blocks() {
    for op in ["max", "avg"] {
        for settings in [
            // Blocks of columns, the last narrower than a tile.
            "1,1,3,1026 pad=1,1,1,1",
            "1,1,3,1027 stride=2,2 pad=1,1,1,1",
            "1,1,2,513 kernel=2,2 pad=1,1,1,1",
            // More bands than one call takes.
            "1,3,13,11 kernel=2,3 pad=1,1,1,1",
            // Blocks of rows, of channels and of columns, and windows wider than a block.
            "1,1,37,150 kernel=2,4 pad=1,3,1,2",
            "1,35,2,135 kernel=2,5 stride=1,3 dilation=1,2 pad=0,4,1,4 ceil",
            "1,1,37,150 kernel=2,4 dilation=2,1 pad=1,3,1,2",
            "1,2,60,400 kernel=5,5 stride=2,1 pad=2,2,2,2 ceil",
            "1,2,1,5000 kernel=1,4 stride=1,3 pad=0,1,0,2 ceil",
            "1,1,9,2000 kernel=2,3 dilation=1,450 stride=1,7",
            "1,2,5,301 adaptive kernel=3,140",
            "1,1,3,50 adaptive kernel=35,170",
        ] {
            check_bits(&format!("{op}:Auto {settings}"));
        }
    }
}

#[test]
fn wild_settings_need_little_scratch() {
    for op in ["max", "avg"] {
        for settings in [
            "1,2,5,9 stride=400000000,400000000",
            "1,2,5,9 stride=400000000,1 pad=1,1,1,1",
            "1,2,5,9 kernel=200000000,200000000 stride=99999999,99999999 \
             pad=199999999,199999999,199999999,199999999",
            "1,2,5,9 kernel=2,2 dilation=200000000,200000000 stride=300000000,300000000 ceil",
        ] {
            let problem: Problem = format!("{op}:Auto {settings}").parse().unwrap();
            let (mut context, data) = (Context::new(), Data::seeded(&problem).unwrap());
            let output = problem.run(&mut context, &data).unwrap();
            assert_bits(&output, &harness::reference(&problem, &data), problem);
            assert!(context.scratch_bytes() < 1024, "{context:?}: {problem}");
        }
    }
}

#[test]
fn scratch_does_not_grow_with_the_image() {
    for settings in ["pad=1,1,1,1", "kernel=2,4 stride=2,3", "kernel=2,4 stride=2,5"] {
        let scratch = |size| {
            let problem: Problem = format!("max:Auto 1,1,{size} {settings}").parse().unwrap();
            let mut context = Context::new();
            problem.run(&mut context, &Data::seeded(&problem).unwrap()).unwrap();
            context.scratch_bytes()
        };
        assert_eq!(scratch("64,520"), scratch("70,1100"), "{settings}");
    }
}

#[test]
fn a_window_that_misses_the_input() {
    for settings in ["kernel=2,1 dilation=2,1 pad=1,0,1,0", "kernel=1,2 dilation=1,2 pad=0,1,0,1"] {
        for (op, divisor, want) in
            [("max", "", f32::NEG_INFINITY), ("avg", "", f32::NAN), ("avg", "include_pad", 0.0)]
        {
            let line = format!("{op}:Auto 1,5,1,1 {settings} {divisor}");
            assert_bits(&check_line(&line), &[want; 5], line);
        }
    }
}

/// The first output for an input of `rest`, but for some cells.
fn first_output(line: &str, rest: f32, cells: &[(usize, f32)]) -> [f32; 1] {
    let problem: Problem = line.parse().unwrap();
    let mut input = vec![rest; problem.shape().unwrap().len()];
    cells.iter().for_each(|&(index, value)| input[index] = value);
    [check(&problem, &Data { input, ..Data::default() })[0]]
}

#[test]
fn an_average_keeps_the_documented_order() {
    // The ones survive only if the two large cells cancel first.
    let big = 2f32.powi(30);
    let column = first_output("avg:Auto 1,1,2,8 kernel=2,2", 1.0, &[(0, big), (8, -big)]);
    assert_bits(&column, &[2.0 / 4.0], "columns come first");
    let lane = first_output("avg:Auto 1,1,4,4 global", 1.0, &[(0, big), (8, -big)]);
    assert_bits(&lane, &[14.0 / 16.0], "a lane takes every eighth cell");
}

#[test]
fn every_cell_can_decide_a_maximum() {
    for (settings, width, window) in [
        ("1,1,3,17 stride=2,2", 17, [3, 3]),
        ("1,1,3,17", 17, [3, 3]),
        ("1,1,2,17 kernel=2,2 stride=2,2", 17, [2, 2]),
        ("1,8,2,17 kernel=2,4", 17, [2, 4]),
        ("1,1,3,7 global", 7, [3, 7]),
        ("1,1,3,17 stride=2,2 f16", 17, [3, 3]),
        ("1,1,2,17 kernel=2,2 f16", 17, [2, 2]),
        ("1,1,3,7 global f16", 7, [3, 7]),
    ] {
        let line = format!("max:Auto {settings}");
        for cell in (0..window[0]).flat_map(|y| (0..window[1]).map(move |x| y * width + x)) {
            for (rest, winner) in [(-0.0, 0.0), (f32::INFINITY, f32::NAN), (1.0, -f32::NAN)] {
                assert_bits(&first_output(&line, rest, &[(cell, winner)]), &[winner], &line);
            }
        }
    }
}
