//! In f16, on the paths of f32.

use harness::draw::Draw;
use harness::{Family, check_bits};
use problem::{Element, Problem};

use super::{channels_last, direct, packed};

fn any(draw: &mut Draw, [height, width]: [usize; 2]) -> Problem {
    let problem = match draw.int(0..=7) {
        0 => packed(draw, [height.div_ceil(2), width]),
        1 => channels_last(draw, [height, width.min(20)]),
        _ => direct(draw, [height, width.min(25)]),
    };
    problem.with_element(Element::F16)
}

family!(
    all,
    Family {
        draw: any,
        kernel: "depthwise_",
        avx2: true,
        aarch64: &[
            "depthwise::f16::direct::k3s1::tile +f16",
            "depthwise::f16::direct::k3s1x2::tile +f16",
            "depthwise::f16::direct::k3s2x1::tile +f16",
            "depthwise::f16::direct::k3s2::tile +f16",
            "depthwise::f16::direct::k5s1::tile +f16",
            "depthwise::f16::direct::k5s2::tile +f16",
            "depthwise::f16::direct::k3s1_7rows::tile +f16",
            "depthwise::f16::direct::k3s2_7rows::tile +f16",
            "depthwise::f16::direct::k5s1_7rows::tile +f16",
            "depthwise::f16::direct::k5s2_7rows::tile +f16",
            "depthwise::f16::direct::k3s1_14rows::tile +f16",
            "depthwise::f16::packed::convolve +f16",
            "depthwise::f16::channels_last::convolve +f16",
        ],
        armv7: &[],
    }
);

#[test]
fn long_filters_are_cut_into_partial_sums() {
    for taps in [192, 193, 384, 400] {
        check_bits(&format!("conv:Auto 1,1,1,{} kernel=1,{taps} bias residual f16", taps + 33));
    }
    // Planes that would go channels-last.
    check_bits("conv:Auto 1,8,3,3 groups=8 kernel=15,15 pad=7,7,7,7 bias scale f16");
}

#[test]
fn channels_last_planes_take_a_scratch_of_an_odd_length() {
    check_bits("conv:Auto 1,19,3,3 groups=19 pad=1,1,1,1 f16");
    check_bits("conv:Auto 1,19,3,3 groups=19 stride=2,2 pad=1,1,1,1 f16");
}
