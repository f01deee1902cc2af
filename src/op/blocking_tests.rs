//! Layers that are deep and wide enough for several passes and blocks, cut between threads. Each part
//! runs with the blocks of each kind of core, and must have the bits of the reference.

use super::plan::{Layer, Plan};
use super::{Conv2d, Conv2dBuilder, Int8Weights, Resize2d, select};
use crate::context::Context;
use crate::cpu::{Core, Cpu};
use crate::driver::{Part, Split, gemm};
use crate::kernel::EightByteCells;
use crate::layer::{ConvLayer, Padding, Shape, Weights};
use crate::numeric::Item;
use crate::quant::Quantization;

/// The input's dimensions, then the output channels, the groups, the kernel's side and the stride.
const LAYERS: [([usize; 4], [usize; 4]); 11] = [
    ([1, 70, 19, 23], [19, 1, 1, 1]),
    ([1, 16, 41, 43], [41, 1, 1, 1]),
    ([1, 660, 5, 7], [18, 1, 1, 1]),
    ([1, 1320, 3, 9], [22, 2, 1, 1]),
    ([1, 400, 1, 1], [41, 1, 1, 1]),
    ([7, 400, 1, 1], [19, 1, 1, 1]),
    ([1, 3, 45, 53], [17, 1, 3, 2]),
    ([1, 42, 11, 14], [18, 1, 3, 2]),
    ([1, 75, 6, 7], [17, 1, 3, 1]),
    ([1, 9, 61, 67], [9, 9, 3, 1]),
    ([1, 9, 33, 70], [9, 9, 5, 2]),
];

fn noise(len: usize) -> impl Iterator<Item = i8> {
    let hash = move |index: usize| ((index + len) as u32).wrapping_mul(0x9e37_79b9);
    (0..len)
        .map(move |index| ((hash(index) ^ hash(index) >> 15).wrapping_mul(0x85eb_ca6b) >> 24) as i8)
}

/// Each layer with its input's shape and the number of its weights.
fn layers() -> impl Iterator<Item = (Conv2dBuilder, Shape, usize)> {
    LAYERS.into_iter().map(|([n, c, h, w], [outputs, groups, side, stride])| {
        let builder = Conv2d::builder(c, outputs, [side; 2]).groups(groups).stride([stride; 2]);
        (
            builder.padding(Padding::all(side / 2)),
            Shape::new(n, c, h, w).unwrap(),
            outputs * c / groups * side * side,
        )
    })
}

fn int8(builder: &Conv2dBuilder, weights: usize) -> Plan<ConvLayer<u8>, u8> {
    let [input, output] = [131, 120].map(|zero| Quantization::new(1.0, zero).unwrap());
    let conv = builder.build_int8::<u8>(
        Int8Weights::new(&noise(weights).collect::<Vec<_>>(), &[4e-4]),
        input,
        output,
    );
    alloc::sync::Arc::into_inner(conv.unwrap().plan).unwrap()
}

fn compare<L: Layer, T: Item>(plan: &Plan<L, T>, shape: Shape, item: impl Fn(i8) -> T) {
    let ((geometry, out), layer) = (plan.shapes(shape).unwrap(), &plan.layer);
    let (input, mut expected): (Vec<_>, _) =
        (noise(shape.len()).map(item).collect(), vec![T::default(); out.len()]);
    plan.run_reference(shape, &input, &mut expected).unwrap();
    assert!(
        expected.iter().filter(|&&value| value != expected[0]).count() > out.len() / 2,
        "{shape} saturates"
    );

    let images = shape.dims()[0];
    let batch =
        plan.driver.as_one_image(layer, &geometry, images).map(|(driver, all)| (driver, all, 1));
    let (driver, geometry, images) = batch.unwrap_or((&*plan.driver, geometry, images));
    let context = &mut Context::new();
    for &core in Core::ALL {
        for threads in [2, 5] {
            let split = Split::new(
                &geometry,
                images,
                driver.grain(layer, &geometry, &core),
                usize::MAX,
                threads,
            );
            assert!(split.workers > 1);
            let mut output = vec![T::default(); out.len()];
            for part in split.parts(&geometry, &input, None, &mut output) {
                let scratch = context.scratch(driver.scratch(layer, &geometry, &[core])).unwrap();
                scratch.fill(u8::MAX);
                driver.run(layer, &geometry, Part { core, ..part }, scratch);
            }
            let [got, want] = [&output, &expected].map(|all| bytemuck::cast_slice::<T, u8>(all));
            assert!(
                got == want,
                "{} on {shape}, in {threads} parts for {core:?}",
                plan.kernel_name(shape)
            );
        }
    }
}

#[test]
fn int8_parts() {
    for (builder, shape, weights) in layers() {
        compare(&int8(&builder, weights), shape, |value| value as u8);
    }
}

/// This calls the driver itself, so it takes planes and channels that are too few to gain.
#[test]
fn winograd_in_bytes_takes_any_shape() {
    let plain = Cpu::all().next().unwrap();
    for ([c, h, w], outputs, pad) in [
        ([9, 1, 1], 19, 1),
        ([13, 10, 5], 9, 0),
        ([8, 8, 11], 22, 2),
        ([131, 5, 2], 11, 1),
        ([250, 1, 150], 9, 1),
    ] {
        let (builder, weights) =
            (Conv2d::builder(c, outputs, [3, 3]).padding(Padding::all(pad)), 9 * c * outputs);
        for cpu in [plain, Cpu::detect()] {
            let mut layer = int8(&builder, weights).layer;
            layer.weights = Weights::plain(noise(weights).collect(), 9 * c);
            compare(
                &select::fast_int8_conv(layer, cpu).unwrap(),
                Shape::new(1, c, h, w).unwrap(),
                |value| value as u8,
            );
        }
    }
}

