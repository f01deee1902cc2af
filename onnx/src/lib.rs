//! Runs ONNX models on the kernels of [`neonconv`].
//!
//! ```no_run
//! use neonconv_onnx::{Context, Model, Options, Tensor};
//!
//! # let frames = [vec![0.0f32; 3 * 320 * 320]];
//! let model = Model::load("yolov8n.onnx", &Options::default().fast_math(true))?;
//! let mut session = model.session(Context::with_physical_cores()?);
//! for frame in frames {
//!     let outputs = session.run(&[Tensor::new(&[1, 3, 320, 320], &frame)?])?;
//!     let boxes: &[f32] = outputs.get("output0")?.values()?;
//! }
//! # Ok::<(), neonconv_onnx::Error>(())
//! ```
//!
//! The bits of an output depend on the model, its inputs and the [`Options`], and never on the threads, the
//! core or earlier runs. x86-64 has the bits of aarch64.

#![forbid(unsafe_code)]

#[macro_use]
mod error;
#[macro_use]
mod element;

mod exec;
mod import;
mod ir;
mod model;
mod ops;
mod options;
mod outline;
mod passes;
mod session;
mod tensor;
#[cfg(test)]
mod tests;
mod value_info;

pub use element::{Element, ElementType};
pub use error::{Error, ErrorKind, Result};
pub use exec::Step;
pub use model::Model;
pub use neonconv::{Context, f16};
pub use options::Options;
pub use outline::Outline;
pub use session::{Outputs, Session};
pub use tensor::Tensor;
pub use value_info::{Dim, ValueInfo};
