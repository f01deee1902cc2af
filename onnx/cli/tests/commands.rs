//! The program, as a user calls it.

use std::fs;
use std::path::Path;
use std::process::Command;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/graphs");

/// Runs in `folder` on the model of a case. Gives what it prints, or its error.
fn neonconv(
    folder: &Path,
    command: &str,
    case: &str,
    arguments: &[&str],
) -> Result<String, String> {
    let mut program = Command::new(env!("CARGO_BIN_EXE_neonconv"));
    let output = program
        .current_dir(folder)
        .args([command, &format!("{CASES}/{case}/model.onnx")])
        .args(arguments)
        .output()
        .unwrap();
    match output.status.code() {
        Some(0) => Ok(String::from_utf8(output.stdout).unwrap()),
        Some(1) => Err(String::from_utf8(output.stderr).unwrap()),
        _ => panic!("{output:?}"),
    }
}

fn read(path: impl AsRef<Path>) -> (Vec<u64>, Vec<f32>) {
    let file = npyz::NpyFile::new(fs::File::open(path).unwrap()).unwrap();
    (file.shape().into(), file.into_vec().unwrap())
}

#[test]
fn a_photo_becomes_the_grey_of_pillow_and_opencv() {
    let (folder, photo) =
        (tempfile::tempdir().unwrap(), format!("{CASES}/photo_to_grey/photo.png"));
    neonconv(
        folder.path(),
        "run",
        "photo_to_grey",
        &[&photo, "--mean", "0", "--deviation", "1", "--save", "out"],
    )
    .unwrap();
    let (got, want) = (
        read(folder.path().join("out/output_0.npy")),
        read(format!("{CASES}/photo_to_grey/output_0.npy")),
    );
    assert_eq!(got.0, want.0);
    assert!(got.1.iter().zip(want.1).all(|(got, want)| (got - want).abs() <= 0.006));
}

#[test]
fn f64_in_fortran_order_and_raw_floats_give_the_same_output() {
    use npyz::WriterBuilder;

    let (folder, case) = (tempfile::tempdir().unwrap(), "pad_zeros_before_max_pool");
    let (dims, values) = read(format!("{CASES}/{case}/input_0.npy"));
    let file = fs::File::create(folder.path().join("a=b.npy")).unwrap();
    let options =
        npyz::WriteOptions::<f64>::new().default_dtype().shape(&dims).order(npyz::Order::Fortran);
    let mut writer = options.writer(file).begin_nd().unwrap();
    let [1, channels, height, width] = dims[..] else { panic!("{dims:?}") };
    for (x, y, c) in (0..width)
        .flat_map(|x| (0..height).flat_map(move |y| (0..channels).map(move |c| (x, y, c))))
    {
        writer.push(&values[((c * height + y) * width + x) as usize].into()).unwrap();
    }
    writer.finish().unwrap();
    fs::write(
        folder.path().join("raw.f32"),
        Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes())),
    )
    .unwrap();

    let output = |input: &str| {
        neonconv(folder.path(), "run", case, &[input, "--output", "y"]).unwrap();
        fs::read(folder.path().join("y")).unwrap()
    };
    let want = output(&format!("{CASES}/{case}/input_0.npy"));
    assert!(!want.is_empty() && output("a=b.npy") == want && output("raw.f32") == want);
}

#[test]
fn a_bad_input_is_named_and_nothing_is_saved() {
    let (folder, case) = (tempfile::tempdir().unwrap(), "centred_input");
    let whole = fs::read(format!("{CASES}/{case}/input_0.npy")).unwrap();
    fs::write(folder.path().join("short.npy"), &whole[..whole.len() - 4]).unwrap();
    fs::write(folder.path().join("short.f32"), [0; 5]).unwrap();
    let other = format!("{CASES}/split_uneven/input_0.npy");
    for (inputs, words) in [
        (&[][..], "no file is given"),
        (&["short.npy"], "cannot use short.npy"),
        (&["short.f32"], "it has 5 bytes"),
        (&["absent.png"], "cannot read absent.png"),
        (&["nobody=short.npy"], r#"no input is named "nobody""#),
        (&["short.npy", "short.npy"], "more is given"),
        (&[&other], "was given"),
    ] {
        let error = neonconv(folder.path(), "run", case, &[inputs, &["--save", "out"]].concat())
            .unwrap_err();
        assert!(error.contains(words) && !folder.path().join("out").exists(), "{error}");
    }
}

#[test]
fn bench_and_inspect_need_no_inputs() {
    let call = |command, arguments: &[&str]| {
        neonconv(CASES.as_ref(), command, "centred_input", arguments).unwrap()
    };
    let report: serde_json::Value =
        call("bench", &["--json", "--profile", "--repeat", "3"]).parse().unwrap();
    assert!(
        report["runs"] == 3
            && report["least_ms"].as_f64().unwrap() <= report["median_ms"].as_f64().unwrap()
    );
    assert!(report["steps"].as_array().unwrap().iter().any(|step| step["title"] == "Conv"));
    let text = call("inspect", &[]);
    assert!(
        ["Inputs\n", "Outputs\n", "1  Conv\n", "Kernel"].iter().all(|words| text.contains(words)),
        "{text}"
    );
}

#[test]
fn inspect_outlines_a_model_that_it_refuses() {
    let folder = tempfile::tempdir().unwrap();
    let mut bytes = fs::read(format!("{CASES}/centred_input/model.onnx")).unwrap();
    // The field of a node's operator, with its length.
    let at = bytes.windows(6).position(|field| field == b"\x22\x04Conv").unwrap();
    bytes[at + 2..at + 6].copy_from_slice(b"Loop");
    fs::write(folder.path().join("loop.onnx"), bytes).unwrap();
    let mut program = Command::new(env!("CARGO_BIN_EXE_neonconv"));
    let output = program.current_dir(&folder).args(["inspect", "loop.onnx"]).output().unwrap();
    let [text, error] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let parts = ["Inputs\n  \"", "Outputs\n  \"", "1  Loop\n"];
    assert!(parts.iter().all(|words| text.contains(words)), "{text}");
    assert!(output.status.code() == Some(1) && error.contains("supported:\n  Loop"), "{error}");
}
