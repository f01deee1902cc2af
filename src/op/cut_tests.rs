//! Every driver gives a part the bits of the whole. A run cuts only large problems, so these tests
//! ask for the cuts of small ones, where a part is mostly borders and tails.

use super::plan::{Layer, Plan};
use super::{Conv2d, ConvAlgorithm, Pool2d, PoolAlgorithm, Resize2d};
use crate::base::{ErrorKind, Result};
use crate::context::Context;
use crate::cpu::Core;
use crate::driver::{Part, Split};
use crate::layer::{Padding, Shape};
use crate::numeric::Activation;

/// The kernel's side, the stride, the dilation, and the padding: top, left, bottom, right.
const WINDOWS: [(usize, usize, usize, [usize; 4]); 12] = [
    (1, 1, 1, [0; 4]),
    (2, 1, 1, [0; 4]),
    (2, 2, 1, [0; 4]),
    (3, 1, 1, [1; 4]),
    (3, 1, 1, [2, 0, 1, 2]),
    (3, 2, 1, [0; 4]),
    (3, 2, 1, [1; 4]),
    (3, 2, 1, [2, 1, 0, 2]),
    (3, 3, 1, [1; 4]),
    (3, 1, 2, [2; 4]),
    (5, 1, 1, [2; 4]),
    (5, 2, 1, [2; 4]),
];

/// Sums of these depend on their order.
fn noise(len: usize) -> Vec<f32> {
    (1..=len).map(|index| (index * 7919 % 1009) as f32 / 700.0 - 0.7).collect()
}

/// The operator, unless its algorithm has no code for the window.
fn supported<T>(built: Result<T>) -> Option<T> {
    built.map_err(|error| assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}")).ok()
}

/// Compares the parts with the whole on small planes. Returns whether some parts started at a later
/// channel, and at a later row.
fn compare<L: Layer>(plan: &Plan<L>, channels: usize, adds: bool) -> [bool; 2] {
    let (Plan { layer, driver, .. }, context) = (plan, &mut Context::new());
    let mut cut = [false; 2];
    for height in (1..=13).chain([18, 27, 40]) {
        let (images, threads) = [(1, 2), (1, 7), (2, 3), (1, 32)][height % 4];
        let shape = Shape::new(images, channels, height, height * 7 % 19 + 1).unwrap();
        let Ok((geometry, out)) = &plan.shapes(shape) else { continue };
        let (input, residual) = (noise(shape.len()), noise(out.len()));
        let residual = (adds && height % 3 == 0).then_some(&residual[..]);
        let [mut whole, mut parts] = [0.0, f32::NAN].map(|start| vec![start; out.len()]);
        plan.run(context, shape, &input, residual, &mut whole).unwrap();

        let split = Split::new(
            geometry,
            images,
            driver.grain(layer, geometry, &Core::DEFAULT),
            usize::MAX,
            threads,
        );
        // A thread may be on any kind of core for each part.
        let cores = Core::ALL.iter().cycle().skip(height);
        for (part, &core) in split.parts(geometry, &input, residual, &mut parts).zip(cores) {
            cut = [cut[0] || part.channels.start > 0, cut[1] || part.rows.start > 0];
            let scratch = context.scratch(driver.scratch(layer, geometry, &[core])).unwrap();
            scratch.fill(u8::MAX);
            driver.run(layer, geometry, Part { core, ..part }, scratch);
        }
        let same = whole.iter().zip(&parts).all(|(a, b)| a.to_bits() == b.to_bits());
        assert!(same, "{} on {shape}, cut for {threads} threads", plan.kernel_name(shape));
    }
    cut
}

#[test]
fn convolutions() {
    use ConvAlgorithm::*;
    let ports = [SlidingWindow, SlidingWindowPacked, DepthwiseC4, DepthwiseWindow, DepthwiseRows];
    for algorithm in [Auto, FastMath].into_iter().chain(ports) {
        let mut layers = 0;
        for (side, stride, dilation, [top, left, bottom, right]) in WINDOWS {
            // Dense, deep enough for Winograd, grouped, depthwise, and with a multiplier.
            for [inputs, outputs, groups] in
                [[2, 19, 1], [16, 17, 1], [4, 6, 2], [5, 5, 5], [2, 6, 2]]
            {
                if (inputs == 16) != (algorithm == FastMath) || inputs == 16 && side * stride != 3 {
                    continue;
                }
                let built = Conv2d::builder(inputs, outputs, [side; 2])
                    .stride([stride; 2])
                    .dilation([dilation; 2])
                    .padding(Padding::new(top, left, bottom, right))
                    .groups(groups)
                    .bias(&noise(outputs))
                    .scale_shift(&noise(outputs), &noise(outputs))
                    .activation([Activation::None, Activation::Relu][top % 2])
                    .algorithm(algorithm)
                    .build(&noise(outputs * inputs / groups * side * side));
                let Some(conv) = supported(built) else { continue };
                assert_eq!(compare(&conv.plan, inputs, true), [true; 2], "{conv:?}");
                layers += 1;
            }
        }
        assert!(layers > 0, "{algorithm:?} took no layer");
    }
}

