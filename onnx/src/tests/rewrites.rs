//! Random graphs give the same outputs with the passes, without them, and with no arena either.

use rand::Rng;

use super::random::{DIMS, Random};
use super::writer::{Writer, run};
use crate::ElementType::F32;
use crate::{Model, Tensor, import};

fn check(seed: u64, next: fn(&mut Random) -> String, tolerance: f32) {
    let mut graph = Random::new(seed);
    let x = Vec::from_iter((0..64).map(|_| f32::from(graph.random.random::<i8>()) / 32.0));
    for _ in 0..graph.random.random_range(2..14) {
        let value = next(&mut graph);
        graph.values.push(value);
    }
    let (last, any) = (graph.values.last().unwrap().clone(), graph.value());
    let mut with_input = graph.writer.outputs(&[&last, &any]);
    // With the input as a constant, the planner computes each node in memory of its own.
    let mut with_constant = with_input.clone();
    with_constant.constant(&DIMS, &x);
    with_constant.0.initializers.last_mut().unwrap().name = "x".into();
    with_input.input("x", F32, &[1, 4, 4, -1]);

    let as_written =
        |writer: &Writer| Model::as_written(import::from_bytes(&writer.bytes()).unwrap());
    let (input, want) =
        ([Tensor::new(&DIMS, &x).unwrap()], run(&as_written(&with_constant), &[]).unwrap());
    assert_eq!(run(&as_written(&with_input), &input).unwrap(), want, "seed {seed}, in the arena");
    for (got, want) in run(&with_input.load().unwrap(), &input).unwrap().iter().zip(&want) {
        let bound = tolerance * want.iter().fold(1.0, |most, value| value.abs().max(most));
        let is_close = got.len() == want.len()
            && got.iter().zip(want).all(|(got, want)| (got - want).abs() <= bound);
        assert!(is_close, "seed {seed}: {got:?}, not {want:?}");
    }
}

#[test]
fn graphs_of_floats() {
    (0..2000).for_each(|seed| check(seed, Random::float_node, 2e-5));
}

#[test]
fn quantized_graphs() {
    (0..2000).for_each(|seed| check(seed, Random::quantized_node, 0.0));
}

#[test]
fn graphs_of_transposes() {
    (0..2000).for_each(|seed| check(seed, Random::layout_node, 2e-5));
}
