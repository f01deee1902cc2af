//! The operators that work along axes, against their definitions.

use super::writer::{Writer, int, ints, run, text};
use crate::ElementType::F32;
use crate::Tensor;

fn ramp(dims: &[usize]) -> Vec<f32> {
    (0..dims.iter().product()).map(|at: usize| (at * 7919 % 101) as f32 / 400.0 + 0.875).collect()
}

/// The output of the node that `write` adds, on the input `x`.
fn output(dims: &[usize], input: &[f32], write: impl FnOnce(&mut Writer) -> String) -> Vec<f32> {
    let mut writer = Writer::default();
    writer.input("x", F32, &Vec::from_iter(dims.iter().map(|&size| size as i64)));
    let name = write(&mut writer);
    let model = writer.outputs(&[&name]).load().unwrap();
    run(&model, &[Tensor::new(dims, input).unwrap()]).unwrap().remove(0)
}

fn positions([a, b, c]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..a * b * c).map(move |at| [at / (b * c), at / c % b, at % c])
}

/// The index of a position in a tensor that repeats along its ones.
fn index(dims: [usize; 3], position: [usize; 3]) -> usize {
    dims.into_iter().zip(position).fold(0, |index, (size, at)| index * size + at % size)
}

#[track_caller]
fn assert_close(got: &[f32], want: impl Iterator<Item = f64>, what: &str) {
    let want = Vec::from_iter(want);
    assert_eq!(got.len(), want.len(), "{what}");
    for (&got, want) in got.iter().zip(want) {
        let is_close = (f64::from(got) - want).abs() <= 4e-6 * want.abs().max(1.0);
        assert!(is_close || got.is_nan() && want.is_nan(), "{got} is not {want}: {what}");
    }
}

#[test]
fn a_layer_norm_broadcasts_its_scale_and_its_bias() {
    let (dims, input) = ([2, 3, 5], ramp(&[2, 3, 5]));
    let shapes = [[1, 1, 1], [1, 1, 5], [1, 3, 1], [1, 3, 5], [2, 1, 5]];
    for (scale, bias) in shapes.into_iter().flat_map(|a| shapes.map(|b| (a, (a != b).then_some(b))))
    {
        let got = output(&dims, &input, |writer| {
            let [scale, bias] = [Some(scale), bias]
                .map(|own| own.map_or(String::new(), |own| writer.constant(&own, &ramp(&own))));
            writer.node("LayerNormalization", &["x", &scale, &bias], &[int("axis", 1)])
        });
        let want = positions(dims).map(|at| {
            let row = input[at[0] * 15..][..15].iter().map(|&x| f64::from(x));
            let mean = row.clone().sum::<f64>() / 15.0;
            let deviation = (row.map(|x| (x - mean).powi(2)).sum::<f64>() / 15.0 + 1e-5).sqrt();
            let value = |own: [usize; 3]| f64::from(ramp(&own)[index(own, at)]);
            (value(dims) - mean) / deviation * value(scale) + bias.map_or(0.0, value)
        });
        assert_close(&got, want, &format!("{scale:?} and {bias:?}"));
    }
}

