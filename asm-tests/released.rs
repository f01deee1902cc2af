//! A program written against version 0.1, with every public item used as a caller would.
//!
//! If a change makes it fail, the change breaks users: mend the crate and leave this file alone.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};

// A glob, so that a new public name must not clash with these or with the prelude's.
use neonconv::*;

const INPUT: [f32; 9] = [1.0, -2.0, 3.0, -4.0, 5.0, -6.0, 7.0, -8.0, 9.0];

fn square() -> Shape {
    Shape::new(1, 1, 3, 3).unwrap()
}

/// Holds the operators by their bare names.
#[derive(Clone, Debug)]
struct Stage {
    conv: Conv2d,
    pool: Pool2d,
}

trait Named {
    const NAME: &'static str;
}

impl Named for Conv2d {
    const NAME: &'static str = "conv";
}

impl Named for Pool2d {
    const NAME: &'static str = "pool";
}

#[test]
fn types_are_left_to_inference() -> Result<()> {
    let conv = Conv2d::builder(1, 1, [1, 1]).bias(&[0.5]).build(&[2.0])?;
    let pool = Pool2d::global_max().build()?;
    let (mut context, shape) = (Default::default(), Shape::new(1, 1, 1, 2)?);
    let input: Vec<_> = [1u8, 2].into_iter().map(Into::into).collect();
    let mut middle = vec![Default::default(); conv.output_shape(shape)?.len()];
    conv.run(&mut context, shape, &input, &mut middle)?;
    let mut output = [0.0];
    pool.run(&mut context, shape, &middle, &mut output)?;
    assert_eq!((size_of_val(&output), output), (4, [4.5]));

    let stage = Stage { conv, pool }.clone();
    assert!(format!("{stage:?}").contains("Conv2d"));
    assert_eq!([<Conv2d as Named>::NAME, Pool2d::NAME], ["conv", "pool"]);
    assert_eq!(stage.conv.output_shape(shape)?, shape);
    assert_eq!(stage.pool.output_shape(shape)?.dims(), [1; 4]);
    Ok(())
}

#[test]
fn methods_are_function_pointers() {
    type Run<Op> = fn(&Op, &mut Context, Shape, &[f32], &mut [f32]) -> Result<()>;
    type RunAdd = fn(&Conv2d, &mut Context, Shape, &[f32], &[f32], &mut [f32]) -> Result<()>;
    type Reference<Op> = fn(&Op, Shape, &[f32], &mut [f32]) -> Result<()>;
    type Same = fn([usize; 2], [usize; 2], [usize; 2], [usize; 2]) -> Result<Padding>;

    let builder: fn(usize, usize, [usize; 2]) -> Conv2dBuilder = Conv2d::builder;
    let build: fn(&Conv2dBuilder, &[f32]) -> Result<Conv2d> = Conv2dBuilder::build;
    let (run, run_add): (Run<Conv2d>, RunAdd) = (Conv2d::run, Conv2d::run_add);
    let reference: Reference<Conv2d> = Conv2d::run_reference;
    let conv = build(&builder(1, 1, [3, 3]), &[1.0; 9]).unwrap();
    let (context, mut sums) = (&mut Context::new(), [[0.0]; 4]);
    run(&conv, context, square(), &INPUT, &mut sums[0]).unwrap();
    run_add(&conv, context, square(), &INPUT, &[1.0], &mut sums[1]).unwrap();
    reference(&conv, square(), &INPUT, &mut sums[2]).unwrap();
    let unannotated = Conv2d::run;
    unannotated(&conv, context, square(), &INPUT, &mut sums[3]).unwrap();
    assert_eq!(sums, [[5.0], [6.0], [5.0], [5.0]]);

    let sized: [fn([usize; 2]) -> Pool2dBuilder; 4] =
        [Pool2d::max, Pool2d::average, Pool2d::adaptive_max, Pool2d::adaptive_average];
    let global: [fn() -> Pool2dBuilder; 2] = [Pool2d::global_max, Pool2d::global_average];
    let (run, reference): (Run<Pool2d>, Reference<Pool2d>) = (Pool2d::run, Pool2d::run_reference);
    let builders = [sized[0]([3, 3]), sized[1]([3, 3]), sized[2]([1, 1]), sized[3]([1, 1])];
    let builders: Vec<_> = builders.into_iter().chain(global.map(|start| start())).collect();
    for (index, pool) in builders.iter().map(Pool2dBuilder::build).enumerate() {
        let (pool, mut results) = (pool.unwrap(), [[0.0]; 2]);
        run(&pool, context, square(), &INPUT, &mut results[0]).unwrap();
        reference(&pool, square(), &INPUT, &mut results[1]).unwrap();
        assert_eq!(results, [[[9.0, 5.0 * (1.0 / 9.0)][index % 2]]; 2]);
        assert_eq!(Pool2d::output_shape(&pool, square()).unwrap().len(), 1);
        assert!(Pool2d::kernel_name(&pool, square()).contains('/'));
    }
    let name: String = Conv2d::kernel_name(&conv, square());
    assert!(name.contains('/') && Conv2d::output_shape(&conv, square()).is_ok());

    let same: [Same; 2] = [Padding::same_upper, Padding::same_lower];
    let sides = same.map(|same| same([4, 4], [3, 3], [2, 2], [1, 1]).unwrap().sides());
    assert_eq!(sides, [[0, 0, 1, 1], [1, 1, 0, 0]]);
}

