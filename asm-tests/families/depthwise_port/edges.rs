//! What the padding holds, signed zeros, far strides and the size of the scratch.

use harness::{assert_bits, check, check_line};
use problem::{Data, Problem};

use crate::originals::assert_scratch;

fn seeded(line: &str) -> (Problem, Data) {
    let problem = line.parse().unwrap();
    (problem, Data::seeded(&problem).unwrap())
}

#[test]
fn an_infinite_weight_over_padding_gives_nan() {
    for algorithm in ["DepthwiseC4", "DepthwiseWindow", "DepthwiseRows"] {
        for (tap, steps) in (0..9).flat_map(|tap| [(tap, ""), (tap, "scale act=relu")]) {
            let (problem, mut data) =
                seeded(&format!("conv:{algorithm} 1,1,4,7 pad=1,1,1,1 {steps}"));
            data.weights[tap] = f32::INFINITY;
            for (index, output) in check(&problem, &data).into_iter().enumerate() {
                let (row, column) = (index / 7 + tap / 3, index % 7 + tap % 3);
                let inside = (1..=4).contains(&row) && (1..=7).contains(&column);
                assert_eq!(output.is_nan(), !inside, "tap {tap} of output {index}: {problem}");
            }
        }
    }
}

/// Every product is -0 here. The signs are those of the compiled originals.
#[test]
fn zero_sums_have_the_signs_of_the_originals() {
    let cases: [(_, _, &[usize]); 4] = [
        ("DepthwiseC4", "", &[]),
        ("DepthwiseWindow", "", &[]),
        ("DepthwiseRows", "", &[0, 2, 3, 5, 6, 8]),
        ("DepthwiseRows", "act=relu", &[0, 2, 6, 8]),
    ];
    for (algorithm, steps, negative) in cases {
        let (problem, mut data) = seeded(&format!("conv:{algorithm} 1,1,3,3 pad=1,1,1,1 {steps}"));
        data.input.fill(0.0);
        data.weights.fill(-1.0);
        let want: Vec<_> = (0..9).map(|i| if negative.contains(&i) { -0.0 } else { 0.0 }).collect();
        assert_bits(&check(&problem, &data), &want, problem);
    }
}

#[test]
fn windows_may_lie_far_apart() {
    let (far, most) = (1 << 27, usize::MAX);
    check_line(&format!("conv:DepthwiseWindow 1,2,4,5 groups=2 stride={most},{most} bias"));
    check_line(&format!(
        "conv:DepthwiseWindow 1,1,4,5 stride={far},{far} pad={far},{far},{far},{far}"
    ));
    check_line(&format!("conv:DepthwiseWindow 1,1,4,5 stride={far},1 pad={far},0,1,0 bias"));
}

#[test]
fn scratch_is_at_most_the_originals_and_a_few_rows() {
    for [height, width] in [[1, 1], [3, 129], [16, 2], [56, 56], [200, 1usize]] {
        let staged_row = 4 * (width + 2).next_multiple_of(4);
        let limits = [
            ("DepthwiseC4", (height + 2 + 3) * staged_row),
            ("DepthwiseWindow", 0),
            ("DepthwiseRows", 3 * width + 2),
        ];
        for (algorithm, floats) in limits {
            assert_scratch(&format!("conv:{algorithm} 1,1,{height},{width} pad=1,1,1,1"), floats);
        }
    }
}