#[test]
fn floats_are_reduced_over_any_axes_and_keep_a_nan() {
    type Definition = fn(&[f64]) -> f64;
    let definitions: [(&str, Definition); 7] = [
        ("ReduceMean", |x| x.iter().sum::<f64>() / x.len() as f64),
        ("ReduceSum", |x| x.iter().sum()),
        ("ReduceSumSquare", |x| x.iter().map(|x| x * x).sum()),
        ("ReduceL2", |x| x.iter().map(|x| x * x).sum::<f64>().sqrt()),
        ("ReduceProd", |x| x.iter().product()),
        ("ReduceMax", |x| x.iter().copied().max_by(f64::total_cmp).unwrap()),
        ("ReduceMin", |x| x.iter().copied().min_by(f64::total_cmp).unwrap()),
    ];
    for (dims, axes) in [[2, 3, 131], [3, 1, 5]].into_iter().flat_map(|dims| {
        [&[0i64][..], &[1], &[2], &[0, 1], &[1, 2], &[0, 2]].map(|axes| (dims, axes))
    }) {
        let (mut input, mut kept) = (ramp(&dims), dims);
        input[7] = f32::NAN;
        axes.iter().for_each(|&axis| kept[axis as usize] = 1);
        let mut groups = vec![Vec::new(); kept.iter().product()];
        positions(dims).zip(&input).for_each(|(at, &x)| groups[index(kept, at)].push(f64::from(x)));
        for (op, definition) in definitions {
            let got = output(&dims, &input, |writer| {
                let axes = writer.constant(&[axes.len()], axes);
                writer.node(op, &["x", &axes], &[])
            });
            let has_nan = |group: &[f64]| group.iter().any(|x| x.is_nan());
            let want = groups.iter().map(|x| if has_nan(x) { f64::NAN } else { definition(x) });
            assert_close(&got, want, &format!("{op} of {dims:?} over {axes:?}"));
        }
    }
}

#[test]
fn each_mode_pads_and_crops_any_axes() {
    let (dims, input) = ([3, 4, 5], ramp(&[3, 4, 5]));
    for pads in
        [[0, 0, 2, 0, 0, 1], [0, 9, 0, 0, 1, 0], [1, -1, 3, 2, 2, -2], [-2, 0, 0, 3, 0, 0], [0; 6]]
    {
        for mode in ["constant", "edge", "wrap", "reflect"] {
            let got = output(&dims, &input, |writer| {
                let (pads, fill) =
                    (writer.constant::<i64>(&[6], &pads), writer.constant(&[], &[9f32]));
                writer.node("Pad", &["x", &pads, &fill], &[text("mode", mode)])
            });
            let source = |axis: usize, at: usize| {
                let first = -pads[axis].min(0);
                let len = dims[axis] as i64 - first + pads[axis + 3].min(0);
                let at = at as i64 - pads[axis].max(0);
                let there_and_back = Vec::from_iter((0..len).chain((1..len - 1).rev()));
                let cell = match mode {
                    "constant" => (0..len).contains(&at).then_some(at)?,
                    "edge" => at.clamp(0, len - 1),
                    "wrap" => at.rem_euclid(len),
                    _ => there_and_back[at.rem_euclid(there_and_back.len() as i64) as usize],
                };
                Some((first + cell) as usize)
            };
            let padded =
                [0, 1, 2].map(|axis| (dims[axis] as i64 + pads[axis] + pads[axis + 3]) as usize);
            let value = |[a, b, c]: [usize; 3]| {
                Some(input[index(dims, [source(0, a)?, source(1, b)?, source(2, c)?])])
            };
            let want = Vec::from_iter(positions(padded).map(|at| value(at).unwrap_or(9.0)));
            assert_eq!(got, want, "{mode} by {pads:?}");
        }
    }
}

#[test]
fn slices_of_short_rows_are_joined_and_transposed() {
    let (dims, input) = ([2, 700, 5], ramp(&[2, 700, 5]));
    let got = output(&dims, &input, |writer| {
        let parts = [[0i64, 5, 2], [3, 4, 1], [4, -9, -1]].map(|[start, end, step]| {
            let [start, end, axis, step] =
                [start, end, 2, step].map(|x| writer.constant(&[1], &[x]));
            writer.node("Slice", &["x", &start, &end, &axis, &step], &[])
        });
        let joined =
            writer.node("Concat", &parts.each_ref().map(String::as_str), &[int("axis", 2)]);
        writer.node("Transpose", &[&joined], &[ints("perm", &[0, 2, 1])])
    });
    let columns = [0, 2, 4, 3, 4, 3, 2, 1, 0];
    let want = positions([2, 9, 700]).map(|[a, c, b]| input[index(dims, [a, b, columns[c]])]);
    assert_eq!(got, Vec::from_iter(want));
}
