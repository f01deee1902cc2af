//! Windows of very many cells, or very wide.

use neonconv::Context;

use harness::{assert_bits, check_bits};
use problem::{Data, Problem};

/// The outputs for an input of one value, and the bytes of scratch.
fn run(line: &str, value: f32) -> (Vec<f32>, usize) {
    let problem: Problem = line.parse().unwrap();
    let data = Data { input: vec![value; problem.shape().unwrap().len()], ..Data::default() };
    let mut context = Context::new();
    (problem.run(&mut context, &data).unwrap(), context.scratch_bytes())
}

#[test]
fn an_average_is_near_the_exact_mean() {
    for (settings, value) in [
        ("2160,3840 global", 0.7),
        ("1080,1920 global", 255.0),
        ("1080,1921 adaptive kernel=2,2", 0.7),
        ("1,600001 adaptive kernel=1,2", 0.7),
        ("600001,1 adaptive kernel=2,1", 0.7),
        ("9,32000 kernel=9,16000 stride=1,16000", 0.7),
    ] {
        let (means, scratch) = run(&format!("avg:Auto 1,1,{settings}"), value);
        assert!(
            means.iter().all(|mean| (mean / value - 1.0).abs() < 1e-4),
            "{settings}: {means:?}"
        );
        assert!(scratch <= 2 << 20, "{settings}: {scratch}");
    }
}

#[test]
fn a_window_of_65536_cells_is_one_running_sum() {
    let sum = |cells| (0..cells).fold(0f32, |sum, _| sum + 0.7);
    // Padding keeps the first window at that size, beside a larger one.
    for settings in ["1,65537 kernel=1,65537 pad=0,1,0,0", "65537,1 kernel=65537,1 pad=1,0,0,0"] {
        let (means, _) = run(&format!("avg:Auto 1,1,{settings}"), 0.7);
        assert_bits(&means[..1], &[sum(65536) / 65536.0], settings);
        assert!((means[0] - 0.7).abs() > 1e-4 && (means[1] - 0.7).abs() < 1e-5, "{means:?}");
    }
    let (means, _) = run("avg:Auto 1,1,256,256 global", 0.7);
    assert_bits(&means, &[sum(8192) / 8192.0], "eight running sums");
}

#[test]
fn blocks_have_the_bits_of_the_reference() {
    for settings in [
        "1,2,257,257 global",
        "1,1,17,4096 global",
        // Large windows among smaller ones.
        "1,1,300,230 kernel=300,220 stride=3,5 pad=3,5,0,0",
        "1,2,5,14000 kernel=5,13200 stride=1,400 pad=0,400,0,0 include_pad",
        "1,1,4,17010 kernel=4,17000 stride=1,9 pad=1,0,0,0",
        "1,1,4,34010 kernel=4,17000 dilation=1,2 stride=1,9",
        "1,1,33000,5 adaptive kernel=1,2",
    ] {
        check_bits(&format!("avg:Auto {settings}"));
    }
}

#[test]
fn wide_windows_need_little_scratch() {
    for op in ["max", "avg"] {
        for settings in [
            "1,2,2,20001 kernel=2,20000 pad=1,1,0,0",
            "1,1,1,20010 kernel=1,300 dilation=1,66 stride=1,50",
            "1,1,1,20010 kernel=2,3 dilation=2,10000 pad=1,2,1,0",
        ] {
            check_bits(&format!("{op}:Auto {settings}"));
        }
        for settings in [
            "1,1,1,48001 kernel=1,1024 stride=1,2",
            "1,4,1,40000 kernel=1,16384 stride=1,8000",
            "1,4,1,300000 kernel=1,2 dilation=1,299990",
            "1,4,1,300001 adaptive kernel=1,3",
            "1,1,5,100000 kernel=5,5 stride=1,4",
        ] {
            let (outputs, scratch) = run(&format!("{op}:Auto {settings}"), 2.0);
            assert!(outputs.iter().all(|output| (output - 2.0).abs() < 1e-6), "{settings}");
            assert!(scratch <= 2 << 20, "{settings}: {scratch}");
        }
    }
}

#[test]
fn windows_of_several_passes_have_the_bits_of_the_reference() {
    for settings in [
        // The rows of one pass in int8, one more, and lines on both sides of that limit.
        "1,1,65537,3 kernel=65536,2",
        "1,1,65537,5 kernel=65537,1",
        "1,1,65537,2 kernel=65537,2 pad=1,0,0,1",
        // The columns of one pass, and more, in runs of windows and beside padding.
        "1,1,1,12300 kernel=1,12288 stride=1,5",
        "1,1,1,12300 kernel=1,12289 stride=1,5 pad=0,7,0,7",
        "1,5,1,12300 kernel=1,12289 stride=1,9",
        "1,1,6,12292 kernel=6,12290 pad=0,2,0,2",
        // Passes that end inside a block of a large sum.
        "1,1,260,12860 kernel=260,258 dilation=1,50 stride=1,7 pad=0,9,0,0",
        // Passes of a few taps and of one, whose first taps the padding scatters.
        "1,2,1,13000 kernel=1,4 dilation=1,5000 stride=1,3 pad=0,6000,0,2000",
        "1,2,1,13000 kernel=1,3 dilation=1,12500 stride=1,2 pad=0,13000,0,13000",
        "1,1,1,13000 kernel=1,2 dilation=1,14000 stride=1,7 pad=0,2000,0,2000",
    ] {
        for (op, element) in [("avg", ""), ("avg", "f16"), ("avg", "i8 rescale"), ("max", "")] {
            check_bits(&format!("{op}:Auto {settings} {element}"));
        }
    }
}

#[test]
fn one_more_row_or_column_keeps_the_path() {
    for (kernel, problems) in [
        (
            "pool_general",
            ["avg:Auto 1,1,65540,8 kernel=65536,1 u8", "avg:Auto 1,1,65540,8 kernel=65537,1 u8"],
        ),
        (
            "pool_general",
            [
                "max:Auto 1,1,1,20000 kernel=1,2 dilation=1,16383",
                "max:Auto 1,1,1,20000 kernel=1,2 dilation=1,16384",
            ],
        ),
        ("pool_flat", ["avg:Auto 1,1,1,1499 kernel=1,1000", "avg:Auto 1,1,1,1498 kernel=1,1000"]),
        ("pool_flat", ["avg:Auto 1,1,64,8 kernel=5,5", "avg:Auto 1,1,64,7 kernel=5,5"]),
        (
            "pool_2x2s2",
            [
                "max:Auto 1,1,16,16 kernel=2,2 stride=2,2 i8",
                "max:Auto 1,1,16,14 kernel=2,2 stride=2,2 i8",
            ],
        ),
    ] {
        for line in problems {
            let problem: Problem = line.parse().unwrap();
            let operator = problem.build(&Data::seeded(&problem).unwrap()).unwrap();
            let name = operator.kernel_name(problem.shape().unwrap());
            assert!(name.contains(kernel), "{name}: {line}");
        }
    }
}
