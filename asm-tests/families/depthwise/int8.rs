//! In int8, where every layer's input is packed.

use harness::draw::Draw;
use harness::{Family, check, check_bits};
use neonconv::Context;
use problem::Problem;

use super::{depthwise, direct, packed, parse};

fn any(draw: &mut Draw, [height, width]: [usize; 2]) -> Problem {
    let size = [height.div_ceil(2), width];
    let problem = match draw.int(0..=3) {
        0 | 1 => direct(draw, size),
        2 => packed(draw, size),
        _ => Problem {
            kernel: [draw.int(1..=2), draw.int(1..=9)],
            stride: draw.ints(1..=2),
            padding: draw.padding(4),
            ..depthwise(draw, size)
        },
    };
    draw.int8(problem)
}

family!(
    packed_planes,
    Family {
        draw: any,
        kernel: "depthwise_int8_",
        avx2: true,
        aarch64: &[
            "depthwise::int8::copy::copy_rows",
            "depthwise::int8::dot::s1 +dot",
            "depthwise::int8::dot::s2 +dot",
            "depthwise::int8::widening::k3s1 -dot",
            "depthwise::int8::widening::k3s2 -dot",
            "depthwise::int8::widening::k5s1 -dot",
            "depthwise::int8::widening::k5s2 -dot",
            "depthwise::int8::widening::pairs -dot",
        ],
        armv7: &[
            "depthwise::int8::copy::copy_rows",
            "depthwise::int8::widening::k3s1",
            "depthwise::int8::widening::k3s2",
            "depthwise::int8::widening::k5s1",
            "depthwise::int8::widening::k5s2",
            "depthwise::int8::widening::pairs"
        ],
    }
);

#[test]
fn products_of_the_least_bytes_are_exact() {
    for (element, least, most) in [("i8", -128.0, 127.0), ("u8", 0.0, 255.0)] {
        for settings in ["", "stride=2,2", "kernel=2,5", "kernel=5,5", "dilation=1,2"] {
            // The weights that fill 16 bits, alone and in pairs; and rows that just fit, or just do not.
            for weights in [
                &[-128.0; 2][..],
                &[-128.0, -127.0],
                &[127.0, -128.0],
                &[127.0; 2],
                &[-85.0],
                &[-85.0, -85.0, -86.0],
            ] {
                let (problem, mut data) =
                    parse(&format!("conv:Auto 1,2,5,11 groups=2 {settings} {element}"));
                data.weights
                    .iter_mut()
                    .zip(weights.iter().cycle())
                    .for_each(|(to, from)| *to = *from);
                data.input.fill(least);
                data.input[55..].fill(most);
                check(&problem, &data);
            }
        }
    }
}

#[test]
fn planes_go_in_blocks_and_groups() {
    for settings in [
        // Blocks of rows, stored directly or not, and with a multiplier.
        "2,150,63 groups=2 pad=1,1,1,1",
        "2,150,111 groups=2 stride=2,2 pad=1,1,1,1",
        "2,900,7 groups=2 kernel=1,5 pad=400,2,1,2",
        "1,140,61 out=2 kernel=2,2 pad=1,1,0,1",
        // Pieces of rows and of a signal; a last piece that is narrower than a store.
        "2,3,801 groups=2 kernel=2,2 pad=1,1,1,1",
        "2,1,3001 out=4 groups=2 kernel=1,3 stride=1,3",
        "1,3,18436 kernel=2,1",
        // Groups of planes, of planes smaller than a store, and a kernel wider than its outputs.
        "110,7,7 groups=110 pad=1,1,1,1",
        "70,7,7 out=140 groups=70 kernel=1,5 pad=0,2,0,2",
        "40,2,2 groups=40 pad=1,1,1,1",
        "2,4,303 groups=2 kernel=2,300",
    ] {
        check_bits(&format!("conv:Auto 1,{settings} bias u8"));
    }
}

#[test]
fn wild_windows_and_wide_images_need_little_scratch() {
    let far = 1 << 27;
    for settings in [
        format!("5,37 stride={far},{far} pad={far},{far},{far},{far}"),
        format!("5,37 dilation={far},{far} pad={far},{far},{far},{far}"),
        format!("5,37 stride={0},{0}", usize::MAX),
        "1,48020 kernel=1,48000".into(),
        "1,700000 kernel=1,9000 dilation=1,70 stride=1,20001".into(),
    ] {
        let line = format!("conv:Auto 1,1,{settings} i8");
        let ((problem, data), mut context) = (parse(&line), Context::new());
        problem.run(&mut context, &data).unwrap();
        assert!(context.scratch_bytes() <= 2 << 20, "{context:?}: {line}");
        check_bits(&line);
    }
}
