//! A program written against the release that added f16, int8 and the steps between layers. It uses
//! every public item that `released.rs` lacks, as a caller would.
//!
//! If a change makes it fail, the change breaks users: mend the crate and leave this file alone.

use std::fmt::Debug;
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};

// Globs, so that a new public name must not clash with these or with the prelude's.
use neonconv::convert::*;
use neonconv::elementwise::*;
use neonconv::layout::*;
use neonconv::*;

/// One plane of height 1.
fn row(width: usize) -> Shape {
    Shape::new(1, 1, 1, width).unwrap()
}

/// Holds the operators of any element type.
#[derive(Clone, Debug)]
struct Stage<T: Element> {
    conv: Conv2d<T>,
    pool: Pool2d<T>,
}

impl<T: Element> Stage<T> {
    /// The outputs of both operators, of which the second takes the first's.
    fn outputs(&self, input: &[T]) -> Result<[Vec<T>; 2]> {
        let (context, shape) = (&mut Context::new(), row(input.len()));
        let between = self.conv.output_shape(shape)?;
        let zeros = |shape: Shape| vec![T::default(); shape.len()];
        let mut fast = [between, self.pool.output_shape(between)?].map(zeros);
        let mut slow = fast.clone();
        let [middle, output] = &mut fast;
        self.conv.run(context, shape, input, middle)?;
        self.pool.run(context, between, middle, output)?;
        let [middle, output] = &mut slow;
        self.conv.run_reference(shape, input, middle)?;
        self.pool.run_reference(between, middle, output)?;
        assert_eq!(fast, slow, "{:?}", self.clone());
        let names: [String; 2] = [self.conv.kernel_name(shape), self.pool.kernel_name(between)];
        assert!(names.iter().all(|name| name.contains('/')));
        Ok(fast)
    }
}

/// Has an impl for each element type, so the types must stay distinct.
trait Named {
    const NAME: &'static str;
}

impl Named for Conv2d {
    const NAME: &'static str = "f32";
}

impl Named for Conv2d<f16> {
    const NAME: &'static str = "f16";
}

impl Named for Conv2d<u8> {
    const NAME: &'static str = "u8";
}

impl Named for Conv2d<i8> {
    const NAME: &'static str = "i8";
}

#[test]
fn layers_in_each_element_type() -> Result<()> {
    let (conv, pool) = (Conv2d::builder(1, 1, [1, 2]), Pool2d::global_average());
    let (biased, weights, input) = (conv.clone().bias(&[1.0]), [1.0, -1.0], [2.0, 0.0, 6.0]);
    let expected = [vec![3.0, -5.0], vec![-1.0]];
    let stage: Stage<f32> = Stage { conv: biased.build(&weights)?, pool: pool.build()? };
    assert_eq!(stage.outputs(&input)?, expected);

    for algorithm in [ConvAlgorithm::Auto, ConvAlgorithm::FastMath] {
        let conv = biased.clone().algorithm(algorithm).build_f16(&weights)?;
        let stage = Stage { conv, pool: pool.build_f16()? };
        let outputs = stage.outputs(&input.map(f16::from_f32))?;
        assert_eq!(outputs.map(|all| Vec::from_iter(all.into_iter().map(f16::to_f32))), expected);
    }

    let weights = Int8Weights::new(&[4, -4], &[0.25]).bias(&[8]);
    let (from, to) = (Quantization::new(0.5, 128u8)?, Quantization::new(0.25, 100)?);
    let stage =
        Stage { conv: conv.build_int8(weights, from, to)?, pool: pool.build_int8(to, from)? };
    assert_eq!(stage.outputs(&[132, 128, 140])?, [vec![112, 80], vec![126]]);

    let (from, to) = (Quantization::new(0.5, 0)?, Quantization::new(0.25, -10)?);
    let conv = conv.activation(Activation::Relu).build_int8::<i8>(weights, from, to)?;
    let stage = Stage { conv, pool: Pool2d::max([1, 2]).build_int8::<i8>(to, to)? };
    assert_eq!(stage.outputs(&[4, 0, 12])?, [vec![2, -10], vec![2]]);

    let names = [<Conv2d<f32>>::NAME, <Conv2d<f16>>::NAME, <Conv2d<u8>>::NAME, <Conv2d<i8>>::NAME];
    assert_eq!(names, ["f32", "f16", "u8", "i8"]);
    Ok(())
}

