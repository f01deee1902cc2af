//! The steps after a convolution's sum.

use neonconv::{Activation, Context, Conv2d, Padding};
use problem::Op;

use super::{assert_close, ramp, shape};

#[test]
fn the_order_is_bias_scale_shift_residual_activation() {
    // A 3x3 box over [[0, 1, 2], [3, 4, 5]] gives [8, 15, 12] in both rows.
    let residual = [0.0, -20.0, -16.0, -30.0, -13.0, -11.5];
    // (sum - 1) * 0.5 + 4 + residual:
    let plain = [7.5, -9.0, -6.5, -22.5, -2.0, -2.0];
    for op in Op::all() {
        let Op::Conv(algorithm) = op else { continue };
        for (activation, want) in [
            (Activation::None, plain),
            (Activation::Relu, [7.5, 0.0, 0.0, 0.0, 0.0, 0.0]),
            (Activation::Clamp { min: -7.0, max: 6.0 }, [6.0, -7.0, -6.5, -7.0, -2.0, -2.0]),
            (Activation::HardSwish, [7.5, 0.0, 0.0, 0.0, -1.0 / 3.0, -1.0 / 3.0]),
        ] {
            let conv = Conv2d::builder(1, 1, [3, 3])
                .padding(Padding::all(1))
                .bias(&[-1.0])
                .scale_shift(&[0.5], &[4.0])
                .activation(activation)
                .algorithm(algorithm)
                .build(&[1.0; 9])
                .unwrap();
            let (shape, mut output) = (shape([1, 1, 2, 3]), [f32::NAN; 6]);
            conv.run_add(&mut Context::new(), shape, &ramp(6), &residual, &mut output).unwrap();
            assert_close(&output, &want);
        }
    }
}

#[test]
fn a_block_adds_its_own_input_in_every_image_and_channel() {
    // Swaps the two channels and multiplies them by 10.
    let conv = Conv2d::builder(2, 2, [1, 1]).build(&[0.0, 10.0, 10.0, 0.0]).unwrap();
    let (input, mut output) = (ramp(8), [f32::NAN; 8]);
    conv.run_add(&mut Context::new(), shape([2, 2, 1, 2]), &input, &input, &mut output).unwrap();
    assert_eq!(output, [20.0, 31.0, 2.0, 13.0, 64.0, 75.0, 46.0, 57.0]);
}

#[test]
fn a_folded_batch_norm_equals_one_applied_afterwards() {
    let [gamma, beta, mean, variance] =
        [[1.5, -0.7, 0.0, 2.0], [0.1, 0.2, -0.3, 4.0], [3.0, -1.0, 0.5, 9.0], [0.3, 2.0, 1.0, 0.0]];
    let (bias, epsilon, input) = ([0.5, -2.0, 1.0, 3.0], 1e-2, ramp(6));
    let weights = [0.3, -1.1, 0.9, 0.2, -0.6, 0.4, 1.3, 0.7];
    let plain = Conv2d::builder(2, 4, [1, 2])
        .groups(2)
        .batch_norm(&gamma, &beta, &mean, &variance, epsilon);
    let full = plain.clone().bias(&bias).scale_shift(&[2.0; 4], &[1.0; 4]);

    for (builder, bias, [scale, shift]) in [(plain, [0.0; 4], [1.0, 0.0]), (full, bias, [2.0, 1.0])]
    {
        let want: [f64; 8] = std::array::from_fn(|index| {
            let (channel, x) = (index / 2, index % 2);
            let tap =
                |t| f64::from(weights[2 * channel + t]) * f64::from(input[channel / 2 * 3 + x + t]);
            let [bias, gamma, beta, mean, variance] =
                [bias, gamma, beta, mean, variance].map(|values| f64::from(values[channel]));
            let normal = (tap(0) + tap(1) + bias - mean) / (variance + f64::from(epsilon)).sqrt();
            (normal * gamma + beta) * scale + shift
        });
        // A builder can be used again: the fold leaves it as it was.
        for _ in 0..2 {
            let (conv, mut output) = (builder.build(&weights).unwrap(), [f32::NAN; 8]);
            conv.run(&mut Context::new(), shape([1, 2, 1, 3]), &input, &mut output).unwrap();
            assert_close(&output, &want);
        }
    }
}

/// Each product is just short of half a step of the subnormal sum, or just past it. Rounded to f64
/// first it would be a tie, which goes to the even side.
#[test]
#[cfg(not(target_arch = "arm"))] // It flushes subnormals.
fn special_values_a_subnormal_sum_is_rounded_once() {
    let tiny = |factor: f32| factor * f32::from_bits((127 - 75) << 23);
    // (1 + 2^-23)(1 - 2^-23) = 1 - 2^-46, and 641 * 6700417 = 2^32 + 1.
    let short = [tiny(1.0 + f32::EPSILON), tiny(1.0 - f32::EPSILON)];
    let past = [tiny(641.0 / 512.0), tiny(6700417.0 / 8388608.0)];
    for (sum, [input, weight], want) in [
        (0x40_0001, short, 0x40_0001),
        (0x7f_ffff, short, 0x7f_ffff),
        (0x40_0000, past, 0x40_0001),
        (0x7f_fffe, past, 0x7f_ffff),
    ] {
        for sign in [1.0, -1.0] {
            let bias = [sign * f32::from_bits(sum)];
            let conv = Conv2d::builder(1, 1, [1, 1]).bias(&bias).build(&[sign * weight]).unwrap();
            let (shape, mut outputs) = (shape([1, 1, 1, 19]), [[0.0; 19]; 2]);
            conv.run(&mut Context::new(), shape, &[input; 19], &mut outputs[0]).unwrap();
            conv.run_reference(shape, &[input; 19], &mut outputs[1]).unwrap();
            assert_eq!(outputs, [[sign * f32::from_bits(want); 19]; 2], "{sum:#x}");
        }
    }
}
