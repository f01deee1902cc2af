//! Dilated convolutions that leave out the taps that read only padding.

use harness::draw::Draw;
use harness::{Family, assert_digests, check, check_bits};
use neonconv::ConvAlgorithm::Auto;
use problem::{Data, Element, Problem};

/// Most of these have a dilation near the size of the plane, and so run in bands.
fn atrous(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let (groups, kernel) =
        (draw.pick(&[1, 1, 1, 2]), draw.pick(&[[3, 3], [3, 3], [2, 3], [4, 1], [1, 3]]));
    let dilation = size.map(|side| draw.int(side / 2 + 2..=side + 3));
    let mut padding = [0, 1, 0, 1].map(|axis| kernel[axis] / 2 * dilation[axis]);
    padding[draw.int(0..=3)] += draw.pick(&[0, 0, 1, 5]);
    let channels = [draw.pick(&[2, 2, 5]) * groups, draw.pick(&[1, 3, 9]) * groups];
    let stride = [(); 2].map(|()| draw.pick(&[1, 1, 1, 2]));
    Problem { groups, kernel, stride, dilation, padding, ..draw.conv(Auto, channels, size) }
}

const LAYERS: Family =
    Family { draw: atrous, kernel: "gemm_indirect", avx2: true, aarch64: &[], armv7: &[] };

family!(
    layers,
    Family {
        aarch64: &["gemm::f32::tiles::tile_8x12 a53 a55", "gemm::f32::gemv"],
        armv7: &["gemm::f32::tiles::tile_8x4", "gemm::f32::gemv"],
        ..LAYERS
    }
);

family!(
    layers_f16,
    Family {
        // Emulated f16 is slow, and `deep_and_wide_bands` has its many channels.
        draw: |draw, size| {
            let mut problem = atrous(draw, size).with_element(Element::F16);
            problem.input[1] = 2 * problem.groups;
            Problem { out_channels: problem.out_channels.min(3 * problem.groups), ..problem }
        },
        aarch64: &["gemm::f16::tiles::tile_8x24 a55 +f16"],
        ..LAYERS
    }
);

family!(
    layers_int8,
    Family {
        draw: |draw, size| {
            let problem = atrous(draw, size);
            draw.int8(problem)
        },
        aarch64: &[
            "gemm::int8::smmla::tile_8x12 +i8mm",
            "gemm::int8::sdot::tile_8x12 a55 +dot",
            "gemm::int8::widening::tile_8x8 -dot"
        ],
        armv7: &["gemm::int8::tile_8x4"],
        ..LAYERS
    }
);

fn depthwise(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let (mut problem, groups) = (atrous(draw, size), draw.pick(&[1, 3, 9]));
    problem.input[1] = groups;
    Problem { groups, out_channels: groups * draw.pick(&[1, 1, 2]), ..problem }
}

family!(depthwise_layers, Family { draw: depthwise, kernel: "depthwise", ..LAYERS });

family!(
    depthwise_layers_f16,
    Family {
        draw: |draw, size| depthwise(draw, size).with_element(Element::F16),
        kernel: "depthwise",
        ..LAYERS
    }
);

#[test]
fn deep_and_wide_bands() {
    for element in ["f32", "f16", "u8"] {
        for layer in [
            "1,45,10,13 out=2 dilation=6,6 pad=6,6,6,6",
            "1,2,5,7 out=75 dilation=12,12 pad=12,12,12,12",
            "1,401,1,13 out=1 kernel=1,5 dilation=1,9 pad=0,36,0,0",
            "1,2,6,131 out=2 dilation=4,4 pad=4,4,4,4",
        ] {
            check_bits(&format!("conv:Auto {layer} bias {element}"));
        }
    }
}

/// A dense and a depthwise layer, of which only the middle tap meets the input.
fn mostly_padding(element: &str) -> [Problem; 2] {
    ["out=1", "groups=2"].map(|channels| {
        format!("conv:Auto 1,2,6,8 {channels} dilation=9,9 pad=9,9,9,9 bias {element}")
            .parse()
            .unwrap()
    })
}

/// Every product with an input underflows to -0, so only the padding can make a sum +0.
#[test]
fn padding_decides_the_sign_of_a_zero() {
    for (element, tiny) in [("f32", 1e-30), ("f16", 1.0 / 16384.0)] {
        for problem in mostly_padding(element) {
            for (last_weight, negative) in [(tiny, false), (-tiny, true)] {
                let (mut weights, bias) = (vec![-tiny; 18], vec![-0.0; problem.out_channels]);
                [weights[8], weights[17]] = [last_weight; 2];
                let output = check(
                    &problem,
                    &Data { input: vec![tiny; 96], weights, bias, ..Data::default() },
                );
                assert!(
                    output.iter().all(|x| *x == 0.0 && x.is_sign_negative() == negative),
                    "{problem}"
                );
            }
        }
    }
}

#[test]
fn an_infinite_weight_over_padding_alone_gives_nan() {
    for problem in mostly_padding("f32") {
        let mut data = Data::seeded(&problem).unwrap();
        data.weights[0] = f32::INFINITY;
        assert!(check(&problem, &data)[..48].iter().all(|x| x.is_nan()), "{problem}");
    }
}

#[test]
fn digests() {
    assert_digests(include_str!("../digests/dilated.txt"), 6);
}
