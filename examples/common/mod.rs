//! What the examples that take a photo share.

pub mod photo;

use std::process::ExitCode;

use neonconv::Shape;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// NCHW values with their shape.
pub struct Tensor {
    pub shape: Shape,
    pub values: Vec<f32>,
}

impl Tensor {
    pub fn zeros(shape: Shape) -> Self {
        let values = vec![0.0; shape.len()];
        Self { shape, values }
    }
}

/// Prints an error as a sentence; returning it from `main` would print its `Debug` form.
pub fn exit_code(result: Result<()>) -> ExitCode {
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
