//! Convolutions with one input channel to a group, under `ConvAlgorithm::Auto`.

mod f16;
mod int8;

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

/// Mostly what the direct tiles take; the smallest planes are packed.
fn direct(draw: &mut Draw, [height, width]: [usize; 2]) -> Problem {
    let (size, stride) = (draw.pick(&[3, 3, 5]), draw.int(1..=2));
    let down = if size == 3 && draw.one_in(4) { 3 - stride } else { stride };
    let height = if draw.one_in(3) { height + 6 * down } else { height };
    let padding = if draw.one_in(2) { [size / 2; 4] } else { draw.ints(0..=size / 2) };
    let problem = depthwise(draw, [height + 2 * down, width + stride]);
    let input = [1, problem.input[1], problem.input[2], problem.input[3]];
    Problem { input, kernel: [size; 2], stride: [down, stride], padding, ..problem }
}

fn packed(draw: &mut Draw, size: [usize; 2]) -> Problem {
    Problem {
        kernel: [draw.int(1..=3), draw.pick(&[1, 2, 2, 4])],
        stride: draw.ints(1..=4).map(|step: usize| step.saturating_sub(1).max(1)),
        dilation: draw.ints(1..=3),
        padding: draw.padding(3),
        ..depthwise(draw, size)
    }
}

/// Eight channels or more, on rows that are short or strided.
fn channels_last(draw: &mut Draw, [height, width]: [usize; 2]) -> Problem {
    let groups = draw.pick(&[8, 8, 9, 17]);
    let problem = draw.conv(Auto, [groups; 2], [height.div_ceil(3), width.div_ceil(3)]);
    let (stride, dilation) = (draw.ints(1..=2), draw.ints(1..=2));
    let kernel = [draw.int(2..=3), draw.pick(&[2, 4])];
    Problem { groups, kernel, stride, dilation, padding: draw.padding(2), ..problem }
}

const AARCH64_DIRECT: &[&str] = &[
    "depthwise::f32::direct::k3s1_7rows::tile",
    "depthwise::f32::direct::k3s2_7rows::tile",
    "depthwise::f32::direct::k3s1x2::tile",
    "depthwise::f32::direct::k3s2x1::tile",
    "depthwise::f32::direct::k3s1::tile",
    "depthwise::f32::direct::k3s2::tile",
    "depthwise::f32::direct::k5s1::tile",
    "depthwise::f32::direct::k5s2::tile",
];
/// armv7 has no tiles of seven rows.
const ARMV7_DIRECT: &[&str] = AARCH64_DIRECT.split_at(2).1;
const CHANNELS_LAST: &[&str] = &["depthwise::f32::channels_last::convolve"];
const PACKED: &[&str] = &["depthwise::f32::packed::convolve"];

family!(
    direct_tiles,
    Family {
        draw: direct,
        kernel: "depthwise_",
        avx2: true,
        aarch64: AARCH64_DIRECT,
        armv7: ARMV7_DIRECT
    }
);
family!(
    packed_tiles,
    Family { draw: packed, kernel: "depthwise_packed", avx2: true, aarch64: PACKED, armv7: PACKED }
);

family!(
    channels_last_tiles,
    Family {
        draw: channels_last,
        kernel: "depthwise_channels_last",
        avx2: true,
        aarch64: CHANNELS_LAST,
        armv7: CHANNELS_LAST
    }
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
fn an_output_beyond_the_cache() {
    check_bits("conv:Auto 1,1,2051,128 pad=1,1,1,1 bias");
}

#[test]
fn a_second_pass_takes_each_output_once() {
    // Bands with a short last one, groups of planes, and channels-last groups that overlap.
    for shape in ["3,10,1100 groups=3", "1,2100,5", "200,7,7 groups=200", "125,3,3 groups=125"] {
        check_bits(&format!("conv:Auto 1,{shape} pad=1,1,1,1 bias residual act=sigmoid"));
    }
}

#[test]
fn channels_last_planes_and_signals() {
    for settings in [
        "1,1 pad=1,1,1,1",
        "1,3 pad=1,1,1,1",
        "3,3 pad=1,1,1,1",
        "5,5 pad=1,1,1,1",
        "6,6 stride=2,2 pad=1,1,1,1",
        "7,7 kernel=7,7 pad=3,3,3,3",
        "5,33 dilation=2,2 pad=2,2,2,2",
        // Pieces of a signal, of which some are all padding.
        "1,1300 kernel=1,9 stride=1,4 pad=0,4,0,4",
        "1,1030 kernel=1,3 stride=1,3",
        "1,5 kernel=1,4 stride=1,3 pad=0,1200,0,0",
    ] {
        let line = format!("conv:Auto 1,9,{settings} groups=9 bias scale residual act=silu");
        let (problem, data) = parse(&line);
        let name = problem.build(&data).unwrap().kernel_name(problem.shape().unwrap());
        assert!(name.contains("/depthwise_channels_last"), "{name}: {line}");
        check_bits(&line);
    }
}

#[test]
fn long_signals_and_wide_images_need_little_scratch() {
    for settings in [
        "1,1,48001 kernel=1,1024 stride=1,64",
        "1,1,3001 kernel=1,1024",
        "8,1,48001 groups=8 kernel=1,1024 stride=1,512",
        "1,1,48020 kernel=1,48000",
        "1,2,48020 kernel=1,48000",
        "1,1,1500000 kernel=1,20000 dilation=1,70 stride=1,2501",
        "1,4,100001 kernel=3,4 dilation=1,30000",
        "1,5,100001 pad=1,1,1,1",
    ] {
        let ((problem, data), mut context) =
            (parse(&format!("conv:Auto 1,{settings}")), Context::new());
        problem.run(&mut context, &data).unwrap();
        assert!(context.scratch_bytes() <= 2 << 20, "{context:?}: {settings}");
    }
    check_bits("conv:Auto 1,1,2,9020 kernel=1,9000 bias");
    check_bits("conv:Auto 1,1,1,700000 kernel=1,9000 dilation=1,70 stride=1,2001 bias");
}

#[test]
fn packed_planes_go_in_blocks() {
    // Blocks of rows and of columns, of narrow rows, of channels, and a kernel beyond the budget.
    check_bits("conv:Auto 1,1,37,301 kernel=2,2 dilation=2,3 pad=1,2,3,4 bias residual act=relu");
    check_bits("conv:Auto 1,2,150,19 groups=2 kernel=2,3 pad=1,1,0,1 scale residual");
    check_bits("conv:Auto 1,45,7,7 out=90 groups=45 kernel=1,3 pad=0,1,0,1 bias");
    check_bits("conv:Auto 1,7,7,7 out=21 groups=7 kernel=1,3 pad=0,1,0,1 bias");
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
