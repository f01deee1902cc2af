//! NumPy's `.npy` files.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use neonconv_onnx::{ElementType, Tensor, f16};
use npyz::{DType, NpyFile, Order, TypeChar, WriteOptions, WriterBuilder};

use crate::array::{self, Array, Number, with_element};

/// Reads any real numbers, in either order, as `element`.
pub fn read(path: &Path, element: ElementType) -> Result<Box<dyn Array>> {
    let bytes = fs::read(path)?;
    let file = NpyFile::new(&bytes[..])?;
    let dims =
        file.shape().iter().map(|&size| size.try_into()).collect::<Result<Vec<usize>, _>>()?;
    ensure!(array::count(&dims)? <= bytes.len(), "it is too short for shape {dims:?}");
    let is_fortran = file.order() == Order::Fortran;
    let DType::Plain(kind) = file.dtype() else { bail!("it holds records, not numbers") };
    let numbers = match (kind.type_char(), kind.size_field()) {
        (TypeChar::Float, 2) => numbers(file, |x: f16| Number::Float(x.into()))?,
        (TypeChar::Float, 4) => numbers(file, |x: f32| Number::Float(x.into()))?,
        (TypeChar::Float, 8) => numbers(file, Number::Float)?,
        (TypeChar::Int, 1) => numbers(file, |x: i8| Number::Int(x.into()))?,
        (TypeChar::Int, 2) => numbers(file, |x: i16| Number::Int(x.into()))?,
        (TypeChar::Int, 4) => numbers(file, |x: i32| Number::Int(x.into()))?,
        (TypeChar::Int, 8) => numbers(file, |x: i64| Number::Int(x.into()))?,
        (TypeChar::Uint, 1) => numbers(file, |x: u8| Number::Int(x.into()))?,
        (TypeChar::Uint, 2) => numbers(file, |x: u16| Number::Int(x.into()))?,
        (TypeChar::Uint, 4) => numbers(file, |x: u32| Number::Int(x.into()))?,
        (TypeChar::Uint, 8) => numbers(file, |x: u64| Number::Int(x.into()))?,
        (TypeChar::Bool, 1) => numbers(file, |x: bool| Number::Int(x.into()))?,
        _ => bail!("its type {kind} is not of real numbers"),
    };
    // In Fortran's order the first axis is the fastest.
    let transposed = |index: usize| {
        let step =
            |(rest, at): (usize, usize), size: &usize| (rest / size, at * size + rest % size);
        dims.iter().rev().fold((index, 0), step).1
    };
    array::collect(
        element,
        &dims,
        (0..).map(|index| numbers(if is_fortran { transposed(index) } else { index })),
    )
}

/// The value at each index of the file.
fn numbers<T: npyz::Deserialize + Copy + 'static>(
    file: NpyFile<&[u8]>,
    number: impl Fn(T) -> Number + 'static,
) -> Result<Box<dyn Fn(usize) -> Number>> {
    let values = file.into_vec::<T>()?;
    Ok(Box::new(move |index| number(values[index])))
}

pub fn write(path: &Path, tensor: Tensor<'_>) -> Result<()> {
    let shape = Vec::from_iter(tensor.dims().iter().map(|&size| size as u64));
    let mut file = BufWriter::new(File::create(path)?);
    with_element!(tensor.element_type(), T => {
        let mut writer = WriteOptions::<T>::new().default_dtype().shape(&shape).writer(&mut file).begin_nd()?;
        writer.extend(tensor.values::<T>()?.iter().copied())?;
        writer.finish()?;
    });
    Ok(file.flush()?)
}
