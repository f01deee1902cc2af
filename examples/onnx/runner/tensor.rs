//! Constants, and the arithmetic of dimensions.

use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use neonconv::f16;
use rten_onnx::onnx::{DataType, TensorProto};

use super::element::Element;

/// The most values in a tensor: 4 GiB of floats, or 1 GiB on a 32-bit machine.
const MOST_VALUES: usize = 1 << if usize::BITS == 32 { 28 } else { 30 };

/// The most dimensions of a tensor.
const MOST_DIMS: usize = 8;

/// The number of values in a tensor of `dims`, if that is within the limits.
pub fn length(dims: &[usize]) -> Result<usize> {
    ensure!(dims.len() <= MOST_DIMS, "{} dimensions are more than {MOST_DIMS}", dims.len());
    let bound = dims.iter().fold(1usize, |len, &dim| len.saturating_mul(dim.max(1)));
    ensure!(bound <= MOST_VALUES, "shape {dims:?} is beyond the limit of {MOST_VALUES} values");
    Ok(dims.iter().product())
}

/// `vec![value; len]`, with an error in place of an abort.
pub fn filled<T: Clone>(len: usize, value: T) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(len).with_context(|| format!("cannot hold {len} values"))?;
    values.resize(len, value);
    Ok(values)
}

/// An axis of a tensor of `rank` dimensions. A negative one counts from the end.
pub fn axis(axis: i64, rank: usize) -> Result<usize> {
    let rank = rank as i64;
    ensure!((-rank..rank).contains(&axis), "{rank} dimensions have no axis {axis}");
    Ok(axis.rem_euclid(rank) as usize)
}

pub fn sizes(numbers: &[i64]) -> Result<Vec<usize>> {
    let all: Result<_, _> = numbers.iter().map(|&number| usize::try_from(number)).collect();
    all.ok().with_context(|| format!("{numbers:?} are not all sizes"))
}

/// `dims` with leading ones up to `rank`, which is how operands line up to be broadcast.
pub fn aligned(dims: &[usize], rank: usize) -> Vec<usize> {
    [&vec![1; rank.saturating_sub(dims.len())], dims].concat()
}

/// The shape that two operands are broadcast to.
pub fn broadcast(a: &[usize], b: &[usize]) -> Result<Vec<usize>> {
    let join = |pair| match pair {
        (1, dim) | (dim, 1) => Ok(dim),
        (left, right) if left == right => Ok(left),
        _ => bail!("shapes {a:?} and {b:?} do not broadcast"),
    };
    aligned(a, b.len()).into_iter().zip(aligned(b, a.len())).map(join).collect()
}

/// The values of `bytes`, each read by `from`.
pub fn little_endian<T, const N: usize>(
    bytes: &[u8],
    from: impl Fn([u8; N]) -> T,
) -> Result<Vec<T>> {
    let (whole, rest) = bytes.as_chunks();
    ensure!(rest.is_empty(), "{} bytes are no whole number of values of {N}", bytes.len());
    Ok(whole.iter().copied().map(from).collect())
}

/// Values that are known before the model runs. A clone shares them.
#[derive(Clone)]
pub enum Data {
    /// Of 32 or of 16 bits.
    Floats(Rc<Vec<f32>>),
    /// Of 32 or of 64 bits. They are shapes or quantised biases, and never reach the program.
    Ints(Rc<Vec<i64>>),
    /// Of u8 or of i8.
    Bytes(Element, Rc<Vec<u8>>),
}

#[derive(Clone)]
pub struct Tensor {
    pub dims: Vec<usize>,
    pub data: Data,
}

impl Tensor {
    pub const TYPES: [DataType; 6] = [
        DataType::FLOAT,
        DataType::FLOAT16,
        DataType::INT32,
        DataType::INT64,
        DataType::UINT8,
        DataType::INT8,
    ];

    pub fn floats(dims: &[usize], values: Vec<f32>) -> Self {
        Self { dims: dims.into(), data: Data::Floats(values.into()) }
    }

    pub fn ints(dims: &[usize], values: Vec<i64>) -> Self {
        Self { dims: dims.into(), data: Data::Ints(values.into()) }
    }

    /// Reads a tensor of one of [`TYPES`](Self::TYPES).
    pub fn parse(proto: TensorProto) -> Result<Self> {
        let (dims, raw) = (sizes(&proto.dims)?, proto.raw_data.map(|raw| raw.into_inner()));
        let half = |bits| f16::from_bits(bits).to_f32();
        let data = match (proto.data_type, &raw) {
            (Some(DataType::FLOAT), None) => Data::Floats(proto.float_data.into()),
            (Some(DataType::FLOAT), Some(raw)) => {
                Data::Floats(little_endian(raw, f32::from_le_bytes)?.into())
            }
            (Some(DataType::FLOAT16), None) => Data::Floats(Rc::new(
                proto.int32_data.iter().map(|&bits| half(bits as u16)).collect(),
            )),
            (Some(DataType::FLOAT16), Some(raw)) => {
                Data::Floats(little_endian(raw, |bytes| half(u16::from_le_bytes(bytes)))?.into())
            }
            (Some(kind @ (DataType::UINT8 | DataType::INT8)), _) => {
                let listed = || proto.int32_data.iter().map(|&value| value as u8).collect();
                let element = if kind == DataType::INT8 { Element::I8 } else { Element::U8 };
                Data::Bytes(element, raw.unwrap_or_else(listed).into())
            }
            (Some(DataType::INT32), None) => {
                Data::Ints(Rc::new(proto.int32_data.into_iter().map(i64::from).collect()))
            }
            (Some(DataType::INT32), Some(raw)) => {
                Data::Ints(little_endian(raw, |bytes| i32::from_le_bytes(bytes).into())?.into())
            }
            (_, None) => Data::Ints(proto.int64_data.into()),
            (_, Some(raw)) => Data::Ints(little_endian(raw, i64::from_le_bytes)?.into()),
        };
        let len = match &data {
            Data::Floats(values) => values.len(),
            Data::Ints(values) => values.len(),
            Data::Bytes(_, values) => values.len(),
        };
        ensure!(len == length(&dims)?, "a tensor of shape {dims:?} has {len} values");
        Ok(Self { dims, data })
    }
}
