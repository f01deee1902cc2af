//! Dense and grouped convolutions under `ConvAlgorithm::Auto`.

use harness::draw::Draw;
use harness::{Family, assert_digests, check_bits, check_line};
use neonconv::ConvAlgorithm::Auto;
use neonconv::{Activation, Context, Conv2d, Int8Weights, Quantization, Shape};
use problem::{Data, Element, Problem};

fn pointwise(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let groups = draw.pick(&[1, 1, 1, 2]);
    let [depth, most] = if size[0] * size[1] < 24 { [19, 70] } else { [4, 13] };
    // Only many channels are packed on every core.
    let outputs = if draw.one_in(24) { draw.int(97..=104) } else { draw.int(1..=most) };
    let channels = [draw.int(2..=depth) * groups, outputs * groups];
    Problem { kernel: [1, 1], groups, ..draw.conv(Auto, channels, size) }
}

fn direct(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let groups = draw.pick(&[1, 1, 1, 1, 2]);
    let channels = [2 * groups, draw.pick(&[1, 2, 3, 4, 5, 8, 9]) * groups];
    let usual = Problem {
        groups,
        stride: [draw.int(1..=2); 2],
        padding: draw.padding(1),
        ..draw.conv(Auto, channels, size)
    };
    if draw.one_in(2) {
        return usual;
    }
    Problem {
        kernel: draw.pick(&[[1, 2], [2, 1], [2, 2], [1, 5], [4, 1], [2, 3], [3, 3]]),
        stride: draw.ints(1..=4),
        dilation: draw.ints(1..=3),
        padding: draw.padding(3),
        ..usual
    }
}

family!(
    pointwise_layers,
    Family {
        draw: pointwise,
        kernel: "gemm_pointwise",
        avx2: true,
        aarch64: &[
            "gemm::f32::gemv",
            "gemm::f32::tiles::packing_8x12 a53 a55",
            "gemm::f32::tiles::tile_8x12 a53 a55",
            "gemm::f32::tiles::tile_4x12",
            "gemm::f32::tiles::tile_3x12",
            "gemm::f32::tiles::tile_2x12",
            "gemm::f32::tiles::tile_1x12",
            "gemm::f32::tiles::tile_16x4 a53 a55",
            "gemm::f32::tiles::tile_8x4",
            "gemm::f32::tiles::tile_4x4",
            "gemm::f32::tiles::tile_3x4",
            "gemm::f32::tiles::tile_2x4",
            "gemm::f32::tiles::tile_1x4",
        ],
        armv7: &[
            "gemm::f32::pack_tiles",
            "gemm::f32::gemv",
            "gemm::f32::tiles::adjacent_8x4",
            "gemm::f32::tiles::tile_4x4",
            "gemm::f32::tiles::tile_3x4",
            "gemm::f32::tiles::tile_2x4",
            "gemm::f32::tiles::tile_1x4",
        ],
    }
);

const DIRECT: &[&str] = &[
    "gather::f32::copy_16",
    "gather::f32::copy_8",
    "gather::f32::copy_4",
    "gather::f32::evens_8",
    "gather::f32::evens_4",
    "gather::f32::strided_4",
    "gemm::f32::tiles::tile_8x4",
];

family!(
    direct_layers,
    Family { draw: direct, kernel: "gemm_indirect", avx2: true, aarch64: DIRECT, armv7: DIRECT }
);

const POINTWISE_INT8: &[&str] = &[
    "gemm::int8::smmla::gemv +i8mm",
    "gemm::int8::smmla::tile_8x12 +i8mm",
    "gemm::int8::smmla::tile_8x4 +i8mm",
    "gemm::int8::sdot::gemv +dot",
    "gemm::int8::sdot::tile_8x12 a55 +dot",
    "gemm::int8::sdot::tile_8x4 +dot",
    "gemm::int8::pack::pack_quad_tiles +dot",
    "gemm::int8::pack::pack_pair_tiles -dot",
    "gemm::int8::sums::sum_quads +dot",
    "gemm::int8::sums::sum_pairs -dot",
    "gemm::int8::widening::gemv -dot",
    "gemm::int8::widening::tile_8x8 -dot",
];

