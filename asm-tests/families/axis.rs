//! Softmax, means and norms.

use harness::draw::Draw;
use harness::{Family, assert_digests, check, check_line};
use problem::{Data, Problem, Step};

const NAMES: [&str; 3] = ["softmax", "mean", "norm"];

fn along(draw: &mut Draw, [len, inner]: [usize; 2]) -> Problem {
    let channels = draw.pick(&[1, 2, 3, if inner == 1 { 19 } else { 2 }]);
    let steps = [Step::Softmax, Step::Softmax, Step::Mean, Step::Norm, Step::Norm];
    let problem = draw.step(&steps, channels, [len, inner]);
    let divisors = Vec::from_iter((1..=len).filter(|&each| len.is_multiple_of(each)));
    let any = draw.pick(&divisors);
    Problem { operand: [1, draw.pick(&[1, channels]), draw.pick(&[1, any, len]), 1], ..problem }
}

/// Half of the axes are contiguous, and some of the others are long.
fn draw(draw: &mut Draw, [h, w]: [usize; 2]) -> Problem {
    let size = draw.pick(&[[h * w, 1], [w, 1], [h * w, 1], [h, w], [h, w + 12], [h + 60, w]]);
    along(draw, size)
}

const ASM: &[&str] = &[
    "neon::axis::largest",
    "neon::axis::sum",
    "neon::axis::deviations",
    "neon::axis::exponentials",
    "neon::axis::multiply",
    "neon::axis::standardize_rows",
    "neon::axis::standardize_values",
];

family!(functions, Family { draw, kernel: "", avx2: true, aarch64: ASM, armv7: ASM });

/// Checks the problem on its seeded input, after `change` of each value and its place.
fn check_changed(line: &str, change: impl Fn(usize, f32) -> f32) -> Vec<f32> {
    let problem = line.parse().unwrap();
    let mut data = Data::seeded(&problem).unwrap();
    data.input.iter_mut().enumerate().for_each(|(at, x)| *x = change(at, *x));
    check(&problem, &data)
}

#[test]
fn long_axes_and_many_narrow_blocks_go_in_parts() {
    for name in NAMES {
        for shape in ["1,2,2077,1", "1,1,1040,3", "1,1,130,17", "2,150,3,2"] {
            check_line(&format!("{name}:Auto {shape} operand=1,7,1,1"));
        }
    }
}

/// The bound of a norm does not grow with the mean.
#[test]
fn a_large_mean_costs_no_accuracy() {
    for shape in ["1,3,24,1", "1,2,1500,1", "1,1,100,16", "1,2,70,3"] {
        for mean in [1e3, -1e5] {
            check_changed(&format!("norm:Auto {shape}"), |_, x| x + mean);
            check_changed(&format!("mean:Auto {shape}"), |_, x| x + mean);
        }
    }
}

#[test]
fn the_norm_of_a_constant_is_its_shift() {
    for shape in ["1,3,41,1", "1,2,1501,1", "1,1,99,16"] {
        let line = format!("norm:Auto {shape}");
        let shift = Data::seeded(&line.parse().unwrap()).unwrap().bias[0];
        assert!(check_changed(&line, |_, _| 12345.678).iter().all(|&y| y == shift), "{line}");
    }
}

/// Each small term is below half an ulp of the first.
#[test]
fn a_long_softmax_keeps_its_small_terms() {
    let output =
        check_changed("softmax:Auto 1,1,30000,1", |at, _| if at == 0 { 17.0 } else { 0.0 });
    assert!((output.iter().map(|&y| f64::from(y)).sum::<f64>() - 1.0).abs() < 4e-6);
}

#[test]
fn a_softmax_takes_arguments_of_every_size() {
    check_changed("softmax:Auto 1,1,2,4000", |at, _| at.saturating_sub(4000) as f32 / -37.3);
    let input = [f32::MIN, f32::MAX, f32::NEG_INFINITY, f32::MAX];
    assert_eq!(check_changed("softmax:Auto 1,1,4,1", |at, _| input[at]), [0.0, 0.5, 0.0, 0.5]);
}

#[test]
fn a_value_that_is_not_finite_stays_in_its_own_axis() {
    for (len, inner) in [(5, 1), (70, 1), (5, 17), (70, 3)] {
        for (odd, spreads) in [(f32::NAN, true), (f32::INFINITY, true), (f32::NEG_INFINITY, false)]
        {
            let (line, last) = (format!("softmax:Auto 1,2,{len},{inner}"), len * inner - 1);
            let output = check_changed(&line, |at, x| if at == last { odd } else { x });
            assert_eq!(output.iter().filter(|y| y.is_nan()).count(), if spreads { len } else { 0 });
            assert!(spreads || output[last] == 0.0, "{line}");
        }
    }
}

/// The last part of 49 columns would be narrower than a strip, if they were cut at every 16.
#[cfg(feature = "threads")]
#[test]
fn threads_share_the_columns_of_one_block() {
    use neonconv::Context;
    for name in NAMES {
        for (len, inner) in [(4100, 49), (70, 2003)] {
            let line = format!("{name}:Auto 1,1,{len},{inner} operand=1,1,{len},1");
            let problem: Problem = line.parse().unwrap();
            let data = Data::seeded(&problem).unwrap();
            let [one, several] = [1, 3]
                .map(|threads| problem.run(&mut Context::with_threads(threads).unwrap(), &data));
            harness::assert_bits(&several.unwrap(), &one.unwrap(), line);
        }
    }
}

#[test]
fn digests() {
    assert_digests(include_str!("../digests/axis.txt"), 24);
}
