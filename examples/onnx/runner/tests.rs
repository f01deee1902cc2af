//! Fusing, refusals and damaged files. `ci/onnx` holds the results against onnxruntime's.

use std::panic::catch_unwind;

use anyhow::Result;
use neonconv::{Context, ConvAlgorithm};
use problem::noise;
use rten_onnx::onnx::*;

use super::{Model, Program, compile};

const INPUT: [usize; 4] = [1, 2, 4, 4];

fn attribute(word: &str) -> AttributeProto {
    let (name, value) = word.split_once('=').unwrap();
    let named =
        |kind| AttributeProto { name: Some(name.into()), r#type: Some(kind), ..Default::default() };
    match (value.strip_prefix('['), value.parse(), value.parse()) {
        (Some(list), ..) => AttributeProto {
            ints: numbers(list.trim_end_matches(']')),
            ..named(AttributeType::INTS)
        },
        (_, Ok(int), _) => AttributeProto { i: Some(int), ..named(AttributeType::INT) },
        (_, _, Ok(float)) => AttributeProto { f: Some(float), ..named(AttributeType::FLOAT) },
        _ => AttributeProto { s: Some(value.into()), ..named(AttributeType::STRING) },
    }
}

fn numbers<T: std::str::FromStr<Err: std::fmt::Debug>>(list: &str) -> Vec<T> {
    list.split(',').map(|number| number.parse().unwrap()).collect()
}

/// The constant that a name spells: `f:1,2` floats, `i:1,2` integers, `b:1,2` i8, `w:1,2` noise of
/// that shape.
fn constant(name: &str) -> Option<TensorProto> {
    let (kind, list) = name.split_once(':')?;
    let (name, dims) = (Some(name.into()), vec![list.split(',').count() as i64]);
    let floats = TensorProto { name, dims, data_type: Some(DataType::FLOAT), ..Default::default() };
    Some(match kind {
        "f" => TensorProto { float_data: numbers(list), ..floats },
        "i" => {
            TensorProto { int64_data: numbers(list), data_type: Some(DataType::INT64), ..floats }
        }
        "b" => TensorProto { int32_data: numbers(list), data_type: Some(DataType::INT8), ..floats },
        _ => {
            let values = noise(1, 1, numbers::<usize>(list).iter().product());
            let raw = Vec::from_iter(values.into_iter().flat_map(f32::to_le_bytes));
            TensorProto { dims: numbers(list), raw_data: Some(raw.into()), ..floats }
        }
    })
}

/// A model from `x` to `y`, with a node in each part: `OUTPUT OPERATOR INPUT... ATTRIBUTE=VALUE...`.
/// The input `_` is left out.
fn file(opset: i64, text: &str) -> Vec<u8> {
    let node = |line: &str| {
        let (attributes, words): (Vec<_>, Vec<_>) =
            line.split_whitespace().partition(|word| word.contains('='));
        NodeProto {
            output: vec![words[0].into()],
            op_type: Some(words[1].into()),
            input: words[2..].iter().map(|word| word.replace('_', "")).collect(),
            attribute: attributes.into_iter().map(attribute).collect(),
            ..Default::default()
        }
    };
    let value = |name: &str| {
        let tensor_type = Some(TypeProtoTensor { elem_type: Some(DataType::FLOAT), shape: None });
        vec![ValueInfoProto {
            name: Some(name.into()),
            r#type: Some(TypeProto { tensor_type, sequence: None }),
        }]
    };
    let node: Vec<_> = text.split(';').map(node).collect();
    let names = std::collections::BTreeSet::from_iter(node.iter().flat_map(|node| &node.input));
    let initializer = names.into_iter().filter_map(|name| constant(name)).collect();
    let graph =
        GraphProto { node, initializer, input: value("x"), output: value("y"), value_info: vec![] };
    let opset_import = vec![OperatorSetIdProto { domain: None, version: Some(opset) }];
    ModelProto { graph: Some(graph), opset_import, ..Default::default() }.write_buf().unwrap()
}

fn program(bytes: &[u8]) -> Result<Program> {
    compile(Model::parse(bytes)?, &INPUT, ConvAlgorithm::Auto, false)
}

fn run(program: &Program) -> Result<Vec<f32>> {
    let (context, mut memory) = (&mut Context::new(), program.memory(&noise(1, 0, 32))?);
    program.steps.iter().try_for_each(|step| step.run(context, &mut memory))?;
    Ok(program.output(&memory).into())
}

fn titles(text: &str) -> Vec<String> {
    program(&file(14, text)).unwrap().steps.into_iter().map(|step| step.title).collect()
}

fn refusal(opset: i64, text: &str) -> String {
    format!("{:#}", program(&file(opset, text)).err().unwrap())
}

#[test]
fn what_follows_a_convolution_joins_it() {
    for (rest, title) in [
        ("n BatchNormalization c w:2 w:2 w:2 f:1,2; a Add x n; y Relu a", "Add + Relu"),
        ("a Add c f:3; b Clip a f:0 f:6; m Mul c b; y Div m f:6", "HardSwish"),
        ("a Add f:3 c; b Clip a f:0 f:6; d Div b f:6; y Mul d c", "HardSwish"),
        ("h HardSigmoid c alpha=0.1666667; y Mul c h", "HardSwish"),
        ("b Sub c w:2,1,1; s Sigmoid b; y Mul s b", "Silu"),
        ("y PRelu c w:2,1,1", "PRelu"),
    ] {
        assert_eq!(titles(&format!("c Conv x w:2,2,1,1; {rest}")), [format!("Conv 1x1 + {title}")]);
    }
}

#[test]
fn what_precedes_a_convolution_joins_it_unless_padding_would_miss_it() {
    let affine = "m Mul x f:2; a Add m f:1; y Conv a w:2,2,3,3";
    assert_eq!(titles(affine), ["Conv 3x3"]);
    assert_eq!(titles(&format!("{affine} pads=[1,1,1,1]")), ["Add", "Conv 3x3"]);
}

#[test]
fn a_value_with_another_reader_is_kept() {
    assert_eq!(titles("c Conv x w:2,2,1,1; r Relu c; y Mul r c"), ["Conv 1x1", "Relu", "Mul"]);
}

/// Each `NAME!` becomes a pair that quantises and dequantises it.
fn quantized(text: &str) -> String {
    let node = |line: &str| match line.trim().split_once("! ") {
        Some((name, rest)) => format!(
            "{name}0 {rest}; {name}1 QuantizeLinear {name}0 f:0.1 b:3; \
             {name} DequantizeLinear {name}1 f:0.1 b:3"
        ),
        None => line.into(),
    };
    text.split(';').map(node).collect::<Vec<_>>().join(";")
}

#[test]
fn a_quantised_model_stays_in_bytes_where_it_can() {
    for (rest, steps) in [
        ("c! Conv i w; y! Relu c", &["Conv 1x1 + Relu, i8"][..]),
        ("c! Conv i w; a Add c i; y! Relu a", &["Conv 1x1, i8", "Add, i8", "Table, i8"]),
        ("a! Add i f:3; b! Clip a f:0 f:6; m! Mul i b; y! Div m f:6", &["Table, i8"]),
        ("f! Flatten i; k! Identity w:32,2; y! Gemm f k w:2", &["Conv 1x1, i8"]),
        ("h HardSwish i; y! MaxPool h kernel_shape=[2,2]", &["Table, i8", "Pool, i8"]),
        ("f Flatten i; y! Tanh f", &["Table, i8"]),
        ("p! PRelu i w:2,1,1; y! BatchNormalization p w:2 w:2 w:2 f:1,2", &["Table, i8"]),
        ("k! Identity w:2,1,1; y! Mul i k", &["Mul, i8"]),
        ("y! Softmax i", &["Dequantize", "Softmax", "Quantize, i8"]),
        ("y! Conv i w:2,2,3,3", &["Dequantize", "Conv 3x3", "Quantize, i8"]),
    ] {
        let text = quantized(&format!("i! Identity x; w! Identity w:2,2,1,1; {rest}"));
        assert_eq!(titles(&text), [&["Quantize, i8"], steps, &["Dequantize"]].concat());
    }
}

#[test]
fn a_convolution_that_is_left_on_floats_gets_a_warning_with_the_reason() {
    let warnings = |rest: &str| {
        let text = quantized(&format!("i! Identity x; w! Identity w:2,2,1,1; {rest}"));
        program(&file(14, &text)).unwrap().warnings.concat()
    };
    assert_eq!(warnings("y! Conv i w"), "");
    for (rest, reason) in [
        ("y! Conv i w:2,2,3,3", "its weights are not quantised"),
        ("y! Conv x w", "its input is not quantised"),
        ("y Conv i w", "its output is not quantised"),
        ("c Conv i w; y! Add c i", "not quantised before the Add"),
        ("c Conv i w; y! Tanh c", "only Relu or Clamp"),
    ] {
        let warning = warnings(rest);
        assert!(warning.contains(reason), "`{warning}` lacks `{reason}`");
    }
}

#[test]
fn a_bias_at_the_limit_of_i32_stays_in_int8() {
    let text = "i! Identity x; k QuantizeLinear w:2,2,1,1 f:1e-8 b:0; w DequantizeLinear k f:1e-8; \
                b DequantizeLinear i:2147483647,-2147483648 f:1e-9; y! Conv i w b";
    let program = program(&file(14, &quantized(text))).unwrap();
    assert_eq!(program.steps[1].title, "Conv 1x1, i8");
    assert_eq!(run(&program).unwrap(), [[21.0 * 0.1; 16], [-21.0 * 0.1; 16]].concat());
}

#[test]
fn f16_takes_every_step_between_two_casts() {
    let narrow =
        |text: &str| compile(Model::parse(&file(14, text))?, &INPUT, ConvAlgorithm::Auto, true);
    let Program { steps, warnings, .. } =
        narrow("c Conv x w:2,2,1,1; r Relu c; y Mul r w:4").unwrap();
    assert_eq!(warnings.is_empty(), neonconv::f16_is_fast());
    let titles: Vec<_> = steps.iter().map(|step| &step.title).collect();
    assert_eq!(titles, ["Cast, f16", "Conv 1x1 + Relu, f16", "Mul, f16", "Cast"]);
    for (text, part) in [
        ("y! Identity x", "it is quantised, so it cannot run in f16"),
        ("y Mul x f:70000", "70000, which f16 cannot hold"),
        ("c Conv x w:2,2,1,1; y Mul c f:1e9", "beyond 65504"),
    ] {
        let message = format!("{:#}", narrow(&quantized(text)).err().unwrap());
        assert!(message.contains(part), "`{message}` lacks `{part}`");
    }
}

#[test]
fn buffers_are_used_again() {
    let floats = |text: &str| program(&file(14, text)).unwrap().len / size_of::<f32>();
    let chain: String =
        (0..20).map(|at| format!("v{} MaxPool v{at} kernel_shape=[1,1];", at + 1)).collect();
    assert_eq!(floats(&format!("v0 Relu x; {chain} y Tanh v20")), 3 * 32);
    // The input, and the whole with both parts inside it.
    assert_eq!(floats("a Relu x; b Tanh x; y Concat a b axis=1"), 3 * 32);
}

#[test]
fn a_refusal_lists_everything_that_is_missing() {
    let text = "a Erf x; b Resize a _ f:1,1,2,2 mode=cubic antialias=1; c Pad b; d Erf c; \
                e Cast d to=11; f Relu e alpha=1.5; g Conv f; \
                h QuantizeLinear g f:1 block_size=2 output_dtype=4; y MaxPool g kernel_shape=[2,2,2]";
    let lines = [
        "this runner does not support",
        "Cast with to = DOUBLE",
        "Conv with 1 inputs",
        "MaxPool with kernel_shape = [2, 2, 2]",
        "QuantizeLinear with block_size = 2",
        "QuantizeLinear with output_dtype = UINT16",
        "Relu with the attribute alpha",
        "Resize with antialias = 1",
        "Resize with mode = \"cubic\"",
        "opset 9, outside 11 to 21",
        "the operator Erf",
        "the operator Pad",
    ];
    assert_eq!(refusal(9, text), lines.join("\n  "));
}

#[test]
fn an_inconsistent_model_is_refused_by_its_numbers() {
    for (text, part) in [
        ("y Relu z", "no earlier node makes \"z\""),
        ("y Relu x; y Relu x", "two nodes make \"y\""),
        ("y Conv x w:2,3,1,1", "[2, 3, 1, 1] in 1 groups do not suit an input of [1, 2, 4, 4]"),
        ("y Conv x x", "\"x\" has to be constant floats"),
        ("y Conv x w:2,2,1,1 strides=[0,1]", "stride [0, 1]"),
        ("y Add x w:3", "[1, 2, 4, 4] and [3] do not broadcast"),
        ("y Reshape x i:5,-1", "cannot become [5, 6]"),
        ("y Softmax x axis=-5", "4 dimensions have no axis -5"),
        ("y Resize x _ f:1,1,1e6,1e6", "beyond the limit"),
        ("y QuantizeLinear x f:1", "\"y\" has no floats"),
        ("y QuantizeLinear x f:1,2", "only a constant can have 2 scales"),
        ("y QuantizeLinear x f:-2", "-2"),
        ("y DequantizeLinear b:1,2,3 f:1,2 axis=0", "axis 0 of [3] has 2 scales"),
        ("q QuantizeLinear x f:1; y DequantizeLinear q f:1 b:0", "constant of type U8"),
        ("y DequantizeLinear b:1,2 f:1,0 axis=0", "scale"),
        ("y DequantizeLinear i:1 f:inf", "a scale is not finite"),
        ("y DequantizeLinear i:1 f:1 i:3", "a bias has a zero point"),
        ("y DequantizeLinear x f:1", "it has no 8-bit integers"),
        ("y QuantizeLinear x x", "\"x\" has to be constant floats"),
        ("y QuantizeLinear x f:1 b:1,2", "1 scales have 2 zero points"),
        ("y QuantizeLinear x f:1 b:1 output_dtype=2", "constant of type U8"),
        ("q QuantizeLinear x f:1; y Relu q", "Relu on UINT8, without a DequantizeLinear"),
        ("y QLinearSigmoid x", "QLinearSigmoid: quantise statically, to QDQ"),
        ("h Cast x to=10; y Add h x", "Add on both FLOAT and FLOAT16"),
        ("h Cast x to=10; y Conv h w:2,2,1,1", "Conv on both FLOAT and FLOAT16"),
        ("y LeakyRelu x alpha=NaN", "finite alpha"),
    ] {
        let message = refusal(14, text);
        assert!(message.contains(part), "`{message}` lacks `{part}`");
    }
}

/// Has each kind of node.
const SAMPLE: &str = "\
    c Conv x w:2,1,3,3 w:2 group=2 pads=[1,1,1,1] strides=[1,1] dilations=[1,1] kernel_shape=[3,3];
    n BatchNormalization c w:2 w:2 w:2 f:1,2 epsilon=0.5; k Clip n f:0 f:6; a Add k x;
    t ConvTranspose a w:2,1,2,2 strides=[2,2] output_shape=[9,7]; p PRelu t f:3;
    q AveragePool p kernel_shape=[2,2] strides=[2,2] ceil_mode=1;
    r Resize q _ _ i:4,4 axes=[2,3]; l Resize r _ f:1,1,1.1,1 mode=linear; j Concat l x axis=1;
    g GlobalAveragePool j; m Mul j g; e Add j m; d Div g e; s Slice d i:2,-1 i:0,9 i:1,3 i:-1,2;
    h Shape s end=1; u Cast h to=6; o Sub u i:2; v Concat o i:8 axis=0; w Reshape s v;
    wq QuantizeLinear w f:0.1 b:1; wd DequantizeLinear wq f:0.1 b:1;
    kq QuantizeLinear w:8,2 f:0.1,0.2 b:0,0 axis=1; kd DequantizeLinear kq f:0.1,0.2 axis=1;
    z MatMul wd kd; zq QuantizeLinear z f:0.2 b:1; zd DequantizeLinear zq f:0.2 b:1;
    zp PRelu zd f:1; za Add zp w:2; zr QuantizeLinear za f:0.3 b:2; ze DequantizeLinear zr f:0.3 b:2;
    zh Cast ze to=10; f Flatten zh axis=1; kh Cast w:3,2 to=10; b Gemm f kh transB=1 alpha=2.0;
    bf Cast b to=1; y Softmax bf axis=1";

#[test]
fn a_truncated_file_is_an_error() {
    let bytes = file(18, SAMPLE);
    assert!((run(&program(&bytes).unwrap()).unwrap().iter().sum::<f32>() - 1.0).abs() < 1e-6);
    for len in 0..bytes.len() {
        assert!(program(&bytes[..len]).is_err(), "{len} bytes");
    }
}

#[test]
fn a_damaged_file_is_an_error_or_runs() {
    let bytes = file(18, SAMPLE);
    let huge = [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x01];
    // Arm is usually emulated.
    let step = if cfg!(any(target_arch = "aarch64", target_arch = "arm")) { 7 } else { 1 };
    let mut outcomes = [0; 2];
    for at in (0..bytes.len()).step_by(step) {
        let near = [0, 0x7f, 0xff, bytes[at] ^ 1, bytes[at] ^ 2, bytes[at] ^ 0x10];
        for patch in near.chunks(1).chain([&huge[..], &huge[4..]]) {
            let damaged = [&bytes[..at], patch, &bytes[at + 1..]].concat();
            let attempt = || {
                program(&damaged)
                    .map(|program| (program.len < 1 << 18).then(|| run(&program).unwrap()))
            };
            let outcome =
                catch_unwind(attempt).unwrap_or_else(|_| panic!("{patch:x?} at byte {at}"));
            outcomes[usize::from(outcome.is_ok())] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 50), "{outcomes:?}");
}

/// The same for each number of the text, which reaches values that no one byte does.
#[test]
fn a_wild_number_is_an_error_or_runs() {
    let digits = SAMPLE.match_indices(|c: char| c.is_ascii_digit()).map(|(at, _)| at);
    let in_list = |&at: &usize| {
        let word = SAMPLE[..at].rsplit(' ').next().unwrap();
        (word.starts_with("i:") || word.contains('='))
            && !word.contains('.')
            && !word.ends_with('-')
    };
    for at in digits.filter(in_list) {
        for wild in [0, -1, -9, 5, 1 << 31, 1 << 40, i64::MAX, i64::MIN] {
            let text = format!("{}{wild}{}", &SAMPLE[..at], &SAMPLE[at + 1..]);
            let attempt = || program(&file(18, &text)).map(|program| run(&program).unwrap());
            assert!(catch_unwind(attempt).is_ok(), "{text}");
        }
    }
}
