//! The property: a valid problem gives the reference's bits, any other an `Error`, none a panic.

use neonconv::{Context, ErrorKind, Shape};
use problem::{Data, Element, Op, Operator, Problem, Windows};

use super::model::{self, product};
use crate::allocator::{Side, guarded};
use crate::draw::Draw;
use crate::{assert_bits, check, reference, special};

/// The most floats in a slice, and the most taps in all, of a problem that is run.
const MOST_FLOATS: usize = 1 << 14;
const MOST_TAPS: usize = 1 << 17;

/// Far more than those slices call for, and far less than scratch that follows a wild setting.
const MOST_SCRATCH_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Refused,
    /// Only its shape and its refusal of short slices were checked.
    TooLarge,
    Ran,
}

/// Panics unless the property holds. `shared` has threads, and the scratch of earlier problems.
pub fn verify(problem: &Problem, shared: &mut Context) -> Outcome {
    let affordable = model::weights(problem) <= MOST_FLOATS && problem.groups > 0;
    let no_input = Problem { input: [0, problem.input[1], 1, 1], residual: false, ..*problem };
    let weights = affordable.then(|| Data::seeded(&no_input).ok()).flatten().unwrap_or_default();
    let built = problem.build(&weights).and_then(|operator| {
        let shape = problem.shape()?;
        let (name, output) = (operator.kernel_name(shape), operator.output_shape(shape));
        assert_eq!(name.starts_with("none"), output.is_err(), "{name}");
        Ok((operator, shape, output?))
    });
    let (operator, shape, output) = match (built, model::output_shape(problem)) {
        (Ok(built), expected) => {
            assert_eq!(Some(built.2.dims()), expected);
            built
        }
        (Err(_), None) => return Outcome::Refused,
        (Err(error), Some(_)) => match error.kind() {
            ErrorKind::Unsupported if problem.op.is_port() => return Outcome::Refused,
            ErrorKind::WrongLength | ErrorKind::Overflow if !affordable => {
                return Outcome::TooLarge;
            }
            _ => panic!("a valid problem is refused: {error}"),
        },
    };
    // The functions' slices pass through the tests' own code, so `errors/steps.rs` tries theirs.
    if operator.function().is_none() {
        refuses_wrong_lengths(&operator, shape, output);
    }
    let taps = product(&[output.len(), taps_per_output(problem)]);
    if shape.len().max(output.len()) > MOST_FLOATS || taps > MOST_TAPS {
        return Outcome::TooLarge;
    }
    compare(problem, shared);
    Outcome::Ran
}

/// At most: pooling need not visit its padding.
fn taps_per_output(problem: &Problem) -> usize {
    let ([_, _, h, w], [rows, columns]) = (problem.input, problem.kernel);
    match (problem.op, problem.windows) {
        (Op::Conv(_), _) => model::weights(problem) / problem.out_channels,
        (Op::Step(_), _) => problem.taps(),
        (_, Windows::Sliding) => rows.min(h) * columns.min(w),
        (_, Windows::Global) => h * w,
        (_, Windows::Adaptive) => product(&[h / rows + 2, w / columns + 2]),
    }
}

/// Each slice in turn is one too long, or short if the right one would be too large.
fn refuses_wrong_lengths(operator: &Operator, shape: Shape, output: Shape) {
    for extra in [[1, 0], [0, 1]] {
        let [input, mut output] = [(shape, extra[0]), (output, extra[1])].map(|(shape, extra)| {
            vec![7.0; if shape.len() > MOST_FLOATS { 1 } else { shape.len() + extra }]
        });
        let results = [
            operator.run(&mut Context::new(), shape, &input, None, &mut output),
            operator.run_reference(shape, &input, &mut output),
        ];
        assert_eq!(results.map(|result| result.unwrap_err().kind()), [ErrorKind::WrongLength; 2]);
        assert!(output.iter().all(|&x| x == 7.0), "a refused call wrote its output");
    }
}

fn compare(problem: &Problem, shared: &mut Context) {
    let mut data = Data::seeded(problem).unwrap();
    let special = problem.seed % 4 == 3;
    let ([element, _], choice) = (problem.elements(), problem.seed as usize / 4);
    if special && element.is_int8() {
        special::add(problem, &mut data, choice, &mut Draw::new(problem.seed.into()));
    } else if special {
        add_special_values(element, &mut data, choice);
    }
    let side = if problem.seed & 4 == 0 { Side::End } else { Side::Start };
    let (alone, scratch) = guarded(side, || {
        let mut context = Context::new();
        (problem.run(&mut context, &data.clone()).unwrap(), context.scratch_bytes())
    });
    assert!(scratch <= MOST_SCRATCH_BYTES, "{scratch} bytes of scratch");

    // The f64 loop visits every tap, and its bound does not allow for overflow.
    let plain =
        (!special || element.is_int8()) && !alone.is_empty() && product(&problem.kernel) <= 128;
    let want = if plain { check(problem, &data) } else { reference(problem, &data) };
    assert_bits(&alone, &want, "alone");
    assert_bits(&problem.run(shared, &data).unwrap(), &want, format_args!("{shared:?}"));
}

/// Replaces a few, some or all of the values in one of the slices.
fn add_special_values(element: Element, data: &mut Data, choice: usize) {
    let (tiny, [least, greatest]) = (element.min_positive(), element.range());
    let values: [&[f32]; 4] = [
        &[f32::INFINITY, f32::NAN, f32::NEG_INFINITY],
        &[-0.0, -0.0, 0.0],
        &[tiny / 4.0, -1.5 * tiny, tiny, -tiny / 2.0],
        &[greatest, least, greatest],
    ];
    let Data { input, weights, bias, scale, shift, slopes, residual, .. } = data;
    let slice = match (choice / 4 % 8, residual) {
        _ if weights.is_empty() => input,
        (6, _) if !slopes.is_empty() => slopes,
        (0 | 1, _) => weights,
        (2, _) => bias,
        (3, _) => scale,
        (4, _) => shift,
        (5, Some(residual)) => residual,
        _ => input,
    };
    let step = [1, 3, 11, 37][choice / 32 % 4];
    for (place, value) in slice.iter_mut().step_by(step).zip(values[choice % 4].iter().cycle()) {
        *place = *value;
    }
}
