//! Models that must be refused, each with its cause.

use std::fs;

use super::writer::{Writer, int, ints, run, text};
use crate::ElementType::{F32, I64};
use crate::import::proto::Entry;
use crate::{ErrorKind, Model, Options, Result, Tensor};

#[track_caller]
fn assert_refused<T>(result: Result<T>, kind: ErrorKind, words: &[&str]) {
    let error = result.err().expect("it is refused");
    assert!(
        error.kind() == kind && words.iter().all(|word| error.to_string().contains(word)),
        "{error:?}"
    );
}

fn with_input(dims: &[i64]) -> Writer {
    let mut writer = Writer::default();
    writer.input("x", F32, dims);
    writer
}

#[test]
fn one_message_lists_all_that_a_model_lacks() {
    let mut writer = with_input(&[2]);
    let a = writer.node("Non\x1bZero", &["x"], &[]);
    let b = writer.node("Pad", &[&a, &a], &[text("mode", "mirror"), int("depth", 1)]);
    let c = writer.node("Cast", &[&b], &[int("to", 11)]);
    let words = [
        r"Non\u{1b}Zero",
        r#"Pad with mode "mirror""#,
        r#"the attribute "depth""#,
        "Cast with the type f64",
    ];
    assert_refused(writer.outputs(&[&c]).load(), ErrorKind::Unsupported, &words);
}

#[test]
fn damaged_files_cycles_and_loose_names() {
    let mut writer = with_input(&[2]);
    writer.node("Add", &["x", "relu1"], &[]);
    assert_refused(
        writer.clone().outputs(&["add0"]).load(),
        ErrorKind::InvalidModel,
        &[r#"nothing makes "relu1""#],
    );
    writer.node("Relu", &["add0"], &[]);
    let writer = writer.outputs(&["add0"]);
    assert_refused(writer.load(), ErrorKind::InvalidModel, &["depend on themselves"]);
    for bytes in [&writer.bytes()[..20], b"", b"<!DOCTYPE html>"] {
        assert_refused(
            Model::from_bytes(bytes, &Options::default()),
            ErrorKind::InvalidModel,
            &["not ONNX"],
        );
    }
    assert_refused(
        Model::load("no such.onnx", &Options::default()),
        ErrorKind::Io,
        &["no such.onnx"],
    );
}

#[test]
fn empty_weights_huge_sizes_and_stray_indices() {
    let x = [Tensor::new(&[1, 1, 1, 1], &[1f32]).unwrap()];
    let outcome = |op: &str, inputs: &dyn Fn(&mut Writer) -> Vec<String>| {
        let mut writer = with_input(&[1, 1, 1, 1]);
        let inputs = inputs(&mut writer);
        let inputs = Vec::from_iter(["x"].into_iter().chain(inputs.iter().map(String::as_str)));
        let y = writer.node(op, &inputs, &[]);
        run(&writer.outputs(&[&y]).load()?, &x)
    };
    assert_refused(
        outcome("Conv", &|w| vec![w.constant::<f32>(&[0, 1, 1, 1], &[])]),
        ErrorKind::InvalidModel,
        &["[0, 1, 1, 1]"],
    );
    let resize = outcome("Resize", &|w| {
        vec!["".into(), "".into(), w.constant(&[4], &[1i64, 1, 64, 1 << 26])]
    });
    assert_refused(resize, ErrorKind::Resources, &["over the limit"]);
    assert_refused(
        outcome("Gather", &|w| vec![w.constant(&[], &[1i64])]),
        ErrorKind::WrongTensor,
        &["index 1"],
    );
}

#[test]
fn a_size_that_depends_on_data() {
    let mut writer = Writer::default();
    writer.input("x", I64, &[5000]);
    let size = writer.node("ReduceMax", &["x"], &[]);
    let zeros = writer.node("ConstantOfShape", &[&size], &[]);
    let places = writer.node("NonZero", &[&zeros], &[]);
    assert_refused(
        writer.outputs(&[&places]).load(),
        ErrorKind::Unsupported,
        &["ConstantOfShape", r#"data of "x""#, "NonZero"],
    );
}

#[test]
#[cfg(unix)]
fn external_weights_are_whole_and_beside_the_model() {
    use std::os::unix::fs::symlink;

    let root = tempfile::tempdir().unwrap();
    let at = |name: &str| root.path().join(name);
    ["model", "snapshot"].iter().for_each(|folder| fs::create_dir(at(folder)).unwrap());
    for name in ["outside", "model/weights"] {
        fs::write(at(name), 2f32.to_le_bytes()).unwrap();
    }
    fs::write(at("model/short"), [0; 3]).unwrap();
    for (target, link) in [
        ("outside", "model/link"),
        ("model/m.onnx", "snapshot/m.onnx"),
        ("model/weights", "snapshot/cached"),
    ] {
        symlink(at(target), at(link)).unwrap();
    }
    let load = |model: &str, location: &str| {
        let mut writer = Writer::default();
        let name = writer.constant(&[], &[0f32]);
        let tensor = &mut writer.0.initializers[0];
        (tensor.is_external, tensor.external_data) =
            (true, vec![Entry { key: "location".into(), value: location.into() }]);
        fs::write(at("model/m.onnx"), writer.outputs(&[&name]).bytes()).unwrap();
        run(&Model::load(at(model), &Options::default())?, &[])
    };
    for (model, location) in
        [("model/m.onnx", "weights"), ("snapshot/m.onnx", "weights"), ("snapshot/m.onnx", "cached")]
    {
        assert_eq!(load(model, location).unwrap(), [[2.0]]);
    }
    for location in ["../outside", "link", at("outside").to_str().unwrap()] {
        assert_refused(
            load("model/m.onnx", location),
            ErrorKind::InvalidModel,
            &["outside the model's folder"],
        );
    }
    assert_refused(load("model/m.onnx", "short"), ErrorKind::InvalidModel, &["has 3 bytes"]);
    assert_refused(load("model/m.onnx", "absent"), ErrorKind::Io, &["absent"]);
}

#[test]
fn a_tensor_within_a_chain_has_the_limit_too() {
    let mut writer = with_input(&[1, 1, 1, 1]);
    let weights = writer.constant(&[1, 1, 1, 1], &[1.0f32]);
    let huge = writer.node("Conv", &["x", &weights], &[ints("pads", &[20_000; 4])]);
    let window = [ints("kernel_shape", &[1, 1]), ints("strides", &[20_000; 2])];
    let small = writer.node("MaxPool", &[&huge], &window);
    let model = writer.outputs(&[&small]).load().unwrap();
    let result = run(&model, &[Tensor::new(&[1; 4], &[1.0f32]).unwrap()]);
    assert_refused(result, ErrorKind::Resources, &["Conv, MaxPool", "limit"]);
}
