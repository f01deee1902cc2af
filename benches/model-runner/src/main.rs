//! usage: model-runner FOLDER [fast-math] [f16] [profile]
//!
//! Runs a model of the zoo twice on one thread, and yields before and after the second run, which is how
//! the simulator knows what to count. With `profile` it then prints each step's microseconds.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::thread::yield_now;

use neonconv_onnx::{Context, Element, ElementType, Model, Options, Tensor};
use npyz::{Deserialize, NpyFile};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The values last as long as the program.
fn read<T: Element + Deserialize>(path: &Path) -> Result<Tensor<'static>> {
    let bytes = fs::read(path)?;
    let file = NpyFile::new(&bytes[..])?;
    let dims = Vec::from_iter(file.shape().iter().map(|&size| size as usize));
    Ok(Tensor::new(dims.leak(), file.into_vec::<T>()?.leak())?)
}

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let folder = Path::new(arguments.first().ok_or("no folder is given")?);
    let has = |word: &str| arguments[1..].iter().any(|argument| argument == word);
    let options = Options::default().fast_math(has("fast-math")).f16(has("f16"));
    let model = Model::load(folder.join("model.onnx"), &options)?;
    let mut inputs = Vec::new();
    for (index, input) in model.inputs().iter().enumerate() {
        let path = folder.join(format!("input_{index}.npy"));
        inputs.push(match input.element_type() {
            ElementType::U8 => read::<u8>(&path)?,
            ElementType::I64 => read::<i64>(&path)?,
            _ => read::<f32>(&path)?,
        });
    }
    let mut session = model.session(Context::new());
    session.set_profiling(has("profile"));
    session.run(&inputs)?;
    // The simulator expects a run between the first two marks, to warm its caches. These stay cold, as
    // they were for onnxruntime's figures.
    yield_now();
    yield_now();
    session.run(&inputs)?;
    yield_now();
    for step in session.steps() {
        let Some(time) = step.time() else { break };
        let (micros, kernel) = (time.as_secs_f64() * 1e6, step.kernel_name().unwrap_or("-"));
        println!("{micros:.1}\t{}\t{}\t{:?}\t{kernel}", step.element_type(), step.title(), step.dims());
    }
    Ok(())
}
