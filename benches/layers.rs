//! Criterion benches of the layers in `layers.txt` and of two whole networks. Throughput counts
//! the multiply-adds of a direct convolution, or the taps of a pooling.

use std::time::Duration;

use criterion::{Criterion, Throughput};
use neonconv::Context;
use problem::network::{Network, Plan};
use problem::{Call, Layer, Problem};

/// Each layer under every algorithm that takes it.
fn layers(criterion: &mut Criterion) {
    for Layer { name, problem, .. } in Layer::list(include_str!("layers.txt")).unwrap() {
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements(problem.operations().unwrap()));
        for op in problem.op.variants() {
            let mut call = match Call::new(&Problem { op, ..problem }) {
                Ok(call) => call,
                // The list's own algorithm must take the layer, if the filter selects it.
                Err(error) if op == problem.op => {
                    group.bench_function(op.algorithm(), |_| panic!("{error}"));
                    continue;
                }
                Err(_) => continue,
            };
            let mut context = Context::new();
            group.bench_function(op.algorithm(), |bencher| {
                bencher.iter(|| call.run(&mut context).unwrap());
            });
        }
    }
}

/// Fails if a layer is on a scalar path on Arm.
fn require_vector_kernels(network: &Network) {
    if cfg!(any(target_arch = "aarch64", target_arch = "arm")) {
        for (problem, kernel) in network.kernel_names() {
            assert!(!kernel.starts_with("portable"), "`{problem}` runs on {kernel}");
        }
    }
}

fn whole(criterion: &mut Criterion, name: &str, plan: fn() -> Plan) {
    let mut group = criterion.benchmark_group(format!("whole/{name}"));
    let operations = plan().steps.iter().map(|step| step.problem.operations().unwrap()).sum();
    group.measurement_time(Duration::from_secs(5)).throughput(Throughput::Elements(operations));
    for algorithm in ["Auto", "FastMath"] {
        let mut network = plan().build(algorithm).unwrap();
        let mut context = Context::new();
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
    for (name, plan) in Plan::ALL {
        whole(&mut criterion, name, plan);
    }
    layers(&mut criterion);
    criterion.final_summary();
}
