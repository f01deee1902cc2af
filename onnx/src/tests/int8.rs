//! Residuals and resizes stay in bytes. Scales are powers of two, so the graph as written is exact too.

use super::writer::{Writer, int, ints, run, text};
use crate::ElementType::F32;
use crate::{Context, Model, Tensor, import};

const DIMS: [usize; 4] = [1, 2, 4, 9];

fn requantized(writer: &mut Writer, x: &str, scale: f32, zero: u8) -> String {
    let (scale, zero) = (writer.constant(&[], &[scale]), writer.constant(&[], &[zero]));
    let bytes = writer.node("QuantizeLinear", &[x, &scale, &zero], &[]);
    writer.node("DequantizeLinear", &[&bytes, &scale, &zero], &[])
}

/// Its weights do not fit i8 once their zero point is subtracted.
fn conv(writer: &mut Writer, x: &str, [height, width]: [usize; 2]) -> String {
    let stored = Vec::from_iter((0..4 * height * width).map(|index| (255 + index * 77) as u8));
    let stored = writer.constant(&[2, 2, height, width], &stored);
    let (scale, zero) = (writer.constant(&[], &[1.0f32 / 256.0]), writer.constant(&[], &[90u8]));
    let weights = writer.node("DequantizeLinear", &[&stored, &scale, &zero], &[]);
    let sums = writer.node("Conv", &[x, &weights], &[]);
    requantized(writer, &sums, 0.125, 120)
}

/// `build` gets the dequantised input, and gives the output and the scale to quantise it by.
#[track_caller]
fn check(build: impl Fn(&mut Writer, &str) -> (String, f32), wanted: &[&str]) {
    let mut writer = Writer::default();
    writer.input("x", F32, &[1, 2, -1, -1]);
    let x = requantized(&mut writer, "x", 0.0625, 100);
    let (y, scale) = build(&mut writer, &x);
    let output = requantized(&mut writer, &y, scale, 100);
    let writer = writer.outputs(&[&output]);

    let x = Vec::from_iter((0..72).map(|index| f32::from((index * 59) as i8) / 24.0));
    let (input, model) = ([Tensor::new(&DIMS, &x).unwrap()], writer.load().unwrap());
    let as_written = Model::as_written(import::from_bytes(&writer.bytes()).unwrap());
    assert_eq!(run(&model, &input).unwrap(), run(&as_written, &input).unwrap());

    let mut session = model.session(Context::new());
    session.run(&input).unwrap();
    let steps = session.steps().iter().map(|s| format!("{} {}", s.element_type(), s.title()));
    let steps = Vec::from_iter(steps);
    assert_eq!(steps[1..steps.len() - 1], *wanted);
}

#[test]
fn a_layer_adds_its_residual_on_either_side_even_if_one_broadcasts() {
    for side in [0, 1] {
        let add = |writer: &mut Writer, mut inputs: [&str; 2]| {
            inputs.rotate_left(side);
            (writer.node("Add", &inputs, &[]), 0.25)
        };
        for kernel in [[1, 1], [4, 9], [4, 1]] {
            let block = |writer: &mut Writer, x: &str| {
                let sums = conv(writer, x, kernel);
                add(writer, [&sums, x])
            };
            check(block, &["u8 Conv + Add"]);
        }
        let crossed = |writer: &mut Writer, x: &str| {
            let (row, column) = (conv(writer, x, [4, 1]), conv(writer, x, [1, 9]));
            add(writer, [&row, &column])
        };
        check(crossed, &["u8 Conv", "u8 Conv + Add"]);
    }
}

#[test]
fn a_resize_stays_in_bytes_unless_a_blend_would_be_rounded_twice() {
    for (mode, coordinates, scale, steps) in [
        ("nearest", "asymmetric", 0.0625, &["u8 Resize"][..]),
        ("linear", "half_pixel", 0.0625, &["u8 Resize"]),
        ("linear", "asymmetric", 0.0625, &["u8 Resize"]),
        (
            "linear",
            "half_pixel",
            0.125,
            &["f32 DequantizeLinear", "f32 Resize", "u8 QuantizeLinear"],
        ),
    ] {
        let resize = |writer: &mut Writer, x: &str| {
            let scales = writer.constant(&[4], &[1.0f32, 1.0, 2.0, 2.0]);
            let attributes =
                [text("mode", mode), text("coordinate_transformation_mode", coordinates)];
            (writer.node("Resize", &[x, "", &scales], &attributes), scale)
        };
        check(resize, steps);
    }
}

#[test]
fn a_concat_of_floats_dequantises_on_the_way() {
    for axis in 0..4 {
        let joined = |writer: &mut Writer, x: &str| {
            let sums = conv(writer, x, [1, 1]);
            let all = writer.node("Concat", &[x, &sums, x], &[int("axis", axis)]);
            (writer.node("Neg", &[&all], &[]), 0.125)
        };
        check(joined, &["u8 Conv", "f32 DequantizeLinear + Concat + Neg", "u8 QuantizeLinear"]);
    }
}

#[test]
fn layers_take_in_their_tables_and_run_as_one_chain() {
    let block = |writer: &mut Writer, x: &str| {
        let first = conv(writer, x, [1, 1]);
        let negated = writer.node("Neg", &[&first], &[]);
        let negated = requantized(writer, &negated, 0.25, 130);
        let window = [ints("kernel_shape", &[3, 3]), ints("pads", &[1; 4])];
        let pooled = writer.node("MaxPool", &[&negated], &window);
        let pooled = requantized(writer, &pooled, 0.25, 130);
        let last = conv(writer, &pooled, [1, 1]);
        (writer.node("Add", &[&last, x], &[]), 0.25)
    };
    check(block, &["u8 Conv + Table, MaxPool, Conv + Add"]);
}

#[test]
fn the_parts_of_a_split_leave_a_layer_its_table() {
    let block = |writer: &mut Writer, x: &str| {
        let sums = conv(writer, x, [1, 1]);
        let negated = writer.node("Neg", &[&sums], &[]);
        let negated = requantized(writer, &negated, 0.25, 130);
        let [first, second] = [0i64, 1].map(|start| {
            let [start, end, axis] = [start, start + 1, 1].map(|at| writer.constant(&[1], &[at]));
            let part = writer.node("Slice", &[&negated, &start, &end, &axis], &[]);
            requantized(writer, &part, 0.25, 130)
        });
        let other = writer.node("Abs", &[&second], &[]);
        (writer.node("Concat", &[&other, &first], &[int("axis", 1)]), 0.5)
    };
    check(block, &["u8 Conv + Table", "u8 Table", "u8 Table", "u8 Concat"]);
}
