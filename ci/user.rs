//! The program that `ci/package` builds against the crate. Its argument, if any, is how the
//! kernel's name must start.

use neonconv::{Context, Conv2d, ConvAlgorithm, Padding, Shape};

fn main() -> Result<(), neonconv::Error> {
    let conv = Conv2d::builder(8, 16, [3, 3])
        .padding(Padding::all(1))
        .algorithm(ConvAlgorithm::SlidingWindowPacked)
        .build(&[0.5; 16 * 8 * 9])?;
    let shape = Shape::new(1, 8, 20, 20)?;
    let input = vec![2.0; shape.len()];
    let mut output = vec![0.0; conv.output_shape(shape)?.len()];
    conv.run(&mut Context::new(), shape, &input, &mut output)?;

    // A corner, an edge and the inside see 4, 6 and 9 taps of each of the 8 channels.
    assert_eq!([output[0], output[1], output[21]], [32.0, 48.0, 72.0]);
    let kernel = conv.kernel_name(shape);
    println!("{kernel}");
    assert!(kernel.starts_with(&std::env::args().nth(1).unwrap_or_default()));
    Ok(())
}
