//! The program that `ci/embedded` runs on an armv7 CPU with 16 d registers. It links every operator
//! in every element type, and prints the results.

use std::fmt::Debug;

use neonconv::layout::{self, PixelFormat};
use neonconv::*;

/// Prints the outputs of a layer's kernels and of its reference.
macro_rules! show {
    ($layer:expr, $input:expr) => {{
        let (layer, shape, input) = ($layer, Shape::new(1, 16, 8, 8)?, $input);
        let mut output = vec![input[0]; layer.output_shape(shape)?.len()];
        layer.run(&mut Context::with_threads(2)?, shape, input, &mut output)?;
        println!("{output:?}");
        layer.run_reference(shape, input, &mut output)?;
        println!("{output:?}");
    }};
}

fn float_steps<T: Float + Debug>(input: &[T]) -> Result<()> {
    let (context, shape) = (&mut Context::new(), Shape::new(1, 16, 8, 8)?);
    let data = &mut input.to_vec();
    show!(Resize2d::bilinear([11, 5], false)?, input);
    elementwise::add(context, shape, data, shape, input)?;
    elementwise::mul(context, shape, data, shape, input)?;
    elementwise::prelu(context, shape, data, shape, input)?;
    Activation::Gelu.run(context, data)?;
    println!("{data:?}");
    for op in [elementwise::Binary::Sub, elementwise::Binary::Div, elementwise::Binary::Max] {
        op.run(context, shape, input, Shape::new(1, 1, 1, 8)?, &input[..8], data)?;
        println!("{data:?}");
    }
    MatMul::new(32, 32, 32).transpose_right(true).run(context, input, input, data)?;
    println!("{data:?}");
    layout::nhwc_to_nchw(context, shape, input, data)?;
    layout::nchw_to_nhwc(context, shape, input, data)?;
    let (pixel, numbers) = (Shape::new(1, 3, 1, 1)?, [0.3; 3]);
    let planes = &mut data[..3];
    layout::pixels_to_nchw(context, pixel, PixelFormat::Rgb, &[7; 3], &numbers, &numbers, planes)?;
    println!("{data:?}");
    Ok(())
}

fn main() -> Result<()> {
    let (context, shape) = (&mut Context::new(), Shape::new(1, 16, 8, 8)?);
    let noise = |len| (0..len).map(|index: usize| (index * 7919 % 255) as i16 - 127);
    let floats = |len| noise(len).map(|x| f32::from(x) / 99.0).collect::<Vec<_>>();
    let quantization = Quantization::new(0.03, 128u8)?;
    let (singles, halves, bytes) = (&mut floats(1024), &mut [f16::ZERO; 1024], &mut [0; 1024]);
    convert::to_f16(context, singles, halves)?;
    quantization.quantize(context, singles, bytes)?;

    for (builder, weights) in [
        (Conv2d::builder(16, 16, [1, 1]), 256),
        (Conv2d::builder(16, 16, [3, 3]).algorithm(ConvAlgorithm::FastMath), 2304),
        (Conv2d::builder(16, 16, [3, 3]).groups(16), 144),
        (Conv2d::transposed(16, 2, [2, 2]).stride([2, 2]), 128),
    ] {
        let integers: Vec<_> = noise(weights).map(|x| x as i8).collect();
        for zero_point in [[0], [9]] {
            let integers = Int8Weights::asymmetric(&integers, &[0.002], &zero_point);
            show!(builder.build_int8(integers, quantization, quantization)?, &bytes[..]);
        }
        let numbers = vec![0.7; if weights == 128 { 2 } else { 16 }];
        let builder = builder.batch_norm(&numbers, &numbers, &numbers, &numbers, 1e-5);
        let builder = builder.activation(Activation::Silu);
        show!(builder.build(&floats(weights))?, &singles[..]);
        show!(builder.build_f16(&floats(weights))?, &halves[..]);
    }
    for builder in [Pool2d::max([2, 2]), Pool2d::average([3, 3]), Pool2d::global_average()] {
        show!(builder.build()?, &singles[..]);
        show!(builder.build_f16()?, &halves[..]);
        show!(builder.build_int8(quantization, quantization)?, &bytes[..]);
    }
    float_steps(singles)?;
    float_steps(halves)?;

    let (along, results) = ([2, 16, 32], &mut [0.0; 1024]);
    axis::softmax(context, along, singles, results)?;
    axis::mean(context, along, singles, &mut results[..64])?;
    println!("{results:?}");
    let norm = axis::Norm { epsilon: 1e-5, scale: &[0.7; 16], shift: &[0.3; 16], repeat: 1 };
    axis::norm(context, along, norm, singles, results)?;
    println!("{results:?}");

    let operand = *bytes;
    show!(Resize2d::bilinear([11, 5], false)?, &operand[..]);
    layout::transpose(context, &along, &[0, 2, 1], &operand, bytes)?;
    let transposed = *bytes;
    Int8Sum::new([quantization; 3])?.run(context, &transposed, &operand, bytes)?;
    elementwise::add_int8(context, shape, bytes, shape, &operand, [quantization; 3])?;
    elementwise::mul_int8(context, shape, bytes, shape, &operand, [quantization; 3])?;
    Activation::Sigmoid.build_int8(quantization, quantization)?.run(context, bytes)?;
    quantization.dequantize(context, bytes, singles)?;
    println!("{singles:?}");
    convert::to_f32(context, halves, singles)
}
