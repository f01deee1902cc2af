//! QuantizeLinear, DequantizeLinear, and functions of one quantised value.

use std::sync::Arc;

use neonconv::{Int8, Quantization, Table};

use super::BYTES;
use super::walk::pieces;
use crate::element::ElementType::{self, F32, I8, I32, U8};
use crate::element::{Number, Stored};
use crate::error::Result;
use crate::ir::{Args, Call, MEMORY_COST, Operator, Prepared, Types};

/// The quantisation of a whole tensor of u8 or i8, with a scale that is positive and finite.
#[derive(Clone, Copy, PartialEq)]
pub struct Params {
    pub element: ElementType,
    pub scale: f32,
    pub zero_point: i64,
}

impl Params {
    /// Under these each byte stands for itself.
    pub fn unit(element: ElementType) -> Self {
        Self { element, scale: 1.0, zero_point: 0 }
    }

    pub fn typed<T: Int8 + Number>(self) -> Result<Quantization<T>> {
        Ok(Quantization::new(self.scale, T::from_int(self.zero_point))?)
    }
}

/// Its inputs are the data, the scale and the zero point.
pub struct Quantize {
    pub axis: i64,
}

/// Its inputs are those of [`Quantize`].
pub struct Dequantize {
    pub axis: i64,
}

impl Operator for Quantize {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        inputs.among([0, 1], &[F32])?;
        Ok(vec![inputs.among([2], BYTES)?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (run, element) = (run_length(args, self.axis)?, args[2].element);
        Ok(Prepared::by_values(args[0].dims.clone(), MEMORY_COST, &[], move |call| {
            with_int8!(element, T => {
                if let Some(whole) = of_whole::<T>(call) {
                    let (input, output) = call.blocks();
                    return Ok(whole.quantize(call.context, input, output)?);
                }
                convert::<f32, T, T>(call, run, |x, scale, zero| {
                    let steps = (x / scale).round_ties_even();
                    if steps.is_nan() { zero } else { T::from_float(f64::from(steps) + zero.float()) }
                });
            });
            Ok(())
        }))
    }

    fn is_pointwise(&self) -> bool {
        true
    }
}

impl Operator for Dequantize {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        inputs.among([0, 2], &[U8, I8, I32])?;
        Ok(vec![inputs.among([1], &[F32])?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (run, element) = (run_length(args, self.axis)?, args[0].element);
        Ok(Prepared::by_values(args[0].dims.clone(), MEMORY_COST, &[], move |call| {
            match element {
                I32 => convert(call, run, dequantized::<i32>),
                _ => with_int8!(element, T => match of_whole::<T>(call) {
                    Some(whole) => {
                        let (input, output) = call.blocks();
                        whole.dequantize(call.context, input, output)?;
                    }
                    None => convert(call, run, dequantized::<T>),
                }),
            }
            Ok(())
        }))
    }

    fn is_pointwise(&self) -> bool {
        true
    }
}

/// It has the bits of neonconv's kernel.
pub fn dequantized<T: Number>(x: T, scale: f32, zero: T) -> f32 {
    (x.int() - zero.int()) as f32 * scale
}

/// How many neighbouring values share a scale.
fn run_length(args: Args<'_>, axis: i64) -> Result<usize> {
    let (dims, scales, zeros) = (&args[0].dims, args[1].dims.count(), args[2].dims.count());
    ensure!(zeros == 1 || zeros == scales, WrongShape, "{scales} scales have {zeros} zero points");
    if scales == 1 {
        return Ok(dims.count());
    }
    let [_, len, inner] = dims.around(dims.axis(axis)?);
    args[1].expect("the scale", &[len])?;
    Ok(inner)
}

/// The quantisation of `call`, if neonconv's kernels can take it.
fn of_whole<T: Int8 + Number>(call: &Call<'_>) -> Option<Quantization<T>> {
    match (call.input::<f32>(1), call.input::<T>(2)) {
        (&[scale], &[zero]) if scale > 0.0 && scale.is_finite() => {
            Quantization::new(scale, zero).ok()
        }
        _ => None,
    }
}

fn convert<A: Number, Z: Number, B: Number>(
    call: &mut Call<'_>,
    run: usize,
    function: impl Fn(A, f32, Z) -> B,
) {
    let ((input, output), start) = (call.ends::<A, B>(), call.start);
    let (scales, zeros) = (call.input::<f32>(1), call.input::<Z>(2));
    let first = start / run % scales.len();
    let scales = scales[first..].iter().chain(scales.iter().cycle());
    let zeros = zeros[first % zeros.len()..].iter().chain(zeros.iter().cycle());
    for ((to, index, skipped), (&scale, &zero)) in pieces(output, start, run).zip(scales.zip(zeros))
    {
        let from = &input[index * run + skipped..];
        to.iter_mut().zip(from).for_each(|(to, &x)| *to = function(x, scale, zero));
    }
}

/// `entries` has the result for each pattern of bits.
fn table<T: Int8 + Number + Stored>(entries: &[u8]) -> Result<Table<T>> {
    let (unit, entries) = (Params::unit(T::TYPE).typed()?, bytemuck::cast_slice::<_, T>(entries));
    Ok(Table::new(unit, unit, |x| entries[usize::from(x as i32 as u8)].float() as f32))
}

/// A function from one byte to another.
pub struct LookUp {
    entries: Box<[u8]>,
    element: ElementType,
    /// The most dimensions of the constants that it was computed with, which its output broadcasts to.
    rank: usize,
}

impl LookUp {
    /// `entries` has the result, of type `element`, for each pattern of bits.
    pub fn new(entries: &[u8], element: ElementType, rank: usize) -> Self {
        Self { entries: entries.into(), element, rank }
    }

    /// The table from `T` to `T`, if it is one, and leaves the shape of a tensor of `rank` dimensions.
    pub fn table_of<T: Int8 + Number + Stored>(&self, rank: usize) -> Option<Table<T>> {
        table(&self.entries).ok().filter(|_| self.element == T::TYPE && self.rank <= rank)
    }
}

impl Operator for LookUp {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        inputs.all(BYTES).map(|_| vec![self.element])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let table = table::<u8>(&self.entries)?;
        Ok(Prepared::by_values(args[0].dims.raised(self.rank), MEMORY_COST, &[0], move |call| {
            let data = call.in_place();
            Ok(table.run(call.context, data)?)
        }))
    }
}

/// A function from one byte to another of its type, for each index along an axis.
pub struct LookUpByChannel {
    tables: Arc<[Table<u8>]>,
    axis: i64,
}

impl LookUpByChannel {
    /// `entries` has 256 for each channel.
    pub fn new(entries: &[u8], axis: i64) -> Result<Self> {
        Ok(Self { tables: entries.chunks(256).map(table).collect::<Result<_>>()?, axis })
    }
}

impl Operator for LookUpByChannel {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        Ok(vec![inputs.all(BYTES)?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (tables, dims) = (self.tables.clone(), &args[0].dims);
        let ([_, channels, plane], count) = (dims.around(dims.axis(self.axis)?), tables.len());
        ensure!(channels == count, WrongShape, "shape {dims:?} does not have {count} channels");
        Ok(Prepared::by_values(dims.clone(), MEMORY_COST, &[0], move |call| {
            let mut planes = pieces(call.in_place(), call.start, plane);
            Ok(planes
                .try_for_each(|(data, index, _)| tables[index % count].run(call.context, data))?)
        }))
    }
}