#[test]
fn transposed_convolution() -> Result<()> {
    let up = Conv2d::transposed(1, 1, [1, 3]).stride([1, 2]);
    let (weights, input, pool) = ([0.5, 1.0, 0.5], [2.0, 4.0], Pool2d::global_max());
    for (builder, expected) in [
        (up.clone(), &[1.0, 2.0, 3.0, 4.0, 2.0][..]),
        (up.clone().output_padding([0, 1]), &[1.0, 2.0, 3.0, 4.0, 2.0, 0.0]),
        (up.clone().padding(Padding::new(0, 1, 0, 1)), &[2.0, 3.0, 4.0]),
        (up.clone().auto_pad(AutoPad::SameUpper), &[1.0, 2.0, 3.0, 4.0]),
    ] {
        let stage = Stage { conv: builder.build(&weights)?, pool: pool.build()? };
        assert_eq!(stage.outputs(&input)?[0], expected);

        let stage = Stage { conv: builder.build_f16(&weights)?, pool: pool.build_f16()? };
        let [halves, _] = stage.outputs(&input.map(f16::from_f32))?;
        assert_eq!(Vec::from_iter(halves.into_iter().map(f16::to_f32)), expected);

        let ones = Quantization::new(1.0, 0u8)?;
        let conv = builder.build_int8(Int8Weights::new(&[1, 2, 1], &[0.5]), ones, ones)?;
        let [bytes, _] = Stage { conv, pool: pool.build_int8(ones, ones)? }.outputs(&[2, 4])?;
        assert_eq!(Vec::from_iter(bytes.into_iter().map(f32::from)), expected);
    }
    Ok(())
}

#[test]
fn every_auto_pad() -> Result<()> {
    use AutoPad::*;
    for (index, (auto_pad, sums, peaks)) in [
        (NotSet, &[3.0, 6.0][..], &[2.0, 4.0][..]),
        (SameUpper, &[3.0, 6.0, 4.0], &[2.0, 4.0, 4.0]),
        (SameLower, &[1.0, 3.0, 6.0], &[1.0, 2.0, 4.0]),
        (Valid, &[3.0, 6.0], &[2.0, 4.0]),
    ]
    .into_iter()
    .enumerate()
    {
        assert_eq!(auto_pad as usize, index);
        let conv = Conv2d::builder(1, 1, [1, 2]).auto_pad(auto_pad).build(&[1.0; 2])?;
        let pool = Pool2d::max([1, 2]).auto_pad(auto_pad).build()?;
        let (context, mut output) = (&mut Context::new(), vec![0.0; sums.len()]);
        conv.run(context, row(3), &[1.0, 2.0, 4.0], &mut output)?;
        assert_eq!(output, sums);
        pool.run(context, row(3), &[1.0, 2.0, 4.0], &mut output)?;
        assert_eq!(output, peaks);
    }
    Ok(())
}

#[test]
fn every_new_activation() -> Result<()> {
    let (context, input) = (&mut Context::new(), [-1.0f32, 0.0, 2.0]);
    for (activation, expected) in [
        (Activation::LeakyRelu { alpha: 0.25 }, [-0.25, 0.0, 2.0]),
        (Activation::HardSigmoid { alpha: 0.25, beta: 0.5 }, [0.25, 0.5, 1.0]),
        (Activation::Sigmoid, [0.268_941, 0.5, 0.880_797]),
        (Activation::Silu, [-0.268_941, 0.0, 1.761_594]),
        (Activation::Gelu, [-0.158_655, 0.0, 1.954_5]),
        (Activation::Tanh, [-0.761_594, 0.0, 0.964_028]),
    ] {
        let near = |values: [f32; 3], limit: f32| {
            let near = values.iter().zip(expected).all(|(a, b)| (a - b).abs() <= limit);
            assert!(near, "{activation:?} gives {values:?}");
        };
        let (mut alone, mut fused) = (input, [0.0; 3]);
        activation.run(context, &mut alone)?;
        near(alone, 1e-5);
        let conv = Conv2d::builder(1, 1, [1, 1]).activation(activation).build(&[1.0])?;
        conv.run(context, row(3), &input, &mut fused)?;
        assert_eq!(fused, alone);

        let mut halves = input.map(f16::from_f32);
        activation.run::<f16>(context, &mut halves)?;
        near(halves.map(f16::to_f32), 1e-2);

        let (steps, mut bytes) = (Quantization::new(1.0 / 32.0, 0)?, [-32, 0, 64]);
        activation.build_int8::<i8>(steps, steps)?.run(context, &mut bytes)?;
        assert_eq!(bytes, expected.map(|x| (x * 32.0).round() as i8));
    }
    Ok(())
}

