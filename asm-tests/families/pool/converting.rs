//! In int8 and f16.

use harness::draw::Draw;
use harness::{assert_bits, assert_digests, check, check_bits, check_line};
use neonconv::PoolAlgorithm::Auto;
use problem::{Data, Element, Grid, Op, Problem};

use super::{Family, adaptive, any, family, first_output, global, small, undilated};

/// Maxima that the sweeps take as they are, on rows of four outputs at least.
fn maxima(draw: &mut Draw, [h, w]: [usize; 2]) -> Problem {
    let window = draw.pick(&[small::<2, 1>, small::<2, 2>, small::<3, 1>, small::<3, 2>]);
    let mut problem = Problem { op: Op::Max(Auto), ..window(draw, [h, w]) };
    problem.input[3] += draw.pick(&[0, 4]) * problem.stride[1];
    problem
}

/// Averages that aarch64 sweeps.
fn averages(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let problem = maxima(draw, size);
    Problem { op: Op::Average(Auto), stride: [problem.stride[1]; 2], ..problem }
}

fn others(draw: &mut Draw, [h, w]: [usize; 2]) -> Problem {
    let window = draw.pick(&[any, any, undilated, adaptive, small::<2, 2>, small::<3, 1>]);
    window(draw, [h.div_ceil(2), w])
}

family!(
    int8_strips,
    family(
        |draw, size| {
            let problem = maxima(draw, size);
            Problem { rescale: false, ..draw.int8(problem) }
        },
        "pool_",
        &["pool::int8::strip_u8", "pool::int8::strip_i8"],
    )
);

family!(
    int8_averages,
    Family {
        draw: |draw, size| {
            let problem = averages(draw, size);
            draw.int8(problem)
        },
        kernel: "pool_",
        avx2: true,
        aarch64: &["pool::int8::average_u8", "pool::int8::average_i8"],
        armv7: &["pool::int8::decode", "pool::int8::encode"],
    }
);

family!(
    f16_averages,
    Family {
        draw: |draw, size| averages(draw, size).with_element(Element::F16),
        kernel: "pool_",
        avx2: true,
        aarch64: &["pool::f16::average_f16"],
        armv7: &[],
    }
);

family!(
    int8_planes,
    family(
        |draw, size| {
            let problem = global(draw, size);
            draw.int8(problem)
        },
        "pool_global",
        &[
            "pool::int8::maxima_u8",
            "pool::int8::maxima_i8",
            "pool::int8::sums_u8",
            "pool::int8::sums_i8",
        ]
    )
);

family!(
    int8_others,
    family(
        |draw, size| {
            let problem = others(draw, size);
            draw.int8(problem)
        },
        "pool_",
        &["pool::int8::decode", "pool::int8::encode"],
    )
);

family!(
    f16_windows,
    Family {
        draw: |draw, size| {
            draw.pick(&[maxima, global, others])(draw, size).with_element(Element::F16)
        },
        kernel: "pool_",
        avx2: true,
        aarch64: &[
            "pool::f16::strip_f16",
            "pool::f16::maxima",
            "pool::f16::sums",
            "pool::f16::decode",
            "pool::f16::encode"
        ],
        armv7: &[],
    }
);

#[test]
fn digests() {
    assert_digests(include_str!("../../digests/pool_converting.txt"), 24);
}

#[test]
fn large_planes_go_in_blocks() {
    for element in ["u8", "i8 rescale", "f16"] {
        for op in ["max", "avg"] {
            for settings in [
                // Blocks of columns and of rows.
                "1,1,3,1027 stride=2,2 pad=1,1,1,1",
                "1,2,70,113 stride=2,2 ceil",
                "1,1,19,517 pad=1,1,1,1",
                // More rows of less than one store than their buffer holds.
                "1,3,40,14 kernel=2,2 stride=2,2",
                "1,2,40,7 pad=1,1,1,1",
                // More small planes than go together.
                "1,23,9,19 stride=2,2 pad=1,1,1,1",
                // More planes than are encoded at once, and planes of several blocks.
                "1,515,3,6 global",
                "1,17,1,2049 global",
                // More rows and columns than are decoded at once.
                "1,1,17,150 kernel=16,70 dilation=1,2 stride=1,5",
                "1,1,20,150 kernel=2,4 pad=1,3,1,2",
                "1,1,1,20010 kernel=1,300 dilation=1,66 stride=1,200",
            ] {
                check_bits(&format!("{op}:Auto {settings} {element}"));
            }
        }
    }
}

#[test]
fn sums_of_bytes_are_exact_beyond_what_f32_holds() {
    for settings in [
        "1,1,300,300 global",
        "1,1,300,301 kernel=300,300",
        "1,1,70001,1 kernel=70000,1",
        "1,1,131075,3 kernel=131074,2",
        "1,1,4,20001 kernel=4,20000",
    ] {
        let problem: Problem = format!("avg:Auto {settings} u8").parse().unwrap();
        let mut data = Data::seeded(&problem).unwrap();
        data.input.fill(255.0);
        // The mean is 254.505 steps, so a sum that is a little low rounds down.
        data.int8.input = Grid { scale: 254.505, zero_point: 0 };
        data.int8.output = Grid { scale: 255.0, zero_point: 0 };
        let output = problem.run(&mut neonconv::Context::new(), &data).unwrap();
        assert!(output.iter().all(|&byte| byte == 255.0), "{output:?}: {problem}");
        assert_bits(&output, &harness::reference(&problem, &data), problem);
    }
}

#[test]
fn an_average_of_bytes_rounds_ties_to_even_steps() {
    for settings in ["1,8,1,32 global", "1,1,1,256 kernel=1,32 stride=1,32"] {
        let problem: Problem = format!("avg:Auto {settings} i8").parse().unwrap();
        let mut data = Data::seeded(&problem).unwrap();
        data.input = (0..256).map(|cell| (cell / 32 - 3 + cell % 2) as f32).collect();
        data.int8.input = Grid { scale: 0.5, zero_point: 1 };
        data.int8.output = data.int8.input;
        assert_bits(&check(&problem, &data), &[-3., -1., -1., 1., 1., 3., 3., 5.], problem);
    }
}

#[test]
fn an_average_in_f16_neither_stalls_nor_overflows() {
    for settings in ["1,1,64,80 global", "1,1,64,81 kernel=64,80", "1,1,4,20 stride=2,2"] {
        for value in [1.0, 65504.0] {
            let line = format!("avg:Auto {settings} f16");
            assert_bits(&first_output(&line, value, &[]), &[value], line);
        }
    }
}

#[test]
fn a_window_of_bytes_that_misses_the_input() {
    let settings = "1,9,1,1 kernel=2,1 dilation=2,1 pad=1,0,1,0 i8 rescale";
    assert_bits(&check_line(&format!("max:Auto {settings}")), &[-128.0; 9], "the least value");
    let problem: Problem = format!("avg:Auto {settings}").parse().unwrap();
    let data = Data::seeded(&problem).unwrap();
    assert_bits(&check(&problem, &data), &[data.int8.output.zero_point.into(); 9], problem);
}
