//! What the public types promise.

use super::writer::{Writer, branch, int, ints, run, text};
use crate::ElementType::{Bool, F16, F32, I64};
use crate::{Context, Dim, ErrorKind, Model, Session, Tensor, f16};

/// Gives `x + state`, and `x` itself.
fn accumulator() -> Model {
    let mut writer = Writer::default();
    writer.input("x", F32, &[-1, 2]);
    writer.input("state", F32, &[2]);
    let sum = writer.node("Add", &["x", "state"], &[]);
    writer.outputs(&[&sum, "x"]).load().unwrap()
}

#[test]
fn a_model_describes_itself_and_its_session_outlives_it_on_another_thread() {
    fn shared(model: impl Clone + Send + Sync) {
        drop(model);
    }
    let model = accumulator();
    assert_eq!(model.inputs()[0].dims().unwrap(), [Dim::Free("n".into()), Dim::Fixed(2)]);
    assert_eq!(model.inputs()[0].to_string(), r#""x" f32[n, 2]"#);
    assert_eq!(model.metadata()["names"], "cat");
    let mut session: Session = model.session(Context::new());
    shared(model);
    let stream = move || {
        let mut state = [0f32; 2];
        for _ in 0..3 {
            let x = Tensor::new(&[1, 2], &[1f32, 2.0]).unwrap();
            let outputs = session
                .run_named(&[("state", Tensor::new(&[2], &state).unwrap()), ("x", x)])
                .unwrap();
            state.copy_from_slice(outputs.get("add0").unwrap().values().unwrap());
            assert_eq!(outputs.get("x").unwrap().values::<f32>().unwrap(), [1.0, 2.0]);
        }
        state
    };
    assert_eq!(std::thread::spawn(stream).join().unwrap(), [3.0, 6.0]);
}

#[test]
fn a_wrong_input_is_named_and_the_session_works_on() {
    let mut session = accumulator().session(Context::new());
    let (x, state) =
        (Tensor::new(&[1, 2], &[1f32; 2]).unwrap(), Tensor::new(&[2], &[1f32; 2]).unwrap());
    let bytes = Tensor::new(&[2], &[1u8; 2]).unwrap();
    let wrong: [(&[_], _, _); 5] = [
        (&[("x", x)], ErrorKind::WrongTensor, "1 inputs were given, but the model takes 2"),
        (&[("x", x), ("x", x)], ErrorKind::WrongTensor, r#""x" is given twice"#),
        (&[("x", x), ("y\n", x)], ErrorKind::WrongTensor, r#"no input is named "y\n""#),
        (&[("x", x), ("state", bytes)], ErrorKind::WrongTensor, r#""state" f32[2] was given u8"#),
        (&[("x", state), ("state", state)], ErrorKind::WrongShape, "f32[n, 2] was given [2]"),
    ];
    for (inputs, kind, words) in wrong {
        let error = session.run_named(inputs).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(words), "{error}");
        assert_eq!(
            session.run(&[x, state]).unwrap().get("add0").unwrap().values::<f32>().unwrap(),
            [2.0; 2]
        );
    }
    assert!(Tensor::new(&[usize::MAX, 2], &[0f32]).is_err());
}

#[test]
fn more_sizes_than_are_kept_each_give_their_own_output() {
    let (mut session, values) = (accumulator().session(Context::new()), [3f32; 40]);
    for rows in (0..20).chain((0..20).rev()) {
        let (dims, state) = ([rows, 2], Tensor::new(&[2], &[1f32; 2]).unwrap());
        let sum = session
            .run(&[Tensor::new(&dims, &values[..2 * rows]).unwrap(), state])
            .unwrap()
            .get("add0")
            .unwrap();
        assert_eq!((sum.dims(), sum.values().unwrap()), (&dims[..], &vec![4f32; 2 * rows][..]));
    }
}

#[test]
fn scalars_f16_and_bool_go_in_and_out() {
    let mut writer = Writer::default();
    writer.input("x", F16, &[]);
    writer.input("keep", Bool, &[2]);
    let positive = writer.node("Cast", &["x"], &[int("to", 9)]);
    let both = writer.node("And", &[&positive, "keep"], &[]);
    let mut session = writer.outputs(&[&both]).load().unwrap().session(Context::new());
    let inputs =
        [Tensor::new(&[], &[f16::ONE]).unwrap(), Tensor::new(&[2], &[true, false]).unwrap()];
    assert_eq!(
        session.run(&inputs).unwrap().get(&both).unwrap().values::<bool>().unwrap(),
        [true, false]
    );
}

#[test]
fn a_small_input_chooses_the_branch_and_the_other_may_be_impossible() {
    let (mut writer, mut yes, mut no) = <(Writer, Writer, Writer)>::default();
    writer.input("x", F32, &[2]);
    writer.input("rate", I64, &[]);
    let rate = writer.constant(&[], &[16_000i64]);
    let is_usual = writer.node("Equal", &["rate", &rate], &[]);
    let (negated, squeezed) =
        (yes.node("Neg", &["x"], &[]), no.node("Flatten", &["x"], &[int("axis", 5)]));
    let branches = [
        branch("then_branch", yes.outputs(&[&negated])),
        branch("else_branch", no.outputs(&[&squeezed])),
    ];
    let chosen = writer.node("If", &[&is_usual], &branches);
    let mut session = writer.outputs(&[&chosen]).load().unwrap().session(Context::new());
    for rate in [16_000i64, 8000, 16_000] {
        let result = session
            .run(&[Tensor::new(&[2], &[1f32, -2.0]).unwrap(), Tensor::new(&[], &[rate]).unwrap()])
            .and_then(|outputs| outputs.get(&chosen)?.values::<f32>())
            .map_err(|error| error.kind());
        assert_eq!(
            result,
            if rate == 8000 { Err(ErrorKind::WrongShape) } else { Ok(&[-1.0, 2.0][..]) }
        );
    }
}

#[test]
fn nodes_may_be_out_of_order_and_unneeded_ones_unsupported() {
    let mut writer = Writer::default();
    writer.input("x", F32, &[1]);
    writer.node("Neg", &["exp1"], &[]);
    writer.node("Exp", &["x"], &[]);
    writer.node("NonZero", &["x"], &[]);
    let model = writer.outputs(&["neg0"]).load().unwrap();
    assert_eq!(run(&model, &[Tensor::new(&[1], &[0f32]).unwrap()]).unwrap(), [[-1.0]]);
}

/// The values are onnxruntime's.
#[test]
fn pooling_under_auto_pad_follows_onnxruntime() {
    let x = [0f32, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0];
    for (auto_pad, kernel, stride, ceil_mode, want) in [
        ("VALID", 3, 2, 1, &[1.0, 3.0, 5.0, 6.5][..]),
        ("SAME_UPPER", 1, 4, 0, &[1.0, 5.0]),
        ("SAME_LOWER", 2, 4, 0, &[0.5, 4.5]),
    ] {
        let mut writer = Writer::default();
        writer.input("x", F32, &[1, 1, 8]);
        let attributes = [
            text("auto_pad", auto_pad),
            ints("kernel_shape", &[kernel]),
            ints("strides", &[stride]),
            int("ceil_mode", ceil_mode),
        ];
        let y = writer.node("AveragePool", &["x"], &attributes);
        let model = writer.outputs(&[&y]).load().unwrap();
        assert_eq!(
            run(&model, &[Tensor::new(&[1, 1, 8], &x).unwrap()]).unwrap(),
            [want],
            "{auto_pad}"
        );
    }
}