family!(
    pointwise_int8,
    Family {
        draw: |draw, size| {
            let problem = pointwise(draw, size);
            draw.int8(problem)
        },
        kernel: "gemm_pointwise",
        avx2: true,
        aarch64: POINTWISE_INT8,
        armv7: &["gemm::int8::gemv", "gemm::int8::sum_taps", "gemm::int8::tile_8x4"],
    }
);

family!(
    direct_int8,
    Family {
        draw: |draw, size| {
            let problem = direct(draw, size);
            let (mut input, depth) = (problem.input, draw.pick(&[2, 2, 3, 5, 5, 9]));
            input[1] = depth * problem.groups;
            draw.int8(Problem { input, ..problem })
        },
        kernel: "gemm_indirect",
        avx2: true,
        aarch64: &[
            "gemm::int8::pack::octets_16 +i8mm",
            "gemm::int8::pack::octets_8 +i8mm",
            "gemm::int8::pack::octets_4 +i8mm",
            "gemm::int8::pack::even_octets_16 +i8mm",
            "gemm::int8::pack::even_octets_8 +i8mm",
            "gemm::int8::pack::even_octets_4 +i8mm",
            "gemm::int8::pack::quads_16 +dot",
            "gemm::int8::pack::quads_8 +dot",
            "gemm::int8::pack::quads_4 +dot",
            "gemm::int8::pack::even_quads_16 +dot",
            "gemm::int8::pack::even_quads_8 +dot",
            "gemm::int8::pack::even_quads_4 +dot",
            "gemm::int8::pack::pairs_16 -dot",
            "gemm::int8::pack::pairs_8 -dot",
            "gemm::int8::pack::pairs_4 -dot",
            "gemm::int8::pack::even_pairs_16 -dot",
            "gemm::int8::pack::even_pairs_8 -dot",
            "gemm::int8::pack::even_pairs_4 -dot",
        ],
        armv7: &[
            "gemm::int8::pack::pairs_16",
            "gemm::int8::pack::pairs_8",
            "gemm::int8::pack::pairs_4",
            "gemm::int8::pack::even_pairs_8",
            "gemm::int8::pack::even_pairs_4",
        ],
    }
);

family!(
    pointwise_f16,
    Family {
        draw: |draw, size| pointwise(draw, size).with_element(Element::F16),
        kernel: "gemm_pointwise",
        avx2: true,
        aarch64: &[
            "gemm::f16::gemv::gemv +f16",
            "gemm::f16::tiles::packing_8x24 a55 +f16",
            "gemm::f16::tiles::tile_8x24 a55 +f16",
            "gemm::f16::tiles::tile_8x8 +f16",
            "gemm::f16::tiles::tile_8x4 +f16",
        ],
        armv7: &[],
    }
);

family!(
    direct_f16,
    Family {
        draw: |draw, size| direct(draw, size).with_element(Element::F16),
        kernel: "gemm_indirect",
        avx2: true,
        aarch64: &[
            "gather::f16::copy_32 +f16",
            "gather::f16::copy_16 +f16",
            "gather::f16::copy_8 +f16",
            "gather::f16::copy_4 +f16",
            "gather::f16::evens_16 +f16",
            "gather::f16::evens_8 +f16",
            "gather::f16::strided_4 +f16",
        ],
        armv7: &[],
    }
);

