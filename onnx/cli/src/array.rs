//! Tensors that the program owns.

use anyhow::{Context, Result, bail};
use neonconv_onnx::{Element, ElementType, Tensor, f16};

/// Evaluates the body with `$T` as the Rust type of an [`ElementType`].
#[rustfmt::skip]
macro_rules! with_element {
    ($element:expr, $T:ident => $body:expr) => {{
        use neonconv_onnx::ElementType;
        match $element {
            ElementType::F32 => { type $T = f32; $body }
            ElementType::F16 => { type $T = neonconv_onnx::f16; $body }
            ElementType::U8 => { type $T = u8; $body }
            ElementType::I8 => { type $T = i8; $body }
            ElementType::I32 => { type $T = i32; $body }
            ElementType::I64 => { type $T = i64; $body }
            ElementType::Bool => { type $T = bool; $body }
            other => anyhow::bail!("the type {other} is not supported"),
        }
    }};
}
pub(crate) use with_element;

/// A value of any type in a file.
#[derive(Clone, Copy)]
pub enum Number {
    Float(f64),
    Int(i128),
}

impl Number {
    fn float(self) -> f64 {
        match self {
            Self::Float(float) => float,
            Self::Int(int) => int as f64,
        }
    }

    fn whole(self) -> Option<i128> {
        match self {
            Self::Float(float) => (float.fract() == 0.0).then_some(float as i128),
            Self::Int(int) => Some(int),
        }
    }
}

/// An element that a [`Number`] may fit. A float may round, but not overflow.
pub trait Value: Element + 'static {
    fn from_number(number: Number) -> Option<Self>;
    fn to_f32(self) -> f32;
}

macro_rules! values {
    ($($type:ty: $from:expr, $to:expr;)+) => {$(
        impl Value for $type {
            fn from_number(number: Number) -> Option<Self> {
                let overflows = |value: &Self| number.float().is_finite() && !Value::to_f32(*value).is_finite();
                ($from)(number).filter(|value| !overflows(value))
            }

            fn to_f32(self) -> f32 {
                ($to)(self)
            }
        }
    )+};
}

fn integer<T: TryFrom<i128>>(number: Number) -> Option<T> {
    number.whole()?.try_into().ok()
}

values! {
    f32: |number: Number| Some(number.float() as f32), f32::from;
    f16: |number: Number| Some(f16::from_f32(number.float() as f32)), f32::from;
    u8: integer, f32::from;
    i8: integer, f32::from;
    i32: integer, |value| value as f32;
    i64: integer, |value| value as f32;
    bool: |number| integer::<u8>(number).filter(|&bit| bit < 2).map(|bit| bit == 1), f32::from;
}

/// Values with their dimensions.
pub trait Array {
    fn tensor(&self) -> Result<Tensor<'_>>;
}

impl<T: Element> Array for (Vec<usize>, Vec<T>) {
    fn tensor(&self) -> Result<Tensor<'_>> {
        Ok(Tensor::new(&self.0, &self.1)?)
    }
}

/// The number of values in a shape.
pub fn count(dims: &[usize]) -> Result<usize> {
    let count = dims.iter().try_fold(1usize, |count, &size| count.checked_mul(size));
    count.with_context(|| format!("shape {dims:?} is too large"))
}

/// An empty vector with room for a shape.
pub fn reserved<T>(dims: &[usize]) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values
        .try_reserve_exact(count(dims)?)
        .with_context(|| format!("no memory for shape {dims:?}"))?;
    Ok(values)
}

/// An array of `element` from the first of `numbers`.
pub fn collect(
    element: ElementType,
    dims: &[usize],
    numbers: impl Iterator<Item = Number>,
) -> Result<Box<dyn Array>> {
    with_element!(element, T => {
        let mut values = reserved::<T>(dims)?;
        for number in numbers.take(count(dims)?) {
            let Some(value) = T::from_number(number) else { bail!("{} does not fit {element}", number.float()) };
            values.push(value);
        }
        Ok(Box::new((dims.to_vec(), values)))
    })
}

pub fn floats(tensor: Tensor<'_>) -> Result<Vec<f32>> {
    with_element!(tensor.element_type(), T => Ok(tensor.values::<T>()?.iter().map(|&x| Value::to_f32(x)).collect()))
}
