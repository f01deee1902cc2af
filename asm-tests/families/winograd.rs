//! Dense 3x3 convolutions of stride 1 under `ConvAlgorithm::FastMath`.

use harness::draw::Draw;
use harness::oracle::{self, WINOGRAD_BOUND};
use harness::{Family, assert_bits, assert_digests, check, check_bits};
use neonconv::Context;
use neonconv::ConvAlgorithm::{Auto, FastMath};
use problem::{Data, Op, Problem};

fn draw(draw: &mut Draw, [h, w]: [usize; 2]) -> Problem {
    // The reference transforms each tile once per pair of channels, so planes stay small.
    let size =
        [if w > 8 { h.min(3) } else { h.min(9) }, if h > 4 && w <= 20 { w.min(6) } else { w }];
    let channels = [8, draw.int(8..=9)];
    let mut problem = Problem { padding: draw.padding(1), ..draw.conv(FastMath, channels, size) };
    problem.input[0] = 1;
    problem
}

const ASM: &[&str] = &[
    "winograd::inputs_down",
    "winograd::inputs_along",
    "winograd::outputs_along",
    "winograd::outputs_down",
];

family!(tiles, Family { draw, kernel: "winograd", avx2: true, aarch64: ASM, armv7: ASM });

#[test]
fn large_layers_go_in_blocks() {
    check_bits("conv:FastMath 2,8,5,7 out=8 pad=6,5,0,9 bias");
    check_bits("conv:FastMath 1,290,3,18 out=8 pad=1,1,1,1 bias");
    check_bits("conv:FastMath 1,64,50,9 out=8 pad=1,1,1,1 bias residual");
    // Strips of columns, of which the last has only padding.
    check_bits("conv:FastMath 1,64,2,101 out=8 pad=1,2,0,100 bias residual");
    check_bits("conv:FastMath 1,8,7,100 out=41 pad=1,1,1,1 bias scale residual act=relu");
}

/// The largest error of any output, in the unit of [`WINOGRAD_BOUND`].
fn largest_error(problem: &Problem, data: &Data, truths: &[oracle::Truth]) -> f64 {
    let output = problem.run(&mut Context::new(), data).unwrap();
    let peak = f64::from(data.input.iter().fold(0f32, |peak, x| peak.max(x.abs())));
    let filters: Vec<f64> = (data.weights.chunks(data.weights.len() / problem.out_channels))
        .map(|filter| filter.iter().map(|&weight| f64::from(weight).abs()).sum())
        .collect();
    let plane = output.len() / problem.out_channels;
    let errors =
        output.iter().zip(truths).map(|(&got, truth)| (f64::from(got) - truth.value).abs());
    errors
        .enumerate()
        .map(|(index, error)| error / peak / filters[index / plane])
        .fold(0.0, f64::max)
}

/// With `--nocapture` this prints the rows of the table in docs/numerics.md.
#[test]
fn the_error_is_within_its_bound() {
    for (channels, side) in [(8, 32), (64, 12), (512, 4)] {
        let mut row = format!("| {channels} |");
        for signed in [true, false] {
            let line = format!("conv:FastMath 1,{channels},{side},{side} out=8 pad=1,1,1,1");
            let problem: Problem = line.parse().unwrap();
            let mut data = Data::seeded(&problem).unwrap();
            if !signed {
                data.input.iter_mut().chain(&mut data.weights).for_each(|x| *x = x.abs());
            }
            let truths = oracle::outputs(&problem, &data);
            let [standard, fast] = [Auto, FastMath].map(|algorithm| {
                largest_error(&Problem { op: Op::Conv(algorithm), ..problem }, &data, &truths)
            });
            assert!(fast <= WINOGRAD_BOUND, "{fast:e} on {problem}");
            row += &format!(" {standard:.1e} | {fast:.1e} |");
        }
        println!("{row}");
    }
}

#[test]
fn an_infinity_spoils_its_tiles_and_no_others() {
    let problem: Problem = "conv:FastMath 1,8,8,8 pad=1,1,1,1".parse().unwrap();
    let mut data = Data::seeded(&problem).unwrap();
    let clean = check(&problem, &data);
    data.input[8 + 1] = f32::INFINITY;
    let output = problem.run(&mut Context::new(), &data).unwrap();
    for (index, (got, clean)) in output.into_iter().zip(clean).enumerate() {
        match [index / 8 % 8, index % 8] {
            [..3, ..3] => assert!(!got.is_finite(), "output {index} sees the infinity"),
            [..4, ..4] => {}
            _ => assert_eq!(got.to_bits(), clean.to_bits(), "output {index} is in another tile"),
        }
    }
}

#[test]
fn other_layers_keep_the_standard_order() {
    for line in [
        "1,7,6,6 out=8",
        "1,8,6,6 out=7",
        "1,8,6,6 stride=2,2",
        "1,16,6,6 groups=2",
        "1,8,6,6 kernel=1,1",
    ] {
        let problem: Problem = format!("conv:FastMath {line}").parse().unwrap();
        let data = Data::seeded(&problem).unwrap();
        let standard = Problem { op: Op::Conv(Auto), ..problem }.reference(&data).unwrap();
        assert_bits(&problem.run(&mut Context::new(), &data).unwrap(), &standard, problem);
    }
}

#[test]
fn digests() {
    assert_digests(include_str!("../digests/winograd.txt"), 24);
}