/// Takes every step that has a `Float` bound.
fn float_steps<T: Float>(conv: &Conv2d<T>, from: fn(f32) -> T) -> Result<()> {
    let (context, shape) = (&mut Context::new(), Shape::new(1, 2, 1, 2)?);
    let (mut data, mut other) = ([T::default(); 4], [T::default(); 4]);
    conv.run_add(context, row(2), &[-9.0, 7.0].map(from), &[from(1.0); 4], &mut data)?;
    assert_eq!(data, [-4.0, 8.0, -2.0, 8.0].map(from));

    let channels = Shape::new(1, 2, 1, 1)?;
    mul::<T>(context, shape, &mut data, channels, &[2.0, -1.0].map(from))?;
    add::<T>(context, shape, &mut data, row(1), &[from(2.0)])?;
    prelu::<T>(context, shape, &mut data, channels, &[0.5, 0.25].map(from))?;
    assert_eq!(data, [-3.0, 18.0, 4.0, -1.5].map(from));
    Activation::Relu.run::<T>(context, &mut data)?;
    assert_eq!(data, [0.0, 18.0, 4.0, 0.0].map(from));

    nchw_to_nhwc::<T>(context, shape, &data, &mut other)?;
    assert_eq!(other, [0.0, 4.0, 18.0, 0.0].map(from));
    nhwc_to_nchw::<T>(context, shape, &[1.0, 2.0, 3.0, 4.0].map(from), &mut data)?;
    assert_eq!(data, [1.0, 3.0, 2.0, 4.0].map(from));

    use PixelFormat::*;
    for (format, index, pixel, expected) in [
        (Grey, 0, &[255][..], &[1.0][..]),
        (Grey, 0, &[0], &[-1.0; 3]),
        (Rgb, 1, &[255, 0, 0], &[1.0, -1.0, -1.0]),
        (Rgba, 2, &[255, 0, 0, 255], &[1.0, -1.0, -1.0]),
        (Rgba, 2, &[255, 0, 0, 255], &[1.0, -1.0, -1.0, 1.0]),
        (Bgr, 3, &[255, 0, 0], &[-1.0, -1.0, 1.0]),
    ] {
        assert_eq!(format as usize, index);
        let count = expected.len();
        let (shape, half, planes) =
            (Shape::new(1, count, 1, 1)?, &[0.5; 4][..count], &mut data[..count]);
        pixels_to_nchw::<T>(context, shape, format, pixel, half, half, planes)?;
        for (&plane, &value) in planes.iter().zip(expected) {
            assert!(from(value - 1e-6) <= plane && plane <= from(value + 1e-6), "{format:?}");
        }
    }

    for (resize, expected) in [
        (Resize2d::nearest([1, 4])?, &[0.0, 0.0, 12.0, 12.0][..]),
        (Resize2d::bilinear([1, 4], false)?, &[0.0, 3.0, 9.0, 12.0]),
        (Resize2d::bilinear([1, 3], true)?, &[0.0, 6.0, 12.0]),
    ] {
        let (input, len) = ([0.0, 12.0].map(from), expected.len());
        assert_eq!(resize.output_shape(row(2))?, row(len));
        resize.run::<T>(context, row(2), &input, &mut data[..len])?;
        resize.run_reference::<T>(row(2), &input, &mut other[..len])?;
        let expected = Vec::from_iter(expected.iter().copied().map(from));
        assert_eq!([&data[..len], &other[..len]], [&expected[..]; 2], "{resize:?}");
        let name: String = resize.kernel_name(row(2));
        assert!(!name.is_empty());
    }
    Ok(())
}

#[test]
fn steps_in_each_float() -> Result<()> {
    let builder = Conv2d::builder(1, 2, [1, 1]).prelu(&[0.5, 0.25]);
    float_steps(&builder.build(&[1.0; 2])?, |x| x)?;
    float_steps(&builder.build_f16(&[1.0; 2])?, f16::from_f32)
}

