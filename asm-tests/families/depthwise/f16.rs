//! In f16, on the paths of f32.

use harness::draw::Draw;
use harness::{Family, check_bits};
use problem::{Element, Problem};

use super::{staged, tiled, turned};

fn any(draw: &mut Draw, [height, width]: [usize; 2]) -> Problem {
    let problem = match draw.int(0..=7) {
        0 => staged(draw, [height.div_ceil(2), width]),
        1 => turned(draw, [height, width.min(20)]),
        _ => tiled(draw, [height, width.min(25)]),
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
            "depthwise::f16::tiles::k3s1::{{closure}} +f16",
            "depthwise::f16::tiles::k3s1x2::{{closure}} +f16",
            "depthwise::f16::tiles::k3s2x1::{{closure}} +f16",
            "depthwise::f16::tiles::k3s2::{{closure}} +f16",
            "depthwise::f16::tiles::k5s1::{{closure}} +f16",
            "depthwise::f16::tiles::k5s2::{{closure}} +f16",
            "depthwise::f16::tiles::k3s1_tall::{{closure}} +f16",
            "depthwise::f16::tiles::k3s2_tall::{{closure}} +f16",
            "depthwise::f16::tiles::k5s1_tall::{{closure}} +f16",
            "depthwise::f16::tiles::k5s2_tall::{{closure}} +f16",
            "depthwise::f16::tiles::k3s1_tallest::{{closure}} +f16",
            "depthwise::f16::runs::any::{{closure}} +f16",
            "depthwise::f16::lanes::any::{{closure}} +f16",
        ],
        armv7: &[],
    }
);

#[test]
fn long_sums_go_in_runs() {
    for taps in [192, 193, 384, 400] {
        check_bits(&format!("conv:Auto 1,1,1,{} kernel=1,{taps} bias residual f16", taps + 33));
    }
    // Planes that would be turned.
    check_bits("conv:Auto 1,8,3,3 groups=8 kernel=15,15 pad=7,7,7,7 bias scale f16");
}

#[test]
fn turned_planes_take_a_scratch_of_an_odd_length() {
    check_bits("conv:Auto 1,19,3,3 groups=19 pad=1,1,1,1 f16");
    check_bits("conv:Auto 1,19,3,3 groups=19 stride=2,2 pad=1,1,1,1 f16");
}
