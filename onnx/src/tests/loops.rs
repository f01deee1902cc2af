//! A loop gives the same bits wherever its output is cut, and whether or not it joins the loop before it.

use super::writer::{Writer, int, text};
use crate::ElementType::F32;
use crate::{Context, Tensor};

/// One thread cuts these into blocks within rows, and three threads cut them at other places.
const DIMS: [usize; 4] = [2, 3, 45, 131];

fn ints(writer: &mut Writer, values: &[i64]) -> String {
    writer.constant(&[values.len()], values)
}

fn ramp(writer: &mut Writer, dims: &[usize]) -> String {
    let values = (0..dims.iter().product()).map(|at: usize| 0.25 + (at % 29) as f32 / 16.0);
    writer.constant(dims, &Vec::from_iter(values))
}

/// The bytes of each output, and the titles of the steps.
fn run(writer: &Writer, outputs: &[String], threads: usize) -> (Vec<Vec<u8>>, Vec<String>) {
    let mut writer = writer.clone().outputs(&Vec::from_iter(outputs.iter().map(String::as_str)));
    writer.input("x", F32, &DIMS.map(|size| size as i64));
    let x = (0..DIMS.iter().product()).map(|at: usize| (at * 7919 % 1009) as f32 / 256.0 - 2.0);
    let x = Vec::from_iter(x);
    let mut session = writer.load().unwrap().session(Context::with_threads(threads).unwrap());
    let outputs = session.run(&[Tensor::new(&DIMS, &x).unwrap()]).unwrap();
    let bytes = outputs.iter().map(|output| output.bytes.to_vec()).collect();
    (bytes, session.steps().iter().map(|step| step.title().into()).collect())
}

#[test]
fn threads_change_no_bit() {
    let (w, mut outputs) = (&mut Writer::default(), Vec::new());
    for op in ["Sigmoid", "Abs", "LogSoftmax"] {
        outputs.push(w.node(op, &["x"], &[]));
    }
    for dims in [&[3, 1, 1][..], &[131], &[2, 1, 45, 1], &[3, 1, 131], &DIMS] {
        let other = ramp(w, dims);
        let less = w.node("Less", &["x", &other], &[]);
        outputs.extend([
            w.node("Sub", &[&other, "x"], &[]),
            w.node("Where", &[&less, "x", &other], &[]),
        ]);
    }
    let (list, zeros) = (ramp(w, &[3]), w.constant(&[3], &[9u8, 100, 200]));
    outputs.push(w.node("BatchNormalization", &["x", &list, &list, &list, &list], &[]));
    let bytes = w.node("QuantizeLinear", &["x", &list, &zeros], &[]);
    outputs.push(w.node("DequantizeLinear", &[&bytes, &list, &zeros], &[]));
    let [fine, coarse] = [0.25f32, 3.0].map(|scale| {
        let scale = w.constant(&[], &[scale]);
        w.node("DequantizeLinear", &[&bytes, &scale], &[])
    });
    outputs.extend([1, 3].map(|axis| w.node("Concat", &[&fine, &coarse], &[int("axis", axis)])));
    let shifts = w.constant(&[3], &[1.0f32, -2.0, 3.0]);
    outputs.push(w.node("InstanceNormalization", &["x", &list, &shifts], &[]));
    outputs.push(w.node("Cast", &[&bytes], &[int("to", 7)]));
    for (mode, pads) in [("reflect", [0, 0, 2, 3, 0, 0, 1, -4]), ("wrap", [0, 2, 0, 0, 1, 0, 0, 0])]
    {
        let pads = ints(w, &pads);
        outputs.push(w.node("Pad", &["x", &pads], &[text("mode", mode)]));
    }
    let [starts, ends, axes, steps] = [[1, -1], [44, 0], [2, 3], [1, -1]].map(|all| ints(w, &all));
    outputs.push(w.node("Slice", &["x", &starts, &ends, &axes, &steps], &[]));
    for axis in 0..4 {
        let (axes, along) = (ints(w, &[axis]), [int("axis", axis)]);
        let indices = ints(w, &[1, 0, -1]);
        let best = w.node("ArgMax", &["x"], &along);
        outputs.extend([
            w.node("Concat", &["x", &outputs[0], "x"], &along),
            w.node("ReduceSum", &["x", &axes], &[]),
            w.node("CumSum", &["x", &axes], &[]),
            w.node("Gather", &["x", &indices], &along),
            w.node("GatherElements", &["x", &best], &along),
        ]);
    }
    let apart = ints(w, &[0, 2]);
    outputs.push(w.node("ReduceMax", &["x", &apart], &[]));

    let [one, three] = [1, 3].map(|threads| run(w, &outputs, threads).0);
    for (name, (one, three)) in outputs.iter().zip(one.iter().zip(&three)) {
        assert!(one == three, "{name}");
    }
}

#[test]
fn loops_over_the_same_memory_are_one_step() {
    let w = &mut Writer::default();
    let (pads, gates) = (ints(w, &[0, 0, 1, 1, 0, 0, -1, -1]), ramp(w, &[3, 1, 1]));
    let moved = w.node("Pad", &["x", &pads], &[]);
    let gated = w.node("Mul", &[&moved, &gates], &[]);
    let sum = w.node("Add", &["x", &gated], &[]);
    let all = [w.node("Tanh", &[&sum], &[]), sum, gated, moved];
    // An output is not overwritten.
    let (apart, titles) = run(w, &all, 1);
    assert_eq!(titles, ["Pad", "Mul", "Add", "Tanh"]);
    for threads in [1, 3] {
        let (joined, titles) = run(w, &all[..1], threads);
        assert_eq!(titles, ["Pad + Mul + Add + Tanh"]);
        assert!(joined[0] == apart[0]);
    }
}
