//! Times the networks of the README's table in each element type, as the sum of their layers.

use std::time::{Duration, Instant};

use neonconv::Result;
use problem::{Element, Problem};

use crate::progress::Progress;
use crate::speed::{best_time, elements, layers};

/// The most time that one layer is repeated for.
const LONGEST: Duration = Duration::from_millis(20);

/// The cheapest first, so that a slow board finishes some.
const NETWORKS: [(&str, &str); 4] = [
    ("mobilenetv3", "MobileNetV3-Large"),
    ("mobilenetv2", "MobileNetV2"),
    ("squeezenet", "SqueezeNet 1.1"),
    ("resnet18", "ResNet-18"),
];

/// `None` if the deadline came first.
fn total(group: &str, element: Element, deadline: Instant) -> Result<Option<Duration>> {
    let mut total = Duration::ZERO;
    for layer in layers(group) {
        if Instant::now() >= deadline {
            return Ok(None);
        }
        let op = layer.problem.op.under("FastMath").unwrap_or(layer.problem.op);
        let problem = Problem { op, ..layer.problem.with_element(element) };
        total += best_time(&problem, 1, LONGEST, deadline)? * layer.times as u32;
    }
    Ok(Some(total))
}

/// Measures them, and prints a table.
pub fn report(deadline: Instant) -> Result<()> {
    let mut progress = Progress::new("Timing networks", NETWORKS.len() * elements().count());
    let mut rows = Vec::new();
    for (group, title) in NETWORKS {
        for element in elements() {
            progress.show(rows.len());
            let figure = total(group, element, deadline)?
                .map_or("out of time".into(), |total| format!("{:.1}", total.as_secs_f64() * 1e3));
            rows.push(format!("| {title} | {} | {figure} |", element.kind()));
        }
    }
    drop(progress);
    println!("\n| Network | Type | ms |\n|---|---|--:|\n{}", rows.join("\n"));
    println!(
        "\nA network is the sum of its layers, on one thread under FastMath, as in the README."
    );
    Ok(())
}
