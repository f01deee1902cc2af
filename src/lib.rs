//! Convolution, pooling and the other heavy layers of convolutional networks, on NCHW slices of f32,
//! f16 or int8. The kernels are Arm NEON assembly, and x86-64 gives the same results as aarch64.
//!
//! Build a [`Conv2d`] or a [`Pool2d`] once, then run it on any number of inputs with a [`Context`].
//!
//! ```
//! use neonconv::{Activation, Context, Conv2d, Padding, Shape};
//!
//! let weights = vec![0.5; 32 * 3 * 3 * 3]; // OIHW
//! let conv = Conv2d::builder(3, 32, [3, 3])
//!     .stride([2, 2])
//!     .padding(Padding::all(1))
//!     .activation(Activation::Relu)
//!     .build(&weights)?;
//!
//! let shape = Shape::new(1, 3, 16, 16)?;
//! let input = vec![1.0; shape.len()];
//! let mut output = vec![0.0; conv.output_shape(shape)?.len()];
//! conv.run(&mut Context::new(), shape, &input, &mut output)?;
//! assert_eq!(output[..2], [6.0, 9.0]);
//! # Ok::<(), neonconv::Error>(())
//! ```
//!
//! # Element types
//!
//! A builder ends in `build` for f32, [`build_int8`](Conv2dBuilder::build_int8) for `u8` or `i8`, or with
//! the feature `f16` in `build_f16`. The operator then runs on slices of that [`Element`].
//!
//! # Between the layers
//!
//! [`layout`] turns NHWC floats and 8-bit pixels into planes. An [`Activation`] runs in a convolution
//! or alone, [`elementwise`] adds and multiplies with broadcasting, and [`Resize2d`] resizes. All
//! take f32 or f16. In int8, a [`Quantization`] converts slices, `elementwise` adds and multiplies, an
//! [`Int8Sum`] adds a residual, `Resize2d` resizes, and a [`Table`] applies any other function.
//! [`axis`] has softmax, means and norms in f32, and [`layout::transpose`] reorders the axes of any tensor.
//!
//! Concatenating channels is free: let each producer write its own part of one buffer. In a batch
//! those parts alternate, so run it image by image.
//!
//! ```
//! use neonconv::{Context, Conv2d, Pool2d, Shape};
//!
//! let (context, shape, input) = (&mut Context::new(), Shape::new(1, 1, 1, 3)?, [1.0, 5.0, 2.0]);
//! let sums = Conv2d::builder(1, 1, [1, 2]).build(&[1.0, 1.0])?;
//! let peaks = Pool2d::max([1, 2]).build()?;
//!
//! let mut both = [0.0; 4]; // 1x2x1x2
//! let (first, second) = both.split_at_mut(sums.output_shape(shape)?.len());
//! sums.run(context, shape, &input, first)?;
//! peaks.run(context, shape, &input, second)?;
//! assert_eq!(both, [6.0, 7.0, 5.0, 5.0]);
//! # Ok::<(), neonconv::Error>(())
//! ```
//!
//! # One dimension
//!
//! A one-dimensional layer is a layer of height 1. NCL data and OIL weights need no change.
//!
//! ```
//! use neonconv::{Context, Conv2d, Padding, Shape};
//!
//! // PyTorch's Conv1d(1, 1, kernel_size=3, dilation=2, padding=2).
//! let conv = Conv2d::builder(1, 1, [1, 3])
//!     .dilation([1, 2])
//!     .padding(Padding::new(0, 2, 0, 2))
//!     .build(&[1.0, 10.0, 100.0])?;
//! let mut output = [0.0; 4];
//! conv.run(&mut Context::new(), Shape::new(1, 1, 1, 4)?, &[1.0, 2.0, 3.0, 4.0], &mut output)?;
//! assert_eq!(output, [310.0, 420.0, 31.0, 42.0]);
//! # Ok::<(), neonconv::Error>(())
//! ```
//!
//! # With `ndarray`
//!
//! An `Array4` in standard layout is NCHW already.
//!
//! ```
//! use ndarray::Array4;
//! use neonconv::{Context, Pool2d, Shape};
//!
//! let image = Array4::from_shape_fn((1, 1, 4, 4), |(_, _, y, x)| (4 * y + x) as f32);
//! let pool = Pool2d::max([2, 2]).stride([2, 2]).build()?;
//!
//! let (n, c, h, w) = image.dim();
//! let shape = Shape::new(n, c, h, w)?;
//! let mut pooled = Array4::zeros(pool.output_shape(shape)?.dims());
//! let input = image.as_standard_layout();
//! pool.run(&mut Context::new(), shape, input.as_slice().unwrap(), pooled.as_slice_mut().unwrap())?;
//! assert_eq!(pooled[[0, 0, 1, 1]], 15.0);
//! # Ok::<(), neonconv::Error>(())
//! ```
//!
//! # Features
//!
//! | Feature | Default | Effect |
//! |---|---|---|
//! | `std` | yes | Without it the crate is `no_std` with `alloc`, and keeps its kernels and its bits. |
//! | `threads` | yes | Contexts of several threads, through `rayon`. |
//! | `f16` | no | Operators on `half::f16`, which the crate then exports. |
//! | `assume-neon` | no | Declares that an armv7 CPU has NEON, where there is no Linux or Android to ask. |
//!
//! Without `std`, an aarch64 CPU is detected only on Linux and Android. On iOS, Windows, FreeBSD or
//! bare metal, the dot product, f16 arithmetic and i8mm are then used only if the target has them, as
//! macOS does the first two. If all your devices have them, build with
//! `-C target-feature=+dotprod,+fp16,+i8mm`.

#![cfg_attr(not(any(feature = "std", test)), no_std)]
#![deny(unsafe_code)]

extern crate alloc;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/kernels.md")]
struct KernelsPage;

mod base;
#[allow(unsafe_code)]
#[macro_use]
mod cpu;
mod context;
mod driver;
#[allow(unsafe_code)]
#[macro_use]
mod kernel;
mod layer;
mod numeric;
mod op;
mod port;
mod quant;
mod reference;

pub use base::{Error, ErrorKind, Result};
pub use context::Context;
#[cfg(feature = "f16")]
pub use cpu::f16_is_fast;
#[cfg(feature = "f16")]
pub use half::f16;
#[cfg(feature = "__trace")]
#[doc(hidden)]
pub use kernel::trace::take as __take_trace;
pub use layer::Shape;
pub use layer::{AutoPad, Padding};
pub use numeric::Activation;
pub use numeric::Element;
pub use op::MatMul;
#[cfg(feature = "f16")]
pub use op::convert;
pub use op::{
    Chain, Conv2d, Conv2dBuilder, ConvAlgorithm, Float, Int8Sum, Int8Weights, Pool2d,
    Pool2dBuilder, PoolAlgorithm, Resize2d, Table, axis, elementwise, layout,
};
pub use quant::Int8;
pub use quant::Quantization;
