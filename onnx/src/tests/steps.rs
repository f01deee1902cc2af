//! The passes fire: what a file spells in many nodes runs in few steps. `rewrites` checks the values.

use super::random::{DIMS, Random};
use super::spelt::{TO_PIXELS, TO_PLANES};
use super::writer::{int, ints, run};
use crate::ElementType::{F16, F32};
use crate::{Context, Model, Options, Tensor};

/// Holds each spelling of a graph to its steps, as types and titles. A `|` parts those that may stand in one place.
#[track_caller]
fn assert_steps(build: impl Fn(&mut Random) -> String, wanted: &[&str]) {
    for seed in 0..50 {
        let mut graph = Random::new(seed);
        let output = build(&mut graph);
        graph.writer.input("x", F32, &[1, 4, -1, -1]);
        let mut session = graph.writer.outputs(&[&output]).load().unwrap().session(Context::new());
        session.run(&[Tensor::new(&DIMS, &[0.5f32; 64]).unwrap()]).unwrap();
        let steps = session.steps().iter();
        let steps = Vec::from_iter(steps.map(|s| format!("{} {}", s.element_type(), s.title())));
        let agree =
            steps.iter().zip(wanted).all(|(step, kinds)| kinds.split('|').any(|k| k == step));
        assert!(agree && steps.len() == wanted.len(), "seed {seed}: {steps:?}");
    }
}

fn conv(graph: &mut Random, x: &str) -> String {
    let weights = graph.noise(&[4, 4, 3, 3], -1.0, 1.0);
    graph.writer.node("Conv", &[x, &weights], &[ints("pads", &[1; 4])])
}

#[test]
fn activations_and_norms() {
    assert_steps(|graph| graph.gated("x", "x"), &["f32 SiLU|f32 HardSwish|f32 Gelu"]);
    assert_steps(|graph| graph.with_scalar("Max", "x", -0.5), &["f32 Clip"]);
    for axis in [1, -1] {
        assert_steps(|graph| graph.layer_norm("x", "x", axis), &["f32 LayerNormalization"]);
    }
}

#[test]
fn transposes_cancel_around_a_block_in_channels_last() {
    let block = |graph: &mut Random| {
        let pixels = graph.transposed("x", TO_PIXELS);
        let (normal, weights) =
            (graph.layer_norm(&pixels, &pixels, -1), graph.noise(&[4, 4], -1.0, 1.0));
        let product = graph.node("MatMul", &[&normal, &weights]);
        let sum = graph.node("Add", &[&pixels, &product]);
        let padded = graph.writer.constant(&[8], &[0i64, 1, 1, 0, 0, 1, 1, 0]);
        let padded = graph.node("Pad", &[&sum, &padded]);
        let planes = graph.transposed(&padded, TO_PLANES);
        let planes = conv(graph, &planes);
        let pixels = graph.transposed(&planes, TO_PIXELS);
        graph.mean(&pixels, &[1, 2], false)
    };
    let steps = ["f32 LayerNormalization", "f32 MatMul + Add", "f32 Conv", "f32 ReduceMean"];
    assert_steps(block, &steps);
}

#[test]
fn a_weighted_sum_of_rows_needs_no_transpose() {
    assert_steps(|graph| graph.weighted_sum("x", [0, 2, 1, 3]), &["f32 Softmax", "f32 Conv"]);
}

#[test]
fn a_chain_starts_where_the_channels_expand_and_ends_where_two_read() {
    let layer = |graph: &mut Random, x: &str, dims: [usize; 4], groups| {
        let (weights, pads) = (graph.noise(&dims, -1.0, 1.0), [dims[2] as i64 / 2; 4]);
        graph.writer.node("Conv", &[x, &weights], &[ints("pads", &pads), int("group", groups)])
    };
    let block = |graph: &mut Random, x: &str| {
        let wide = layer(graph, x, [8, 4, 1, 1], 1);
        let filtered = layer(graph, &wide, [8, 1, 3, 3], 8);
        layer(graph, &filtered, [4, 8, 1, 1], 1)
    };
    let network = |graph: &mut Random| {
        let stem = conv(graph, "x");
        let first = block(graph, &stem);
        let second = block(graph, &first);
        graph.node("Add", &[&first, &second])
    };
    assert_steps(network, &["f32 Conv", "f32 Conv, Conv, Conv", "f32 Conv, Conv, Conv + Add"]);
}

