//! Criterion benches of the layers in `layers.txt` and of two whole networks. Throughput counts
//! the multiply-adds of a direct convolution, or the taps of a pooling.

mod layer_list;
mod network;

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, Throughput};
use neonconv::Context;

use network::{Network, Plan};

/// Each layer under every algorithm that takes it.
fn layers(criterion: &mut Criterion) {
    for layer in layer_list::all() {
        let mut group = criterion.benchmark_group(&layer.name);
        for algorithm in layer.algorithms() {
            let built = match layer.with_algorithm(algorithm).build() {
                Ok(built) => built,
                // The list's own algorithm must take the layer, if the filter selects it.
                Err(error) if algorithm == layer.algorithm => {
                    group.bench_function(algorithm, |_| panic!("{error}"));
                    continue;
                }
                Err(_) => continue,
            };
            let (input, mut output) = built.buffers();
            let mut context = Context::new();
            group.throughput(Throughput::Elements(built.operations));
            group.bench_function(algorithm, |bencher| {
                bencher.iter(|| {
                    let (input, output) = black_box((&input, &mut output));
                    built.run(&mut context, input, output).unwrap();
                });
            });
        }
    }
}

/// Fails if a layer is on a scalar path on Arm.
fn require_vector_kernels(network: &Network) {
    if cfg!(any(target_arch = "aarch64", target_arch = "arm")) {
        for (step, built) in &network.layers {
            let kernel = built.kernel_name();
            assert!(!kernel.starts_with("portable"), "`{}` runs on {kernel}", step.line);
        }
    }
}

/// The work of a network, as the list's layers and repeat counts give it.
fn listed_operations(name: &str) -> u64 {
    let layers = layer_list::all().into_iter().filter(|layer| layer.group() == name);
    layers.map(|layer| layer.build().unwrap().operations * layer.times as u64).sum()
}

fn whole(criterion: &mut Criterion, name: &str, plan: fn() -> Plan) {
    let mut group = criterion.benchmark_group(format!("whole/{name}"));
    let operations = listed_operations(name);
    group.measurement_time(Duration::from_secs(5)).throughput(Throughput::Elements(operations));
    for algorithm in ["Auto", "FastMath"] {
        let mut network = plan().build(algorithm).unwrap();
        let mut context = Context::new();
        let planned: u64 = network.layers.iter().map(|(_, built)| built.operations).sum();
        assert_eq!(planned, operations, "{name} differs from layers.txt");
        group.bench_function(algorithm, |bencher| {
            require_vector_kernels(&network);
            bencher.iter(|| {
                let logits = network.run(&mut context).unwrap();
                assert!(logits.iter().all(|logit| logit.is_finite()));
            });
        });
    }
}

fn main() {
    // `cargo test --all-targets` passes neither flag, and is spared minutes of emulation.
    if !std::env::args().any(|word| word == "--bench" || word == "--test") {
        return;
    }
    let mut criterion = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    whole(&mut criterion, "mobilenetv2", Plan::mobilenet_v2);
    whole(&mut criterion, "resnet18", Plan::resnet18);
    layers(&mut criterion);
    criterion.final_summary();
}
