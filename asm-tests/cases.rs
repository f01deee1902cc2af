//! Operations with known results: `cases` holds our own, many of them inputs for faults reported in
//! other libraries. `NEONCONV_ONNX_CASES` may name a folder with ONNX's backend tests in the same
//! form. Each runs under every algorithm that takes it.

use std::path::Path;

use harness::check;
use neonconv::{Activation, Context, ConvAlgorithm, ErrorKind, PoolAlgorithm};
use problem::{Data, Element, Grid, Int8Data, Op, Problem, Windows};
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

fn activation(case: &Value) -> Activation {
    let number = |key: &str| case[key].as_f64().unwrap() as f32;
    match case["activation"].as_str() {
        None if case["relu"] == true => Activation::Relu,
        None | Some("prelu") => Activation::None,
        Some("leaky_relu") => Activation::LeakyRelu { alpha: number("alpha") },
        Some("hard_sigmoid") => {
            Activation::HardSigmoid { alpha: number("alpha"), beta: number("beta") }
        }
        Some("sigmoid") => Activation::Sigmoid,
        Some("silu") => Activation::Silu,
        Some("gelu") => Activation::Gelu,
        Some("tanh") => Activation::Tanh,
        Some(other) => panic!("{} has the unknown activation {other}", case["name"]),
    }
}

/// What the name of the case's operation starts with.
fn kind(case: &Value) -> &str {
    match case["op"].as_str().unwrap().trim_start_matches("global_") {
        "resize" if case["align_corners"] == true => "corners",
        "resize" => case["mode"].as_str().unwrap(),
        other => other,
    }
}

fn problem(case: &Value, op: Op) -> Problem {
    let default = Problem::new(op, sizes(&case["input_shape"]).unwrap());
    if case["op"] == "resize" {
        let [_, _, height, width] = sizes(&case["output_shape"]).unwrap();
        return Problem { kernel: [height, width], ..default };
    }
    let count = |key: &str, default| case[key].as_u64().map_or(default, |count| count as usize);
    Problem {
        element: Element::ALL
            .into_iter()
            .find(|e| case["element"] == e.word())
            .unwrap_or(Element::F32),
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
        activation: activation(case),
        prelu: case["slopes"].is_array(),
        ceil_mode: case["ceil_mode"] == true,
        count_include_pad: case["count_include_pad"] == true,
        ..default
    }
}

fn int8(case: &Value) -> Option<Int8Data> {
    let grid = |tensor: &str| {
        Some(Grid {
            scale: case[format!("{tensor}_scale")].as_f64()? as f32,
            zero_point: case[format!("{tensor}_zero_point")].as_i64()? as i16,
        })
    };
    let bias = case["bias"].as_array().into_iter().flatten();
    Some(Int8Data {
        input: grid("input")?,
        output: grid("output")?,
        weight_scales: floats(&case["weight_scales"]),
        bias: bias.map(|bias| bias.as_i64().unwrap().try_into().unwrap()).collect(),
        ..Int8Data::default()
    })
}

fn run_case(case: &Value) {
    let (name, kind) = (&case["name"], kind(case));
    let [input, weights, bias, slopes, want] =
        ["input", "weights", "bias", "slopes", "output"].map(|key| floats(&case[key]));
    let int8 = int8(case).unwrap_or_default();
    let data = Data { input, weights, bias, slopes, int8, ..Data::default() };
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

/// Runs the cases at or below `path` that `chosen` takes, and returns their number.
fn run_all(path: &Path, chosen: fn(&Value) -> bool) -> usize {
    if path.is_dir() {
        return path.read_dir().unwrap().map(|entry| run_all(&entry.unwrap().path(), chosen)).sum();
    }
    let json = path.extension().is_some_and(|extension| extension == "json");
    let case = json.then(|| serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap());
    case.into_iter().filter(chosen).map(|case| run_case(&case)).count()
}

fn run_own(folder: &str) -> usize {
    // Tests start in their package's folder, under `cross` too.
    run_all(&Path::new("cases").join(folder), |_| true)
}

#[test]
fn reports() {
    assert!(run_own("reports") >= 23);
}

#[test]
fn steps() {
    assert!(run_own("steps") >= 36);
}

#[test]
fn conv_int8() {
    assert!(run_own("int8") >= 20);
}

#[test]
fn transposed() {
    assert!(run_own("transposed") >= 12);
}

#[test]
#[cfg_attr(not(onnx_cases), ignore = "NEONCONV_ONNX_CASES is not set")]
fn onnx() {
    let folder = std::env::var_os("NEONCONV_ONNX_CASES").expect("NEONCONV_ONNX_CASES is not set");
    let from_onnx = |case: &Value| case["source"].as_str().unwrap().starts_with("ONNX");
    // A relative path starts at the repository.
    let count = run_all(&Path::new("..").join(&folder), from_onnx);
    println!("{count} cases");
    assert!(count > 0, "no cases in {folder:?}");
}
