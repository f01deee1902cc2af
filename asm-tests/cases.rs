//! Operations with known results: `cases/reports` holds inputs for faults reported in other
//! libraries, and `NEONCONV_ONNX_CASES` may name a folder of ONNX's backend tests in the same form.
//! Each runs under every algorithm that takes it.

use std::path::Path;

use harness::check;
use neonconv::{Activation, Context, ConvAlgorithm, ErrorKind, PoolAlgorithm};
use problem::{Data, Op, Problem, Windows};
use serde_json::Value;

fn sizes<const N: usize>(value: &Value) -> Option<[usize; N]> {
    let sizes = value.as_array()?.iter().map(|size| size.as_u64().unwrap().try_into().unwrap());
    Some(sizes.collect::<Vec<_>>().try_into().unwrap())
}

fn floats(value: &Value) -> Vec<f32> {
    let float =
        |x: &Value| x.as_str().map_or_else(|| x.as_f64().unwrap() as f32, |x| x.parse().unwrap());
    value.as_array().map_or(Vec::new(), |all| all.iter().map(float).collect())
}

fn problem(case: &Value, op: Op) -> Problem {
    let default = Problem::new(op, sizes(&case["input_shape"]).unwrap());
    let count = |key: &str, default| case[key].as_u64().map_or(default, |count| count as usize);
    Problem {
        windows: if case["kernel"].is_null() { Windows::Global } else { Windows::Sliding },
        kernel: sizes(&case["kernel"]).unwrap_or(default.kernel),
        stride: sizes(&case["stride"]).unwrap_or(default.stride),
        dilation: sizes(&case["dilation"]).unwrap_or(default.dilation),
        padding: sizes(&case["padding"]).unwrap_or(default.padding),
        transposed: case["op"] == "conv_transpose",
        output_padding: sizes(&case["output_padding"]).unwrap_or(default.output_padding),
        out_channels: count("out_channels", default.out_channels),
        groups: count("groups", 1),
        bias: case["bias"].is_array(),
        activation: if case["relu"] == true { Activation::Relu } else { Activation::None },
        ceil_mode: case["ceil_mode"] == true,
        count_include_pad: case["count_include_pad"] == true,
        ..default
    }
}

fn run_case(case: &Value) {
    let (name, kind) = (&case["name"], case["op"].as_str().unwrap().trim_start_matches("global_"));
    let [input, weights, bias, want] =
        ["input", "weights", "bias", "output"].map(|key| floats(&case[key]));
    let data = Data { input, weights, bias, ..Data::default() };
    let ops = Op::all().filter(|op| kind.starts_with(op.to_string().split(':').next().unwrap()));
    let mut ran = 0;
    for op in ops {
        let problem = problem(case, op);
        let auto = matches!(
            op,
            Op::Conv(ConvAlgorithm::Auto)
                | Op::Max(PoolAlgorithm::Auto)
                | Op::Average(PoolAlgorithm::Auto)
        );
        match (problem.run(&mut Context::new(), &data), case["error"].as_str()) {
            (Err(error), _) if error.kind() == ErrorKind::Unsupported && !auto => continue,
            (Err(error), Some(cause)) => {
                let expected = match cause {
                    "kernel_larger_than_padded_input" | "empty_output" => ErrorKind::WrongShape,
                    "padding_not_smaller_than_kernel" => ErrorKind::InvalidSetting,
                    "size_overflow" => ErrorKind::Overflow,
                    other => panic!("{name} has the unknown error {other}"),
                };
                assert_eq!(error.kind(), expected, "{name} under {op}: {error}");
            }
            (Ok(_), None) => {
                let shape =
                    problem.build(&data).unwrap().output_shape(problem.shape().unwrap()).unwrap();
                assert_eq!(Some(shape.dims()), sizes(&case["output_shape"]), "{name} under {op}");
                let tolerance = case["tolerance"].as_f64().unwrap() as f32;
                for (index, (got, &want)) in
                    check(&problem, &data).into_iter().zip(&want).enumerate()
                {
                    let close =
                        want.is_finite() && (got - want).abs() <= tolerance * want.abs().max(1.0);
                    let same = got == want || (got.is_nan() && want.is_nan());
                    assert!(
                        close || same,
                        "{name} under {op}: output {index} is {got}, not {want}"
                    );
                }
            }
            (result, cause) => panic!("{name} under {op}: {:?}, not {cause:?}", result.err()),
        }
        ran += 1;
    }
    assert!(ran > 0, "{name} has the unknown operation {kind}");
}

/// Returns the number of cases.
fn run_folder(folder: &Path) -> usize {
    let entries = folder.read_dir().unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let files = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|e| e == "json"));
    files
        .map(|path| run_case(&serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()))
        .count()
}

#[test]
fn reports() {
    // Tests start in their package's folder, under `cross` too.
    assert!(run_folder(Path::new("cases/reports")) >= 23);
}

#[test]
fn transposed() {
    assert!(run_folder(Path::new("cases/transposed")) >= 12);
}

#[test]
#[cfg_attr(not(onnx_cases), ignore = "NEONCONV_ONNX_CASES is not set")]
fn onnx() {
    let folder = std::env::var_os("NEONCONV_ONNX_CASES").expect("NEONCONV_ONNX_CASES is not set");
    // A relative path starts at the repository.
    assert!(run_folder(&Path::new("..").join(&folder)) > 0, "no cases in {folder:?}");
}