/// Each sum from -32,768 to 32,767, under enough multipliers that most panels are fused and some not.
#[test]
fn every_sum_is_requantised_exactly() {
    let input: Vec<u8> = [8, 0]
        .iter()
        .flat_map(|shift| (0..1u32 << 16).map(move |sum| (sum >> shift) as u8))
        .collect();
    let input = [&input[..1 << 16], &input[..1 << 16], &input].concat();
    let mut scales: Vec<_> = (0..24).map(|index| 0.0017 * 1.13f32.powi(index)).collect();
    scales[23] = 1.0 / 64.0;
    for (zero, activation) in [(101u8, Activation::None), (6, Activation::Relu)] {
        let builder = Conv2d::builder(4, 24, [1, 1]).activation(activation);
        let (weights, bias) = ([127, 127, 2, 1].repeat(24), [-32768; 24]);
        let [from, to] = [0, zero].map(|zero| Quantization::new(1.0, zero).unwrap());
        let conv =
            builder.build_int8(Int8Weights::new(&weights, &scales).bias(&bias), from, to).unwrap();
        let mut output = vec![0; 24 << 16];
        conv.run(&mut Context::new(), Shape::new(1, 4, 256, 256).unwrap(), &input, &mut output)
            .unwrap();
        let least = if activation == Activation::Relu { f32::from(zero) } else { 0.0 };
        for (bytes, scale) in output.chunks(1 << 16).zip(&scales) {
            for (&got, sum) in bytes.iter().zip(-32768..) {
                let want = (sum as f32 * scale).round_ties_even() + f32::from(zero);
                assert_eq!(got, want.max(least) as u8, "{sum} * {scale}");
            }
        }
    }
}

#[test]
fn two_runs_of_f16_join_as_any_number_do() {
    for layer in ["1,384,1,33 out=9 kernel=1,1", "1,22,3,11 out=8 pad=1,1,1,1"] {
        check_bits(&format!("conv:Auto {layer} bias scale residual act=hardswish f16"));
    }
    // A third run of one channel, and a kernel that is two runs by itself.
    check_bits("conv:Auto 1,43,3,11 out=8 pad=1,1,1,1 bias f16");
    check_bits("conv:Auto 1,1,1,234 out=8 kernel=1,194 bias f16");
}

#[test]
fn deep_f16_and_int8_blocks_are_packed_whole() {
    // Passes of each length modulo four, and one of under four. The last layer has two blocks.
    for [depth, pixels] in [[64, 24], [65, 53], [66, 28], [67, 49], [194, 25], [64, 800]] {
        for element in ["f16", "u8"] {
            check_line(&format!("conv:Auto 1,{depth},1,{pixels} out=9 kernel=1,1 bias {element}"));
        }
    }
}

#[test]
fn partial_sums_wait_in_the_scratch() {
    // The channels that take several passes with the largest cell of each type.
    for (element, deep) in [("u8 full_range", 1157), ("i8", 1157), ("f16", 389)] {
        for layer in [
            format!("1,{deep},1,35 out=9 kernel=1,1"),
            format!("1,{},1,13 out=22 groups=2 kernel=1,1", 2 * deep),
            format!("1,{},3,7 out=9 pad=1,1,1,1", deep / 8),
            format!("1,{deep},1,1 out=41 kernel=1,1"),
            format!("13,{deep},1,1 out=9 kernel=1,1"),
            "1,5,18,27 out=3 kernel=17,18 pad=1,0,0,0".into(),
        ] {
            check_bits(&format!("conv:Auto {layer} bias act=relu {element}"));
        }
    }
    check_bits("conv:Auto 1,2,2,933 out=1 kernel=1,97 bias residual f16");
}

#[test]
fn deep_sums_take_several_passes_and_one_epilogue() {
    for epilogue in ["bias", "bias scale residual act=hardswish"] {
        check_bits(&format!("conv:Auto 1,301,1,37 out=9 kernel=1,1 {epilogue}"));
        check_bits(&format!("conv:Auto 1,35,3,11 out=9 pad=1,1,1,1 {epilogue}"));
        check_bits(&format!("conv:Auto 1,2,18,20 out=5 kernel=17,18 pad=1,0,0,0 {epilogue}"));
    }
}

#[test]
fn large_layers_go_in_blocks() {
    check_bits("conv:Auto 1,200,13,14 out=1 kernel=1,1 bias");
    check_bits("conv:Auto 1,288,1,9 out=130 kernel=1,1 bias scale residual");
    check_bits("conv:Auto 1,64,19,40 out=1 kernel=2,1 pad=2,0,3,0 bias");
    check_bits("conv:Auto 1,64,29,21 out=1 kernel=2,2 pad=1,1,9,0 bias");
}

