//! Gives one form to what files spell in several ways.

mod activations;
mod layers;
mod norms;
mod spelling;
mod windows;

pub use layers::dequantizes_weights;

use crate::ir::Pattern;

pub const LAYERS: &[Pattern] = &[layers::conv_of_constants, layers::product_with_constants];

/// These need the ranks.
pub const FUNCTIONS: &[Pattern] = &[
    activations::factor_of_one,
    activations::bound_as_clamp,
    activations::self_gate,
    norms::spelt_layer_norm,
    norms::scale_and_bias,
];

/// These look for planes, so they follow the pass on layouts.
pub const WINDOWS: &[Pattern] = &[windows::mean_as_global_pool, windows::pad_before_conv];
