//! The functions along an axis and the transpose refuse bad settings and calls.

use neonconv::ErrorKind::{self, InvalidSetting, Overflow, WrongLength, WrongShape};
use neonconv::axis::{self, Norm};
use neonconv::{Context, Result, layout};

use super::{LIMIT, assert_refused};

const NORM: Norm<'_> = Norm { epsilon: 0.0, scale: &[1.0; 3], shift: &[0.0; 3], repeat: 1 };

/// The call gets an output of `len`, which it must leave alone.
#[track_caller]
fn refuses(
    len: usize,
    call: impl FnOnce(&mut Context, &mut [f32]) -> Result<()>,
    kind: ErrorKind,
    parts: &[&str],
) {
    let mut output = vec![7.0; len];
    assert_refused(call(&mut Context::new(), &mut output), kind, parts);
    assert_eq!(output, vec![7.0; len]);
}

#[test]
fn shapes_and_lengths() {
    type Function = fn(&mut Context, [usize; 3], &[f32], &mut [f32]) -> Result<()>;
    let norm: Function = |context, dims, from, to| axis::norm(context, dims, NORM, from, to);
    for (run, len) in [(axis::softmax as Function, 12), (axis::mean, 4), (norm, 12)] {
        let needs = format!("needs {len}");
        for (dims, inputs, outputs, kind, parts) in [
            ([2, 3, 2], 11, len, WrongLength, ["input", "length 11", "needs 12"]),
            ([2, 3, 2], 12, 13, WrongLength, ["output", "length 13", &needs]),
            ([2, 0, 2], 0, 4, WrongShape, ["axis", "[2, 0, 2]", "empty"]),
            ([LIMIT, 3, 0], 0, 1, Overflow, ["size", ", 3, 0]", "overflows"]),
        ] {
            refuses(
                outputs,
                |context, to| run(context, dims, &vec![1.0; inputs], to),
                kind,
                &parts,
            );
        }
        for dims in [[0, 3, 2], [2, 3, 0]] {
            assert_eq!(run(&mut Context::new(), dims, &[], &mut []), Ok(()));
        }
    }
}

#[test]
fn the_settings_of_a_norm() {
    for (norm, kind, parts) in [
        (Norm { epsilon: -1.0, ..NORM }, InvalidSetting, ["epsilon -1", "negative"]),
        (Norm { epsilon: f32::NAN, ..NORM }, InvalidSetting, ["epsilon NaN", "finite"]),
        (Norm { repeat: 0, ..NORM }, InvalidSetting, ["repeat 0", "axis of 3"]),
        (Norm { repeat: 2, ..NORM }, InvalidSetting, ["repeat 2", "axis of 3"]),
        (Norm { scale: &[1.0; 4], ..NORM }, WrongLength, ["length 4", "multiple of 3"]),
        (Norm { scale: &[], shift: &[], ..NORM }, WrongLength, ["scale", "length 0"]),
        (Norm { shift: &[0.0; 6], ..NORM }, WrongLength, ["shift has length 6", "needs 3"]),
    ] {
        refuses(6, |context, to| axis::norm(context, [2, 3, 1], norm, &[1.0; 6], to), kind, &parts);
    }
}

#[test]
fn transposes() {
    for (dims, order, [inputs, outputs], kind, parts) in [
        (&[2, 3][..], &[1, 1][..], [6, 6], InvalidSetting, ["order [1, 1]", "[2, 3]"]),
        (&[2, 3], &[0, 2], [6, 6], InvalidSetting, ["order [0, 2]", "once"]),
        (&[2, 3], &[1, 0, 2], [6, 6], InvalidSetting, ["order [1, 0, 2]", "once"]),
        (&[1; 9], &[0; 9], [1, 1], WrongShape, ["shape", "more than 8"]),
        (&[2, 3], &[1, 0], [5, 6], WrongLength, ["input has length 5", "needs 6"]),
        (&[2, 3], &[1, 0], [6, 7], WrongLength, ["output has length 7", "needs 6"]),
        (&[usize::MAX, 2], &[1, 0], [6, 6], Overflow, ["size", "overflows"]),
    ] {
        let input = vec![1.0; inputs];
        refuses(
            outputs,
            |context, to| layout::transpose(context, dims, order, &input, to),
            kind,
            &parts,
        );
    }
}
