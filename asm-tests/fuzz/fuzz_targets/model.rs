//! Any bytes either load and run as a model, or are refused.

#![no_main]

use neonconv_onnx::{Context, Dim, Model, Options, Tensor, ValueInfo};

static VALUES: [f32; 1 << 16] = [0.5; 1 << 16];

fn dims(input: &ValueInfo) -> Vec<usize> {
    let size = |dim: &Dim| if let Dim::Fixed(size) = *dim { size } else { 3 };
    input.dims().unwrap_or_default().iter().map(size).collect()
}

fn tensor(dims: &[usize]) -> Option<Tensor<'_>> {
    let count = dims.iter().try_fold(1usize, |count, &size| count.checked_mul(size))?;
    Tensor::new(dims, VALUES.get(..count)?).ok()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let options = Options::default().f16(bytes.len() % 2 == 1);
    let Ok(model) = Model::from_bytes(bytes, &options) else { return };
    let shapes = Vec::from_iter(model.inputs().iter().map(dims));
    let inputs = Vec::from_iter(shapes.iter().filter_map(|dims| tensor(dims)));
    if let Ok(outputs) = model.session(Context::new()).run(&inputs) {
        assert_eq!(outputs.iter().len(), model.outputs().len());
    }
});
