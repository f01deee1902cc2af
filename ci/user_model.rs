//! The program that `ci/package` builds on `neonconv-onnx`. Its argument is a graph case of one input and
//! one output.

use std::error::Error;
use std::path::{Path, PathBuf};

use neonconv_onnx::{Context, Dim, Model, Options, Tensor};

/// The values of a `.npy` file, which follow the one line of its header.
fn floats(path: &Path) -> Result<Vec<f32>, Box<dyn Error>> {
    let bytes = std::fs::read(path)?;
    let start = bytes.iter().position(|&byte| byte == b'\n').ok_or("no header")? + 1;
    Ok(bytes[start..].as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
}

fn main() -> Result<(), Box<dyn Error>> {
    let case = PathBuf::from(std::env::args().nth(1).ok_or("no case is given")?);
    let model = Model::load(case.join("model.onnx"), &Options::default())?;
    let size = |dim: &Dim| if let Dim::Fixed(size) = *dim { size } else { 1 };
    let dims = Vec::from_iter(model.inputs()[0].dims().ok_or("no shape")?.iter().map(size));
    let (input, wanted) = (floats(&case.join("input_0.npy"))?, floats(&case.join("output_0.npy"))?);

    let mut session = model.session(Context::with_physical_cores()?);
    let outputs = session.run(&[Tensor::new(&dims, &input)?])?;
    let got: &[f32] = outputs.get(model.outputs()[0].name())?.values()?;
    assert_eq!(got.len(), wanted.len());
    assert!(got.iter().zip(&wanted).all(|(got, want)| (got - want).abs() < 1e-4), "{got:?}");
    println!("{} values are right", got.len());
    Ok(())
}
