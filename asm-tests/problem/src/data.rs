//! The values of a problem. Under int8 the input and the weights are whole numbers.

use crate::int8::Int8Data;

#[derive(Clone, Debug, Default)]
pub struct Data {
    pub input: Vec<f32>,
    pub weights: Vec<f32>,
    pub bias: Vec<f32>,
    pub scale: Vec<f32>,
    pub shift: Vec<f32>,
    pub slopes: Vec<f32>,
    pub residual: Option<Vec<f32>>,
    pub int8: Int8Data,
}
