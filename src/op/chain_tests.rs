//! A chain gives the bits of its layers' references, however it is cut. Tiny caches give small problems
//! many parts, blocks and rounds.

use super::chain::run_for;
use super::link::Call;
use super::{Chain, Conv2d, Conv2dBuilder, Int8Sum, Int8Weights, Pool2d, Pool2dBuilder, Table};
use crate::context::Context;
use crate::cpu::Core;
use crate::layer::{Padding, Shape};
use crate::numeric::{Activation, Element};
use crate::quant::Quantization;

#[derive(Clone)]
enum Layer {
    /// With the number of its weights.
    Conv(Box<Conv2dBuilder>, usize),
    Pool(Pool2dBuilder),
}

/// Input and output channels and groups; the kernel's side, the stride and the dilation.
fn conv(
    [inputs, outputs, groups]: [usize; 3],
    [side, stride, dilation]: [usize; 3],
    padding: [usize; 4],
) -> Layer {
    let [top, left, bottom, right] = padding;
    let builder = Conv2d::builder(inputs, outputs, [side; 2]).groups(groups).stride([stride; 2]);
    let builder = builder.dilation([dilation; 2]).padding(Padding::new(top, left, bottom, right));
    Layer::Conv(builder.into(), outputs * inputs / groups * side * side)
}

/// Each with the shape of its input.
fn chains() -> Vec<([usize; 4], Vec<Layer>)> {
    let pointwise = |inputs, outputs| conv([inputs, outputs, 1], [1; 3], [0; 4]);
    let depthwise = |window, padding| conv([20; 3], window, padding);
    let pool = |pool: Pool2dBuilder| Layer::Pool(pool.stride([2, 2]));
    let block = |middle: Layer| vec![pointwise(3, 20), middle, pointwise(20, 5)];
    let stem = conv([2, 20, 1], [3, 2, 1], [1; 4]);
    let padded = Pool2d::average([3, 3]).padding(Padding::all(1)).count_include_pad(true);
    vec![
        ([1, 3, 17, 49], block(depthwise([3, 1, 1], [1; 4]))),
        ([1, 3, 19, 97], block(depthwise([3, 2, 1], [0, 0, 1, 1]))),
        ([2, 3, 25, 25], block(depthwise([5, 1, 1], [2; 4]))),
        ([1, 3, 22, 26], block(depthwise([3, 1, 3], [3, 1, 6, 0]))),
        ([1, 3, 90, 5], block(depthwise([3, 1, 1], [1; 4]))),
        ([6, 3, 7, 7], block(depthwise([3, 1, 1], [1; 4]))),
        // Some windows lie in the padding alone.
        ([1, 3, 9, 30], block(depthwise([2, 1, 1], [3, 0, 2, 0]))),
        ([1, 2, 39, 99], vec![stem.clone(), pool(Pool2d::max([3, 3]).ceil_mode(true))]),
        ([3, 2, 24, 70], vec![stem, pool(padded.ceil_mode(true)), pointwise(20, 3)]),
        ([1, 20, 18, 50], vec![pool(Pool2d::max([2, 2])), depthwise([3, 1, 1], [1; 4])]),
        (
            [1, 6, 16, 52],
            vec![
                conv([6, 18, 6], [3, 1, 1], [1; 4]),
                pointwise(18, 9),
                conv([9, 21, 3], [1; 3], [0; 4]),
                conv([21; 3], [3, 2, 1], [1; 4]),
                Layer::Pool(Pool2d::adaptive_average([3, 5])),
                pointwise(21, 4),
            ],
        ),
    ]
}

fn noise(len: usize) -> impl Iterator<Item = i8> {
    (1..=len).map(|index| (index * 7919 % 1009) as i8)
}

/// What differs between the element types.
struct Kind<T: Element> {
    item: fn(i8) -> T,
    conv: fn(&Conv2dBuilder, Vec<i8>) -> Conv2d<T>,
    pool: fn(&Pool2dBuilder) -> Pool2d<T>,
    /// Follows a chain, and the same values, by whatever else the type can take.
    follow: fn(Chain<T>, &mut [T]) -> Chain<T>,
}

fn check<T: Element>(kind: Kind<T>, step: usize) {
    let mut contexts = [1, 2, 3].map(|threads| Context::with_threads(threads).unwrap());
    for (dims, layers) in chains().into_iter().step_by(step) {
        let start = Shape::named("input", dims).unwrap();
        let input = Vec::from_iter(noise(start.len()).map(kind.item));
        let (mut chain, mut shape, mut want) = (None::<Chain<T>>, start, input.clone());
        for layer in layers {
            let next = match &layer {
                Layer::Conv(builder, weights) => {
                    let conv = (kind.conv)(builder, noise(*weights).collect());
                    let mut output = vec![T::default(); conv.output_shape(shape).unwrap().len()];
                    conv.run_reference(shape, &want, &mut output).unwrap();
                    want = output;
                    Chain::from(conv)
                }
                Layer::Pool(builder) => {
                    let pool = (kind.pool)(builder);
                    let mut output = vec![T::default(); pool.output_shape(shape).unwrap().len()];
                    pool.run_reference(shape, &want, &mut output).unwrap();
                    want = output;
                    Chain::from(pool)
                }
            };
            shape = next.output_shape(shape).unwrap();
            let next = (kind.follow)(next, &mut want);
            chain = Some(chain.map_or(next.clone(), |chain| chain.then(next)));
        }
        assert!(want.iter().filter(|&&value| value != want[0]).count() > want.len() / 3, "{start}");

        let chain = chain.unwrap();
        let sizes = [(0, 512), (1, 8), (1, 64), (2, 24), (2, 512)];
        for (context, kib) in sizes {
            let (core, mut got) =
                (Core::with_l2(kib * 256 * size_of::<T>()), vec![(kind.item)(7); want.len()]);
            let core = if kib == 512 { Core::DEFAULT } else { core };
            let (input, output) = (T::items(&input), T::items_mut(&mut got));
            let call = Call { shape: start, input, residual: None, sum: None, output };
            run_for(core, &chain.links, &mut contexts[context], call).unwrap();
            let [got, want] = [&got, &want].map(|all| bytemuck::cast_slice::<T, u8>(all));
            assert!(
                got == want,
                "{} on {start}, {core:?}, {:?}",
                chain.kernel_name(start),
                contexts[context]
            );
        }
    }
}

