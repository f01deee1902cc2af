//! The program that `ci/package` builds with the feature `f16`. Its argument, if any, is how the
//! name of the f32 kernel must start.

use neonconv::{Context, Conv2d, Shape, f16};

fn main() -> Result<(), neonconv::Error> {
    let (builder, weights) = (Conv2d::builder(8, 16, [3, 3]), [0.5; 16 * 8 * 9]);
    let (single, half) = (builder.build(&weights)?, builder.build_f16(&weights)?);
    let (shape, mut context) = (Shape::new(1, 8, 20, 20)?, Context::new());
    let outputs = half.output_shape(shape)?.len();
    let (mut singles, mut halves) = (vec![0.0; outputs], vec![f16::ZERO; outputs]);
    single.run(&mut context, shape, &vec![1.0; shape.len()], &mut singles)?;
    half.run(&mut context, shape, &vec![f16::ONE; shape.len()], &mut halves)?;

    assert_eq!((singles, halves), (vec![36.0; outputs], vec![f16::from_f32(36.0); outputs]));
    let kernel = single.kernel_name(shape);
    println!("{kernel}, and in f16 {}", half.kernel_name(shape));
    assert!(kernel.starts_with(&std::env::args().nth(1).unwrap_or_default()));
    Ok(())
}
