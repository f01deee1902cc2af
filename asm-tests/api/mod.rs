//! The public API as a network uses it, against values worked out apart from the library.

mod chain;
mod contexts;
mod conv;
mod f16;
mod memory;
mod windows;

use neonconv::Shape;

fn shape([n, c, h, w]: [usize; 4]) -> Shape {
    Shape::new(n, c, h, w).unwrap()
}

/// 0, 1, 2, ...: sums of these are exact in any order.
fn ramp(len: usize) -> Vec<f32> {
    (0..len).map(|index| index as f32).collect()
}

#[track_caller]
fn assert_close(got: &[f32], want: &[f64]) {
    assert_eq!(got.len(), want.len());
    for (index, (&got, want)) in got.iter().zip(want).enumerate() {
        let error = (f64::from(got) - want).abs();
        assert!(error <= 1e-5 * want.abs().max(1.0), "output {index} is {got}, not {want}");
    }
}
