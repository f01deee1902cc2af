//! Convolutions with one input channel to a group, under `ConvAlgorithm::Auto`.

use harness::draw::Draw;
use harness::{Family, assert_digests, check_bits, check_line};
use neonconv::Context;
use neonconv::ConvAlgorithm::Auto;
use problem::{Data, Problem};

/// The first and the last input channel take other paths than those between them.
fn depthwise(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let [groups, multiplier] = draw.pick(&[[1, 1], [1, 2], [2, 1], [3, 1], [3, 1], [2, 2]]);
    Problem { groups, ..draw.conv(Auto, [groups, groups * multiplier], size) }
}

/// Mostly what the tiles take; the smallest planes are staged.
fn tiled(draw: &mut Draw, [height, width]: [usize; 2]) -> Problem {
    let (size, stride) = (draw.pick(&[3, 3, 5]), draw.int(1..=2));
    let padding = if draw.one_in(2) { [size / 2; 4] } else { draw.ints(0..=size / 2) };
    let problem = depthwise(draw, [height + 2 * stride, width + stride]);
    let input = [1, problem.input[1], problem.input[2], problem.input[3]];
    Problem { input, kernel: [size; 2], stride: [stride; 2], padding, ..problem }
}

fn staged(draw: &mut Draw, size: [usize; 2]) -> Problem {
    Problem {
        kernel: [draw.int(1..=3), draw.pick(&[1, 2, 2, 4])],
        stride: draw.ints(1..=4).map(|step: usize| step.saturating_sub(1).max(1)),
        dilation: draw.ints(1..=3),
        padding: draw.padding(3),
        ..depthwise(draw, size)
    }
}

const TILES: &[&str] = &[
    "depthwise::tiles::k3s1::{{closure}}",
    "depthwise::tiles::k3s2::{{closure}}",
    "depthwise::tiles::k5s1::{{closure}}",
    "depthwise::tiles::k5s2::{{closure}}",
];
const RUNS: &[&str] = &["depthwise::runs::any::{{closure}}"];

family!(
    tiles,
    Family { draw: tiled, kernel: "depthwise_", avx2: true, aarch64: TILES, armv7: TILES }
);
family!(
    runs,
    Family { draw: staged, kernel: "depthwise_staged", avx2: true, aarch64: RUNS, armv7: RUNS }
);

#[test]
fn digests() {
    assert_digests(include_str!("../../digests/depthwise.txt"), 40);
}

fn parse(line: &str) -> (Problem, Data) {
    let problem = line.parse().unwrap();
    (problem, Data::seeded(&problem).unwrap())
}

#[test]
fn common_layers_run_in_tiles() {
    for (size, stride, plane) in [(3, 1, 7), (3, 2, 14), (5, 1, 7), (5, 2, 14)] {
        let pad = size / 2;
        let line = format!(
            "conv:Auto 1,4,{plane},{plane} groups=4 kernel={size},{size} stride={stride},{stride} \
             pad={pad},{pad},{pad},{pad} bias scale residual act=hardswish"
        );
        let (problem, data) = parse(&line);
        let name = problem.build(&data).unwrap().kernel_name(problem.shape().unwrap());
        assert!(name.contains(&format!("/depthwise_{size}x{size}s{stride}")), "{name}");
        check_line(&line);
    }
}

#[test]
fn wild_strides_dilations_and_padding_need_little_scratch() {
    let far = 1 << 27;
    for settings in [
        format!("stride={far},{far} pad={far},{far},{far},{far}"),
        format!("dilation={far},{far} pad={far},{far},{far},{far}"),
        format!("stride={far},1 dilation=3,{far} pad={far},{far},{far},{far}"),
        format!("stride={},{far} dilation={far},{} pad={far},{far},{far},{far}", far - 1, far / 2),
        format!("stride={0},{0}", usize::MAX),
    ] {
        let line = format!("conv:Auto 1,2,5,37 out=4 groups=2 {settings} bias residual");
        check_line(&line);
        let ((problem, data), mut context) = (parse(&line), Context::new());
        problem.run(&mut context, &data).unwrap();
        assert!(context.scratch_bytes() < 32 << 10, "{line}");
    }
}

#[test]
fn staged_planes_go_in_blocks() {
    // Blocks of rows and of columns, of narrow rows, of channels, and a kernel beyond the budget.
    check_bits("conv:Auto 1,1,37,301 kernel=2,2 dilation=2,3 pad=1,2,3,4 bias residual act=relu");
    check_bits("conv:Auto 1,2,150,19 groups=2 kernel=2,3 pad=1,1,0,1 scale residual");
    check_bits("conv:Auto 1,45,7,7 out=90 groups=45 kernel=1,3 pad=0,1,0,1 bias");
    check_bits("conv:Auto 1,1,70,140 kernel=70,2 pad=0,1,1,0 bias");
    check_bits("conv:Auto 1,2,9,14 groups=2 kernel=21,21 pad=10,10,10,10 bias residual");
    check_bits("conv:Auto 1,1,66,130 kernel=65,65 stride=65,65 bias");
}

#[test]
#[cfg(feature = "threads")]
fn narrow_tiles_stay_in_their_threads_rows() {
    use harness::threads;
    for shape in ["1,1,61,7", "1,1,40,5", "1,20,6,6 out=60 groups=20"] {
        let line = format!("conv:Auto {shape} pad=1,1,1,1 bias residual");
        check_line(&line);
        threads::check(line.parse().unwrap(), threads::HALVED_IMAGES);
    }
}
