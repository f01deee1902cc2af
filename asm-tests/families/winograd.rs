//! Dense 3x3 convolutions of stride 1 under `ConvAlgorithm::FastMath`.

use harness::allocator::Side;
use harness::draw::Draw;
use harness::oracle::{self, WINOGRAD_BOUND, WINOGRAD_BOUND_F16};
use harness::{Family, assert_bits, assert_digests, check, check_bits, run_guarded};
use neonconv::Context;
use neonconv::ConvAlgorithm::{Auto, FastMath};
use problem::{Data, Element, Op, Problem, digest};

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
    "winograd::f32::inputs_down",
    "winograd::f32::inputs_along",
    "winograd::f32::outputs_along",
    "winograd::f32::outputs_down",
];

family!(tiles, Family { draw, kernel: "winograd", avx2: true, aarch64: ASM, armv7: ASM });

/// The reference is slower still, so most planes have a tile or two.
fn draw_f16(random: &mut Draw, [h, w]: [usize; 2]) -> Problem {
    let size = match random.int(0..=7) {
        0 => [h, w],
        1 | 2 => [h.min(4), w % 10 + 1],
        _ => [h.min(4), w.min(4)],
    };
    draw(random, size).with_element(Element::F16)
}

const F16_ASM: &[&str] = &[
    "winograd::f16::inputs_down +f16",
    "winograd::f16::inputs_along +f16",
    "winograd::f16::outputs_along +f16",
    "winograd::f16::outputs_down +f16",
    "winograd::f16::strips::strips_8x16 a55 +f16",
    "winograd::f16::strips::strips_8x4 a55 +f16",
];

family!(
    f16,
    Family { draw: draw_f16, kernel: "winograd", avx2: true, aarch64: F16_ASM, armv7: &[] }
);

/// Several blocks and runs, and every width of tile. The reference would take minutes under emulation.
#[test]
fn draw_f16_have_their_digests_between_guard_pages() {
    let entries: Vec<_> = digest::entries(include_str!("../digests/winograd_f16.txt")).collect();
    assert!(entries.len() >= 26);
    for (problem, want) in entries {
        let output = run_guarded(&problem, &Data::seeded(&problem).unwrap(), Side::End, 0);
        assert_eq!(digest::digest(&output), want, "{problem}");
    }
}

#[test]
fn large_layers_go_in_blocks() {
    check_bits("conv:FastMath 2,8,5,7 out=8 pad=6,5,0,9 bias");
    check_bits("conv:FastMath 1,290,3,18 out=8 pad=1,1,1,1 bias");
    check_bits("conv:FastMath 1,64,50,9 out=8 pad=1,1,1,1 bias residual");
    // Strips of columns, of which the last has only padding.
    check_bits("conv:FastMath 1,64,2,101 out=8 pad=1,2,0,100 bias residual");
    check_bits("conv:FastMath 1,8,7,100 out=41 pad=1,1,1,1 bias scale residual act=relu");
}

/// The largest error of any output, in the unit of [`WINOGRAD_BOUND`], and the RMS error as a share of
/// the RMS output.
fn errors(problem: &Problem, data: &Data, truths: &[oracle::Truth]) -> [f64; 2] {
    let output = problem.run(&mut Context::new(), data).unwrap();
    let peak = f64::from(data.input.iter().fold(0f32, |peak, x| peak.max(x.abs())));
    let filters: Vec<f64> = (data.weights.chunks(data.weights.len() / problem.out_channels))
        .map(|filter| filter.iter().map(|&weight| f64::from(weight).abs()).sum())
        .collect();
    let (plane, [mut largest, mut noise, mut signal]) =
        (output.len() / problem.out_channels, [0f64; 3]);
    for (index, (&got, truth)) in output.iter().zip(truths).enumerate() {
        let error = (f64::from(got) - truth.value).abs();
        largest = largest.max(error / peak / filters[index / plane]);
        (noise, signal) = (noise + error * error, signal + truth.value * truth.value);
    }
    assert!(noise.is_finite(), "{problem}");
    [largest, (noise / signal).sqrt()]
}

/// With `--nocapture` this prints the errors that docs/numerics.md bounds.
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
                errors(&Problem { op: Op::Conv(algorithm), ..problem }, &data, &truths)[0]
            });
            assert!(fast <= WINOGRAD_BOUND, "{fast:e} on {problem}");
            row += &format!(" {standard:.1e} | {fast:.1e} |");
        }
        println!("{row}");
    }
}

/// The same for f16. Under emulation it takes fewer outputs and depths.
#[test]
fn the_error_of_f16_is_within_its_bound() {
    let (depths, size): (&[_], _) = match cfg!(target_arch = "x86_64") {
        true => (&[8, 32, 64, 128, 512, 2048], "18,18 out=16"),
        false => (&[128], "6,10 out=8"),
    };
    for channels in depths {
        let problem: Problem = format!("conv:FastMath 1,{channels},{size} f16").parse().unwrap();
        let (mut row, mut largest) = (format!("| {channels} |"), 0f64);
        for kind in ["both signs", "after ReLU", "all positive"] {
            let mut data = Data::seeded(&problem).unwrap();
            match kind {
                "both signs" => {}
                "after ReLU" => data.input.iter_mut().for_each(|x| *x = x.max(0.0)),
                _ => data.input.iter_mut().chain(&mut data.weights).for_each(|x| *x = x.abs()),
            }
            let truths = oracle::outputs(&problem, &data);
            let [[_, standard], [worst, fast]] = [Auto, FastMath].map(|algorithm| {
                errors(&Problem { op: Op::Conv(algorithm), ..problem }, &data, &truths)
            });
            assert!(fast < 0.01, "{fast} on {problem}, {kind}");
            assert!(worst <= WINOGRAD_BOUND_F16, "{worst:e} on {problem}, {kind}");
            row += &format!(" {:.2}% | {:.2}% |", 100.0 * standard, 100.0 * fast);
            largest = largest.max(worst);
        }
        println!("{row} {largest:.1e} |");
    }
}

/// The signs that each transform scales most, at the sizes that docs/numerics.md promises.
#[test]
fn draw_f16_stay_finite_within_their_limits() {
    let problem: Problem = "conv:FastMath 1,8,6,6 out=8 f16".parse().unwrap();
    let mut data = Data::seeded(&problem).unwrap();
    let mut is_finite = |input: f32, weight: f32| {
        let sign = |at: usize| [1.0, -1.0, -1.0, 1.0, 1.0, 1.0][at % 6];
        data.input.iter_mut().enumerate().for_each(|(at, x)| *x = input * sign(at) * sign(at / 6));
        data.weights.fill(weight);
        let output = problem.run(&mut Context::new(), &data).unwrap();
        output.iter().all(|x| x.is_finite())
    };
    assert!(is_finite(2100.0, 1e-3) && !is_finite(2200.0, 1e-3));
    assert!(is_finite(1e-3, 32768.0) && is_finite(1e-3, 65504.0));
}

#[test]
fn an_infinity_spoils_its_tiles_and_no_others() {
    ["", "f16"].into_iter().for_each(spoil);
}

fn spoil(element: &str) {
    let problem: Problem = format!("conv:FastMath 1,8,8,8 pad=1,1,1,1 {element}").parse().unwrap();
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
        "1,7,6,6 out=8 f16",
        "1,8,6,6 stride=2,2 f16",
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