/// Takes every step that has an `Int8` bound. `from` counts up from the zero point.
fn int8_steps<T: Int8>(from: fn(i8) -> T) -> Result<()> {
    let (halves, ones) = (Quantization::new(0.5, from(0))?, Quantization::<T>::new(1.0, from(0))?);
    assert_eq!((halves.scale(), halves.zero_point()), (0.5f32, from(0)));
    assert_ne!(halves, ones);
    let (context, mut data, mut floats) = (&mut Context::new(), [T::default(); 2], [0.0f32; 2]);
    halves.quantize(context, &[1.25, -3.1], &mut data)?;
    assert_eq!(data, [2, -6].map(from));
    halves.dequantize(context, &data, &mut floats)?;
    assert_eq!(floats, [1.0, -3.0]);

    add_int8::<T>(context, row(2), &mut data, row(1), &[from(1)], [halves, ones, ones])?;
    assert_eq!(data, [2, -2].map(from));
    mul_int8::<T>(context, row(2), &mut data, row(2), &[3, 4].map(from), [ones, halves, ones])?;
    assert_eq!(data, [3, -4].map(from));

    // The function may borrow, and need not be `Send` or `Sync`.
    let offset = std::rc::Rc::new(1.0);
    let table: Table<T> = Table::new(ones, halves, |x| x + *offset);
    table.clone().run(context, &mut data)?;
    assert_eq!(data, [8, -6].map(from), "{table:?}");
    Activation::Relu.build_int8(halves, ones)?.run(context, &mut data)?;
    assert_eq!(data, [4, 0].map(from));

    // The operator outlives its weights, which have a scale for each channel.
    let conv = {
        let (values, scales, bias) = (vec![2, -2], vec![0.5, 1.0], vec![2, 0]);
        let weights: Int8Weights<'_> = Int8Weights::new(&values, &scales).bias(&bias);
        let clamp = Activation::Clamp { min: -6.0, max: 6.0 };
        Conv2d::builder(1, 2, [1, 1]).activation(clamp).build_int8(weights, ones, ones)?
    };
    let stage = Stage { conv, pool: Pool2d::global_max().build_int8(ones, halves)? };
    assert_eq!(stage.outputs(&[from(4)])?, [[5, -6].map(from), [10, -12].map(from)]);
    Ok(())
}

#[test]
fn steps_in_each_int8() -> Result<()> {
    int8_steps::<u8>(|steps| 100u8.wrapping_add_signed(steps))?;
    int8_steps::<i8>(|steps| steps - 3)
}

#[test]
fn conversions() -> Result<()> {
    let (context, mut halves, mut back) = (&mut Context::new(), [f16::ZERO; 3], [0.0; 3]);
    to_f16(context, &[0.5, 2049.0, 1e5], &mut halves)?;
    to_f32(context, &halves, &mut back)?;
    assert_eq!(back, [0.5, 2048.0, f32::INFINITY]);
    let is_fast: fn() -> bool = f16_is_fast;
    assert_eq!(is_fast(), f16_is_fast());
    Ok(())
}