#[test]
fn fully_connected_layers() {
    check_line("conv:Auto 2,301,1,1 out=33 kernel=1,1 bias scale residual act=hardswish");
    check_line("conv:Auto 1,12,1,1 out=27 groups=3 kernel=1,1 bias");
    check_line("conv:Auto 1,6,1,1 out=602 groups=2 kernel=1,1 bias prelu residual");
}

#[test]
fn a_batch_through_a_fully_connected_layer() {
    for line in ["5,7,1,1 out=3 prelu", "13,301,1,1 out=9 act=relu", "53,3,1,1 out=517 act=silu"] {
        let line = format!("conv:Auto {line} kernel=1,1 bias scale residual");
        let problem: Problem = line.parse().unwrap();
        let conv = problem.build(&Data::seeded(&problem).unwrap()).unwrap();
        assert!(conv.kernel_name(problem.shape().unwrap()).contains("batch"), "{line}");
        check_bits(&line);
    }
    #[cfg(feature = "threads")]
    for line in ["9,128,1,1 out=1027", "301,96,1,1 out=45"] {
        let problem: Problem =
            format!("conv:Auto {line} kernel=1,1 bias residual").parse().unwrap();
        let data = Data::seeded(&problem).unwrap();
        let [one, three] = [1, 3].map(|threads| {
            problem.run(&mut Context::with_threads(threads).unwrap(), &data).unwrap()
        });
        harness::assert_bits(&three, &one, problem);
    }
}

#[test]
fn groups_that_start_inside_a_panel() {
    for outputs in [3, 4, 9, 12, 21, 101] {
        check_bits(&format!(
            "conv:Auto 1,6,3,11 out={} groups=3 kernel=1,1 bias scale",
            3 * outputs
        ));
    }
    check_bits("conv:Auto 1,6,4,7 out=63 groups=3 pad=1,1,1,1 bias residual act=relu");
}

#[test]
fn wide_rows_go_in_strips_and_end_in_single_pixels() {
    check_bits("conv:Auto 1,96,1,1103 out=1 kernel=1,3 pad=0,400,0,2 bias residual act=relu");
    check_bits("conv:Auto 1,16,3,1501 out=1 pad=1,1,1,1 bias residual");
    check_bits("conv:Auto 1,2,3,131 out=9 stride=1,1 pad=1,0,1,2 bias scale");
    check_bits("conv:Auto 1,2,2,640 out=2 kernel=1,601 stride=1,3 pad=0,5,0,0 bias");
}

#[test]
fn many_channels_on_rows_of_any_alignment() {
    for window in ["", "stride=2,2", "kernel=2,5 stride=1,2 dilation=1,3", "kernel=5,1"] {
        for width in [15, 16] {
            check_bits(&format!("conv:Auto 1,2,5,{width} out=64 pad=1,1,1,1 {window}"));
        }
    }
}

#[test]
fn a_stem_and_a_channel_multiplier() {
    check_line("conv:Auto 1,3,9,16 out=8 kernel=7,7 stride=2,2 pad=3,3,3,3 bias act=relu");
    check_line("conv:Auto 2,2,4,5 out=18 groups=2 pad=1,1,1,1 bias");
}

#[test]
fn wild_steps_on_a_tiny_plane() {
    const FAR: usize = 1 << 27;
    check_line(&format!(
        "conv:Auto 1,2,3,8 out=3 dilation={FAR},{FAR} pad={FAR},{FAR},{FAR},{FAR} bias"
    ));
    check_line(&format!(
        "conv:Auto 1,2,3,8 out=3 stride={FAR},{FAR} pad={FAR},{FAR},{FAR},{FAR} bias"
    ));
    check_line(&format!("conv:Auto 1,2,3,8 out=3 stride={0},{0} bias", usize::MAX));
}

#[test]
fn digests() {
    assert_digests(include_str!("../digests/gemm.txt"), 48);
    assert_digests(include_str!("../digests/gemm_f16_int8.txt"), 24);
}