#[test]
fn deconvolutions() {
    for (side, stride, dilation, [top, left, bottom, right]) in WINDOWS {
        for [inputs, outputs, groups] in [[2, 17, 1], [2, 9, 1], [4, 6, 2], [3, 3, 3], [66, 66, 66]]
        {
            // That many groups are two slabs, and may occupy every thread without a cut by rows.
            if groups == 66 && side != 2 {
                continue;
            }
            let conv = Conv2d::transposed(inputs, outputs, [side; 2])
                .stride([stride; 2])
                .dilation([dilation; 2])
                .padding(Padding::new(top, left, bottom, right))
                .groups(groups)
                .scale_shift(&noise(outputs), &noise(outputs))
                .build(&noise(outputs * inputs / groups * side * side))
                .unwrap();
            let [by_channels, by_rows] = compare(&conv.plan, inputs, true);
            assert!(by_channels && (by_rows || groups == 66), "{conv:?}");
        }
    }
}

#[test]
fn deconvolutions_of_tiny_inputs() {
    let conv = Conv2d::transposed(32, 60, [5, 5]).groups(2).scale_shift(&noise(60), &noise(60));
    let conv = conv.build(&noise(32 * 30 * 25)).unwrap();
    let (Plan { layer, driver, .. }, context) = (&*conv.plan, &mut Context::new());
    let shape = Shape::new(5, 32, 1, 1).unwrap();
    let (geometry, out) = conv.plan.shapes(shape).unwrap();
    let (input, residual) = (noise(shape.len()), noise(out.len()));
    let [mut whole, mut parts] = [0.0, f32::NAN].map(|start| vec![start; out.len()]);
    conv.run_add(context, shape, &input, &residual, &mut whole).unwrap();

    // Enough threads to cut both the channels and the images.
    let (driver, batch) = &driver.as_one_image(layer, &geometry, 5).unwrap();
    let split = Split::new(batch, 1, driver.grain(layer, batch, &Core::DEFAULT), usize::MAX, 12);
    for part in split.parts(batch, &input, Some(&residual), &mut parts) {
        let scratch = context.scratch(driver.scratch(layer, batch, &[part.core])).unwrap();
        driver.run(layer, batch, part, scratch);
    }
    assert_eq!(whole, parts);
}

#[test]
fn poolings() {
    use PoolAlgorithm::*;
    for algorithm in [Auto, Basic, Rows, Tiles] {
        let sliding = WINDOWS.into_iter().flat_map(|(side, stride, dilation, padding)| {
            let [top, left, bottom, right] = padding;
            let (max, average) = (Pool2d::max([side; 2]), Pool2d::average([side; 2]));
            [max, average.clone(), average.ceil_mode(true).count_include_pad(true)].map(|pool| {
                let pool = pool.stride([stride; 2]).dilation([dilation; 2]);
                (pool.padding(Padding::new(top, left, bottom, right)), true)
            })
        });
        let others = [
            (Pool2d::adaptive_max([3, 2]), true),
            (Pool2d::adaptive_average([5, 3]), true),
            (Pool2d::global_max(), false),
            (Pool2d::global_average(), false),
        ];
        let mut layers = 0;
        for (builder, has_rows) in sliding.chain(others) {
            let Some(pool) = supported(builder.algorithm(algorithm).build()) else { continue };
            assert_eq!(compare(&pool.plan, 5, false), [true, has_rows], "{pool:?}");
            layers += 1;
        }
        assert!(layers > 0, "{algorithm:?} took no layer");
    }
}

#[test]
fn resizes() {
    // The first three double one of the planes, and the fourth halves one.
    for size in [[6, 6], [14, 24], [26, 32], [6, 5], [9, 21]] {
        let bilinear = [false, true].map(|corners| Resize2d::bilinear(size, corners));
        for resize in bilinear.into_iter().chain([Resize2d::nearest(size)]).map(Result::unwrap) {
            assert_eq!(compare(&resize.plans.f32, 2, false), [true; 2], "{resize:?}");
        }
    }
}
