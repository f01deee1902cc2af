//! The edges of int8 weights with a zero point. Each family of int8 convolutions draws some too.

use harness::{assert_digests, check, check_bits, check_line};
use problem::{Data, Problem};

#[test]
fn each_pass_takes_out_its_own_inputs() {
    for (seed, layer) in [
        "1,1157,1,35 out=9 kernel=1,1",
        "1,2314,1,13 out=22 groups=2 kernel=1,1",
        "1,145,3,7 out=9 pad=1,1,1,1",
        "1,1157,1,1 out=41 kernel=1,1",
        "13,1157,1,1 out=9 kernel=1,1",
        "1,5,18,27 out=3 kernel=17,18 pad=1,0,0,0",
    ]
    .into_iter()
    .enumerate()
    {
        check_bits(&format!("conv:Auto {layer} bias u8 asymmetric seed={}", 3 * seed));
    }
}

#[test]
fn only_some_panels_and_channels_of_a_large_layer_have_one() {
    check_line("conv:Auto 1,5,1,1701 out=43 kernel=1,1 bias act=relu u8 asymmetric seed=2");
    check_line("conv:Auto 1,40,7,7 groups=40 pad=1,1,1,1 bias i8 asymmetric seed=5");
    check_bits("conv:Auto 1,3,150,63 out=6 groups=3 pad=1,1,1,1 bias u8 asymmetric seed=4");
}

/// Differences of 255 either way, on inputs at both ends, and in sums that i16 cannot hold.
#[test]
fn the_largest_differences_are_exact() {
    for layer in [
        "1,2,5,11 groups=2",
        "1,2,5,11 groups=2 stride=2,2",
        "1,2,5,11 groups=2 kernel=2,5 dilation=1,2",
        "1,3,5,11 out=2",
        "1,1152,1,13 out=2 kernel=1,1",
    ] {
        let problem: Problem = format!("conv:Auto {layer} i8 asymmetric").parse().unwrap();
        for input in [-128.0, 127.0] {
            let (mut data, taps) = (Data::seeded(&problem).unwrap(), problem.taps());
            data.input.fill(input);
            data.weights = [vec![127.0; taps], vec![-128.0; taps]].concat();
            data.int8.weight_zeros = vec![-128, 127];
            data.int8.weight_scales = vec![100.0 / (255 * 128 * taps) as f32];
            [data.int8.input, data.int8.output] = Default::default();
            let output = check(&problem, &data);
            let want = (100.0 * input / 128.0).round();
            assert_eq!([output[0], output[output.len() - 1]], [want, -want], "{layer}");
        }
    }
}

#[test]
fn digests() {
    assert_digests(include_str!("../digests/asymmetric.txt"), 12);
}