#[test]
fn parts_of_weights_with_zero_points() {
    for (builder, shape, weights) in layers() {
        let zeros = Vec::from_iter([0, 9, -20].into_iter().cycle().take(builder.out_channels));
        let (values, both) =
            (Vec::from_iter(noise(weights)), Quantization::new(1.0, 128u8).unwrap());
        let conv =
            builder.build_int8(Int8Weights::asymmetric(&values, &[4e-4], &zeros), both, both);
        compare(&conv.unwrap().plan, shape, |value| value as u8);
    }
}

#[test]
fn parts_of_a_resize_of_bytes() {
    for resize in [Resize2d::nearest([23, 40]), Resize2d::bilinear([23, 40], false)] {
        compare(&resize.unwrap().plans.u8, Shape::new(1, 2, 9, 17).unwrap(), |value| value as u8);
    }
}

#[test]
fn f32_parts() {
    // Small cores read this one in step.
    let large = (Conv2d::builder(84, 70, [1, 1]), Shape::new(1, 84, 27, 29).unwrap(), 84 * 70);
    for (builder, shape, weights) in layers().chain([large]) {
        let float = |value: i8| f32::from(value) / 100.0;
        let conv = builder.build(&Vec::from_iter(noise(weights).map(float))).unwrap();
        compare(&conv.plan, shape, float);
    }
}

#[cfg(feature = "f16")]
#[test]
fn f16_parts() {
    for (builder, shape, weights) in layers() {
        let weights: Vec<_> = noise(weights).map(|weight| f32::from(weight) / 100.0).collect();
        for algorithm in [super::ConvAlgorithm::Auto, super::ConvAlgorithm::FastMath] {
            let conv = builder.clone().algorithm(algorithm).build_f16(&weights).unwrap();
            if algorithm == super::ConvAlgorithm::Auto
                || conv.kernel_name(shape).contains("winograd")
            {
                compare(&conv.plan, shape, |value| half::f16::from_f32(f32::from(value) / 100.0));
            }
        }
    }
}

/// Panics unless every number of threads gives the bits of one, with a residual.
#[cfg(feature = "threads")]
fn compare_threads<T: Item>(plan: &Plan<ConvLayer<T>, T>, shape: Shape, item: impl Fn(i8) -> T)
where
    ConvLayer<T>: Layer,
{
    let lens = [shape.len(), plan.shapes(shape).unwrap().1.len()];
    let [input, residual] = lens.map(|len| Vec::from_iter(noise(len).map(&item)));
    let [one, others @ ..] = [1, 2, 3, 4].map(|threads| {
        let context = &mut Context::with_threads(threads).unwrap();
        let mut output = vec![T::default(); residual.len()];
        plan.run(context, shape, &input, Some(&residual), &mut output).unwrap();
        bytemuck::cast_slice::<T, u8>(&output).to_vec()
    });
    assert!(others.iter().all(|bytes| *bytes == one), "{shape}");
}

/// Winograd's threads may transform the weights as they go, and share bands of transformed inputs. These
/// have each shape of block, several passes, several bands, weights that are stored only when needed, last blocks
/// of one and of two tiles that two rows share, and rows that are wider than a band.
#[test]
fn winograd_parts_and_bands() {
    let layers = [
        ([2, 9, 5, 39], 18),
        ([1, 131, 7, 3], 9),
        ([1, 200, 34, 5], 17),
        ([1, 260, 5, 6], 257),
        ([1, 25, 9, 17], 24),
        ([1, 121, 19, 22], 16),
        ([1, 390, 5, 37], 16),
    ];
    for ([n, c, h, w], outputs) in layers {
        let builder = Conv2d::builder(c, outputs, [3; 2]).padding(Padding::all(1));
        let builder = builder.algorithm(super::ConvAlgorithm::FastMath);
        let float = |value: i8| f32::from(value) / 100.0;
        let weights = Vec::from_iter(noise(9 * c * outputs).map(float));
        let (conv, shape) = (builder.build(&weights).unwrap(), Shape::new(n, c, h, w).unwrap());
        if outputs < 10 {
            compare(&conv.plan, shape, float);
        }
        #[cfg(feature = "threads")]
        compare_threads(&conv.plan, shape, float);
        // In software the largest would take too long.
        #[cfg(all(feature = "threads", feature = "f16"))]
        if outputs < 10 || outputs < 100 && crate::cpu::f16_is_fast() {
            let conv = builder.build_f16(&weights).unwrap();
            compare_threads(&conv.plan, shape, |value| half::f16::from_f32(float(value)));
        }
    }
}

#[test]
fn a_microkernel_with_cells_of_eight_bytes_is_one_more_impl() {
    for (builder, shape, weights) in layers() {
        let mut plan = int8(&builder, weights);
        plan.layer.weights = Weights::plain(noise(weights).collect(), plan.layer.weights.taps());
        plan.driver = gemm::driver(EightByteCells, &mut plan.layer).unwrap();
        compare(&plan, shape, |value| value as u8);
    }
}
