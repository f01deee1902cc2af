//! What joining runs in f32 is for, and where it ends.

use neonconv::{Context, Conv2d, f16};
use problem::noise;

use super::shape;

/// A 1x1 layer on planes of one row.
fn run(weights: &[f32], input: &[f32], depth: usize) -> Vec<f32> {
    let (channels, pixels) = (weights.len() / depth, input.len() / depth);
    let conv = Conv2d::builder(depth, channels, [1, 1]).build_f16(weights).unwrap();
    let input: Vec<_> = input.iter().map(|&x| f16::from_f32(x)).collect();
    let mut output = vec![f16::NAN; channels * pixels];
    conv.run(&mut Context::new(), shape([1, depth, 1, pixels]), &input, &mut output).unwrap();
    output.iter().map(|x| x.to_f32()).collect()
}

/// With `--nocapture` this prints the errors that docs/numerics.md bounds.
#[test]
fn the_error_does_not_grow_with_the_depth() {
    for (depth, pixels) in [(192, 120), (1152, 48), (9216, 72)] {
        let (weights, input) = (noise(1, 0, 8 * depth), noise(1, 1, depth * pixels));
        let [mut error, mut signal] = [0.0; 2];
        for (index, got) in run(&weights, &input, depth).into_iter().enumerate() {
            let taps = weights[index / pixels * depth..].iter().take(depth);
            let inputs = input[index % pixels..].iter().step_by(pixels);
            let want: f64 = taps.zip(inputs).map(|(&w, &x)| f64::from(w) * f64::from(x)).sum();
            error += (f64::from(got) - want).powi(2);
            signal += want * want;
        }
        let rms = (error / signal).sqrt();
        println!("{depth} taps: {:.2}%", 100.0 * rms);
        assert!(rms < 0.0025, "{rms} at {depth} taps");
    }
}

/// Equal products round the same way, so their errors add up. docs/numerics.md gives these figures.
#[test]
fn flat_inputs_lose_more_than_varied_ones() {
    let levels: Vec<_> = (1..=255u8).map(f32::from).collect();
    let means = run(&[1.0 / 192.0; 192], &levels.repeat(192), 192);
    assert_eq!(means[62], 61.53125);

    let [mut error, mut signal, mut largest] = [0f32; 3];
    for (mean, level) in means.into_iter().zip(levels) {
        error += (mean - level).powi(2);
        signal += level * level;
        largest = largest.max((mean / level - 1.0).abs());
    }
    let percents = [(error / signal).sqrt(), largest].map(|share| format!("{:.1}", 100.0 * share));
    assert_eq!(percents, ["1.2", "2.3"]);
}

#[test]
fn only_a_run_or_the_total_can_overflow() {
    let sum = |weights: &[f32]| run(weights, &vec![1.0; 25 * weights.len()], weights.len());
    // Runs of 49,152, whose partial total is twice that.
    let runs = [[256.0; 192], [256.0; 192], [-256.0; 192]].concat();
    assert_eq!(sum(&runs), [49152.0; 25]);
    assert_eq!(sum(&runs[..384]), [f32::INFINITY; 25]);
    assert_eq!(sum(&[49152.0, 49152.0, -49152.0]), [f32::INFINITY; 25]);
}