#[test]
fn channels_are_split_without_a_copy_and_an_unread_value_is_not_computed() {
    let halves = |graph: &mut Random| {
        let (sums, sizes) = (conv(graph, "x"), graph.writer.constant(&[2], &[1i64, 3]));
        let first = graph.writer.node("Split", &[&sums, &sizes], &[int("axis", 1)]);
        graph.writer.0.nodes.last_mut().unwrap().outputs.push("second".into());
        let unread = graph.node("Exp", &["second"]);
        let shape = graph.node("Shape", &[&unread]);
        graph.node("Expand", &[&first, &shape])
    };
    assert_steps(halves, &["f32 Conv", "f32 Expand"]);
}

#[test]
fn the_pieces_of_a_split_join_in_place_only_in_their_order() {
    let joined = |order: [usize; 3]| {
        move |graph: &mut Random| {
            let (sums, sizes) = (conv(graph, "x"), graph.writer.constant(&[2], &[1i64, 3]));
            let first = graph.writer.node("Split", &[&sums, &sizes], &[int("axis", 1)]);
            graph.writer.0.nodes.last_mut().unwrap().outputs.push("second".into());
            let parts = [&*first, "second", &conv(graph, "x")];
            graph.writer.node("Concat", &order.map(|part| parts[part]), &[int("axis", 1)])
        }
    };
    assert_steps(joined([2, 0, 1]), &["f32 Conv", "f32 Conv"]);
    assert_steps(joined([0, 2, 1]), &["f32 Conv", "f32 Conv", "f32 Concat"]);
}

#[test]
fn a_product_of_two_activations_runs_in_f16() {
    let mut graph = Random::new(0);
    let product = graph.node("MatMul", &["x", "x"]);
    graph.writer.input("x", F32, &[1, 4, 4, 4]);
    let bytes = graph.writer.outputs(&[&product]).bytes();
    let model = Model::from_bytes(&bytes, &Options::default().f16(true)).unwrap();
    let mut session = model.session(Context::new());
    let outputs = session.run(&[Tensor::new(&DIMS, &[0.5f32; 64]).unwrap()]).unwrap();
    assert_eq!(outputs.get(&product).unwrap().values::<f32>().unwrap(), [1.0; 64]);
    assert!(session.steps().iter().any(|s| s.title() == "MatMul" && s.element_type() == F16));
}

#[test]
fn the_mean_of_squares_stays_out_of_f16() {
    let mut graph = Random::new(0);
    let squares = graph.node("Mul", &["x", "x"]);
    let mean = graph.mean(&squares, &[2, 3], true);
    let root = graph.node("Sqrt", &[&mean]);
    graph.writer.input("x", F32, &[1, 4, 4, 4]);
    let bytes = graph.writer.outputs(&[&root]).bytes();
    let model = Model::from_bytes(&bytes, &Options::default().f16(true)).unwrap();
    assert_eq!(run(&model, &[Tensor::new(&DIMS, &[300f32; 64]).unwrap()]).unwrap(), [[300.0; 4]]);
}

#[test]
fn bytes_stay_bytes() {
    let chain = |graph: &mut Random| {
        let x = graph.requantized("x");
        let gate = graph.node("Sigmoid", &[&x]);
        let gate = graph.requantized(&gate);
        let silu = graph.node("Mul", &[&x, &gate]);
        let silu = graph.requantized(&silu);
        let padded = graph.padded(&silu, 1.0);
        let padded = graph.requantized(&padded);
        let mean = graph.mean(&padded, &[-1, -2], true);
        graph.requantized(&mean)
    };
    let steps = ["u8 QuantizeLinear + Table", "u8 Pad", "u8 ReduceMean", "f32 DequantizeLinear"];
    assert_steps(chain, &steps);
}