#[test]
fn signatures_stay() {
    type Q = Quantization<u8>;
    type Map<From, To> = fn(&mut Context, &[From], &mut [To]) -> Result<()>;
    type Run<Op, T> = fn(&Op, &mut Context, Shape, &[T], &mut [T]) -> Result<()>;
    type Reference<Op, T> = fn(&Op, Shape, &[T], &mut [T]) -> Result<()>;
    type Combine<T> = fn(&mut Context, Shape, &mut [T], Shape, &[T]) -> Result<()>;
    type CombineInt8 = fn(&mut Context, Shape, &mut [u8], Shape, &[u8], [Q; 3]) -> Result<()>;
    type Turn<T> = fn(&mut Context, Shape, &[T], &mut [T]) -> Result<()>;
    type Pixels =
        fn(&mut Context, Shape, PixelFormat, &[u8], &[f32], &[f32], &mut [f32]) -> Result<()>;
    type Quantize<From, To> = fn(Q, &mut Context, &[From], &mut [To]) -> Result<()>;
    type InPlace<Op, T> = fn(Op, &mut Context, &mut [T]) -> Result<()>;
    type BuildF16 = fn(&Conv2dBuilder, &[f32]) -> Result<Conv2d<f16>>;
    type BuildInt8 = fn(&Conv2dBuilder, Int8Weights<'_>, Q, Q) -> Result<Conv2d<u8>>;

    let _: fn(usize, usize, [usize; 2]) -> Conv2dBuilder = Conv2d::transposed;
    let _: fn(Conv2dBuilder, [usize; 2]) -> Conv2dBuilder = Conv2dBuilder::output_padding;
    let _: fn(Conv2dBuilder, AutoPad) -> Conv2dBuilder = Conv2dBuilder::auto_pad;
    let _: fn(Conv2dBuilder, &[f32]) -> Conv2dBuilder = Conv2dBuilder::prelu;
    let _: (BuildF16, BuildInt8) = (Conv2dBuilder::build_f16, Conv2dBuilder::build_int8);
    let _: fn(Pool2dBuilder, AutoPad) -> Pool2dBuilder = Pool2dBuilder::auto_pad;
    let _: fn(&Pool2dBuilder) -> Result<Pool2d<f16>> = Pool2dBuilder::build_f16;
    let _: fn(&Pool2dBuilder, Q, Q) -> Result<Pool2d<u8>> = Pool2dBuilder::build_int8;
    let _: (Run<Conv2d<f16>, f16>, Run<Pool2d<i8>, i8>) = (Conv2d::run, Pool2d::run);
    let _: fn([usize; 2]) -> Result<Resize2d> = Resize2d::nearest;
    let _: fn([usize; 2], bool) -> Result<Resize2d> = Resize2d::bilinear;
    let _: Run<Resize2d, f16> = Resize2d::run;
    let _: Reference<Resize2d, f32> = Resize2d::run_reference;
    let _: (Map<f32, f16>, Map<f16, f32>) = (convert::to_f16, convert::to_f32);
    let _: [Combine<f32>; 3] = [elementwise::add, elementwise::mul, elementwise::prelu];
    let _: [CombineInt8; 2] = [elementwise::add_int8, elementwise::mul_int8];
    let _: [Turn<f16>; 2] = [layout::nhwc_to_nchw, layout::nchw_to_nhwc];
    let _: Pixels = layout::pixels_to_nchw;
    let _: fn(f32, u8) -> Result<Q> = Quantization::new;
    let _: fn(&Q) -> f32 = Quantization::scale;
    let _: fn(&Q) -> u8 = Quantization::zero_point;
    let _: (Quantize<f32, u8>, Quantize<u8, f32>) = (Q::quantize, Q::dequantize);
    let _: InPlace<Activation, f32> = Activation::run;
    let _: InPlace<&Table<u8>, u8> = Table::run;
    let _: fn(Activation, Q, Q) -> Result<Table<u8>> = Activation::build_int8;
}

#[test]
fn the_traits_stay() {
    fn auto<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + 'static>() {}
    fn copy<T: Copy>() {}
    fn value<T: Copy + PartialEq>() {}
    fn key<T: Copy + Eq + Hash>() {}
    fn number<T: Copy + Default + PartialOrd>() {}
    // Each bound alone gives a caller's generic code all of these.
    fn element<T: Element>() {
        number::<T>();
        auto::<(T, Conv2d<T>, Pool2d<T>)>();
    }
    fn float<T: Float>() {
        element::<T>();
    }
    fn int8<T: Int8>() {
        element::<T>();
        auto::<(Quantization<T>, Table<T>)>();
        value::<Quantization<T>>();
    }
    float::<f32>();
    float::<f16>();
    int8::<u8>();
    int8::<i8>();
    auto::<(AutoPad, PixelFormat, Int8Weights<'static>, Resize2d)>();
    copy::<Int8Weights<'_>>();
    key::<(AutoPad, PixelFormat)>();
    assert_eq!(AutoPad::default(), AutoPad::NotSet);
}

#[test]
fn kinds_of_errors() -> Result<()> {
    use ErrorKind::*;
    let (context, ones) = (&mut Context::new(), Quantization::new(1.0, 0u8)?);
    let (conv, two_scales) = (Conv2d::builder(1, 1, [1, 1]), Int8Weights::new(&[1], &[1.0; 2]));
    for (error, kind) in [
        (Quantization::new(0.0, 0u8).unwrap_err(), InvalidSetting),
        (Resize2d::nearest([0, 1]).unwrap_err(), InvalidSetting),
        (Resize2d::nearest([usize::MAX, 2]).unwrap_err(), Overflow),
        (conv.build_f16(&[1e5]).unwrap_err(), InvalidSetting),
        (conv.build_int8(two_scales, ones, ones).unwrap_err(), WrongLength),
        (to_f16(context, &[0.0], &mut []).unwrap_err(), WrongLength),
        (add(context, row(1), &mut [0.0f32], row(2), &[0.0; 2]).unwrap_err(), WrongShape),
    ] {
        assert_eq!(error.kind(), kind, "{error}");
    }
    Ok(())
}

#[test]
#[cfg(feature = "threads")]
fn the_current_pool() {
    let current: fn() -> Context = Context::with_current_pool;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    assert_eq!(pool.install(|| current().threads()), 3);
}