#[test]
fn the_traits_stay() {
    fn auto<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + 'static>() {}
    fn value<T: Copy + PartialEq + Default>() {}
    fn key<T: Copy + Eq + Hash>() {}
    fn error<T: std::error::Error + Eq + Display>() {}
    fn context<T: Send + Sync + Unpin + Default + Debug + 'static>() {}
    auto::<(Conv2d, Conv2dBuilder, Pool2d, Pool2dBuilder, Error, ErrorKind)>();
    auto::<(Activation, ConvAlgorithm, PoolAlgorithm, Padding, Shape)>();
    value::<(Activation, ConvAlgorithm, PoolAlgorithm, Padding)>();
    key::<(ConvAlgorithm, PoolAlgorithm, ErrorKind, Padding, Shape)>();
    error::<Error>();
    context::<Context>();
    #[cfg(not(feature = "threads"))]
    {
        fn unwinds<T: UnwindSafe + RefUnwindSafe>() {}
        unwinds::<Context>();
    }
    let defaults = (Activation::None, ConvAlgorithm::Auto, PoolAlgorithm::Auto, Padding::all(0));
    assert_eq!(defaults, Default::default());
}

#[test]
fn every_convolution_setting_and_algorithm() {
    use ConvAlgorithm::*;
    const PADDING: Padding = Padding::new(1, 1, 1, 1);
    const SIDES: [usize; 4] = Padding::all(1).sides();
    assert_eq!(PADDING.sides(), SIDES);
    let builder = Conv2d::builder(1, 1, [3, 3])
        .stride([1, 1])
        .dilation([1, 1])
        .groups(1)
        .padding(PADDING)
        .bias(&[1.0])
        .batch_norm(&[2.0], &[0.0], &[1.0], &[4.0], 0.0)
        .scale_shift(&[2.0], &[-1.0]);
    let algorithms = [
        Auto,
        FastMath,
        SlidingWindow,
        SlidingWindowPacked,
        DepthwiseC4,
        DepthwiseWindow,
        DepthwiseRows,
    ];
    for (index, algorithm) in algorithms.into_iter().enumerate() {
        assert_eq!(algorithm as usize, index);
        for (activation, corner, middle) in [
            (Activation::None, -1.0, 9.0),
            (Activation::Relu, 0.0, 9.0),
            (Activation::Clamp { min: -0.5, max: 6.0 }, -0.5, 6.0),
            (Activation::HardSwish, -(0.5 - 1.0f32 / 6.0), 9.0),
        ] {
            let builder = builder.clone().algorithm(algorithm).activation(activation);
            let (conv, mut output) = (builder.build(&[1.0; 9]).unwrap(), [0.0; 9]);
            conv.run(&mut Context::new(), square(), &INPUT, &mut output).unwrap();
            assert_eq!([output[0], output[4]], [corner, middle], "{conv:?}");
        }
    }
}

#[test]
fn every_pooling_setting_and_algorithm() {
    use PoolAlgorithm::*;
    for (index, algorithm) in [Auto, Basic, Rows, Tiles].into_iter().enumerate() {
        assert_eq!(algorithm as usize, index);
        let pool = Pool2d::max([3, 3])
            .stride([2, 2])
            .dilation([1, 1])
            .padding(Padding::all(1))
            .ceil_mode(false)
            .count_include_pad(true)
            .algorithm(algorithm)
            .build()
            .unwrap();
        let mut output = [0.0; 4];
        pool.run(&mut Context::new(), square(), &INPUT, &mut output).unwrap();
        assert_eq!(output, [5.0, 5.0, 7.0, 9.0], "{pool:?}");
    }
}

#[test]
fn shapes_and_errors() {
    let shape = Shape::new(0, 2, 3, 4).unwrap();
    assert_eq!((shape.dims(), shape.len(), shape.is_empty()), ([0, 2, 3, 4], 0, true));
    assert_eq!(shape.to_string(), "0x2x3x4");

    let port = Conv2d::builder(1, 1, [1, 1]).algorithm(ConvAlgorithm::DepthwiseC4);
    let errors: [Error; 5] = [
        Context::with_threads(0).unwrap_err(),
        port.build(&[]).unwrap_err(),
        Shape::new(1, 0, 1, 1).unwrap_err(),
        Shape::new(usize::MAX, 2, 1, 1).unwrap_err(),
        port.build(&[1.0]).unwrap_err(),
    ];
    use ErrorKind::*;
    let kinds = [InvalidSetting, WrongLength, WrongShape, Overflow, Unsupported, Resources];
    assert_eq!(errors.each_ref().map(Error::kind), kinds[..5]);
    assert_eq!(kinds.map(|kind| kind as usize), [0, 1, 2, 3, 4, 5]);
    let boxed: Result<(), Box<dyn std::error::Error + Send + Sync>> = Err(errors[2].clone().into());
    assert!(boxed.unwrap_err().to_string().contains("1x0x1x1"));
}

#[test]
fn contexts() {
    let contexts = [Context::new(), Context::default(), Context::with_threads(1).unwrap()];
    assert_eq!(contexts.each_ref().map(Context::threads), [1; 3]);
    assert_eq!(contexts.each_ref().map(Context::scratch_bytes), [0; 3]);
    #[cfg(feature = "threads")]
    {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        assert_eq!(Context::with_pool(pool.into()).threads(), 3);
        assert_eq!(Context::with_threads(2).unwrap().threads(), 2);
        assert!(Context::with_physical_cores().unwrap().threads() >= 1);
    }
    #[cfg(not(feature = "threads"))]
    assert_eq!(Context::with_threads(2).unwrap_err().kind(), ErrorKind::Unsupported);
}
