//! Criterion benches of the layers in `layers.txt` and of two whole networks. Throughput counts
//! the multiply-adds of a direct convolution, or the taps of a pooling.

use std::time::Duration;

use criterion::{Criterion, Throughput};
use neonconv::Context;
use problem::network::{Network, Plan};
use problem::{Call, Layer, Problem};

/// Whether the problem's algorithm takes it, asked of an empty batch of two channels.
fn is_taken(problem: Problem) -> bool {
    let ([_, _, height, width], groups) = (problem.input, problem.groups.min(2));
    Call::new(&Problem { input: [0, 2, height, width], out_channels: 2, groups, ..problem }).is_ok()
}

/// Each layer under every algorithm that takes it. Only those that the filter selects are built.
fn layers(criterion: &mut Criterion) {
    for Layer { name, problem, .. } in Layer::list(include_str!("layers.txt")).unwrap() {
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements(problem.operations().unwrap()));
        let variants = problem.op.variants().map(|op| Problem { op, ..problem });
        for variant in variants.filter(|&variant| variant.op == problem.op || is_taken(variant)) {
            let (mut call, mut context) = (None, Context::new());
            group.bench_function(variant.op.algorithm(), |bencher| {
                let call = call.get_or_insert_with(|| Call::new(&variant).unwrap());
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
        let (mut network, mut context) = (None, Context::new());
        group.bench_function(algorithm, |bencher| {
            let network = network.get_or_insert_with(|| plan().build(algorithm).unwrap());
            require_vector_kernels(network);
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