fn floats(weights: Vec<i8>) -> Vec<f32> {
    weights.into_iter().map(|weight| f32::from(weight) / 300.0).collect()
}

fn quantization() -> Quantization<i8> {
    Quantization::new(1.0, -3).unwrap()
}

fn int8_conv(builder: &Conv2dBuilder, weights: Vec<i8>) -> Conv2d<i8> {
    builder
        .build_int8(Int8Weights::new(&weights, &[0.003]), quantization(), quantization())
        .unwrap()
}

#[test]
fn f32_chains() {
    let kind = Kind::<f32> {
        item: |value| f32::from(value) / 70.0,
        conv: |builder, weights| {
            builder.clone().activation(Activation::HardSwish).build(&floats(weights)).unwrap()
        },
        pool: |builder| builder.build().unwrap(),
        follow: |chain, _| chain,
    };
    check(kind, 1);
}

#[test]
#[cfg(feature = "f16")]
fn f16_chains() {
    let kind = Kind::<half::f16> {
        item: |value| half::f16::from_f32(f32::from(value) / 70.0),
        conv: |builder, weights| builder.build_f16(&floats(weights)).unwrap(),
        pool: |builder| builder.build_f16().unwrap(),
        follow: |chain, _| chain,
    };
    // Most targets compute f16 slowly.
    check(kind, if crate::f16_is_fast() { 1 } else { 6 });
}

#[test]
fn int8_chains_with_two_tables_after_each_layer() {
    let kind = Kind::<i8> {
        item: |value| value,
        conv: int8_conv,
        pool: |builder| builder.build_int8(quantization(), quantization()).unwrap(),
        follow: |chain, values| {
            let functions: [fn(f32) -> f32; 2] = [|x| x.max(x / 2.0), |x| 9.0 - x];
            functions.into_iter().fold(chain, |chain, function| {
                let table = Table::new(quantization(), quantization(), function);
                table.run(&mut Context::new(), values).unwrap();
                chain.then_table(&table)
            })
        },
    };
    check(kind, 1);
}

/// Runs the leading layers of a block alone, and gives `last` the last of them with its input. The whole
/// chain must make the same of the residual.
fn check_residual<T: Element>(
    item: fn(i8) -> T,
    build: fn(&Conv2dBuilder, Vec<i8>) -> Conv2d<T>,
    sum: Option<&Int8Sum<i8>>,
    last: impl Fn(&Conv2d<T>, Shape, [&[T]; 2], &mut [T]),
) {
    let (dims, layers) = chains().remove(0);
    let convs = Vec::from_iter(layers.into_iter().filter_map(|layer| match layer {
        Layer::Conv(builder, weights) => Some(build(&builder, noise(weights).collect())),
        Layer::Pool(_) => None,
    }));
    let (start, context) =
        (Shape::named("input", dims).unwrap(), &mut Context::with_threads(3).unwrap());
    let input = Vec::from_iter(noise(start.len()).map(item));
    let mut front = Chain::from(convs[0].clone());
    for conv in &convs[1..] {
        let (chain, shape) = (front.clone().then(conv.clone()), front.output_shape(start).unwrap());
        let mut middle = vec![T::default(); shape.len()];
        front.run(context, start, &input, &mut middle).unwrap();
        let residual = Vec::from_iter(noise(chain.output_shape(start).unwrap().len()).map(item));
        let [mut want, mut got] = [0, 1].map(|fill| vec![item(fill); residual.len()]);
        last(conv, shape, [&middle, &residual], &mut want);
        for core in [Core::with_l2(4096 * size_of::<T>()), Core::DEFAULT] {
            let (input, residual) = (T::items(&input), Some(T::items(&residual)));
            let (sum, output) = (sum.map(|sum| &sum.op), T::items_mut(&mut got));
            run_for(
                core,
                &chain.links,
                context,
                Call { shape: start, input, residual, sum, output },
            )
            .unwrap();
            assert!(got == want, "{} for {core:?}", chain.kernel_name(start));
            got.fill(item(1));
        }
        front = chain;
    }
}

#[test]
fn the_last_layer_takes_the_residual() {
    let float = |builder: &Conv2dBuilder, weights| {
        builder.clone().activation(Activation::Relu).build(&floats(weights)).unwrap()
    };
    check_residual(f32::from, float, None, |conv, shape, [input, residual], output| {
        conv.run_add(&mut Context::new(), shape, input, residual, output).unwrap();
    });
    let sum = &Int8Sum::new([quantization(), quantization(), Quantization::new(2.0, 5).unwrap()])
        .unwrap();
    check_residual(
        |value| value,
        int8_conv,
        Some(sum),
        |conv, shape, [input, residual], output| {
            let mut own = output.to_vec();
            conv.run_reference(shape, input, &mut own).unwrap();
            sum.run(&mut Context::new(), &own, residual, output).unwrap();
        },
    );
}
