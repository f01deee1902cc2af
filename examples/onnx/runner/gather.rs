//! Copies that choose their source axis by axis: slices, transposes, broadcasts and resampling.

use anyhow::{Result, ensure};

use super::tensor::{aligned, axis, filled, length};

/// For each axis of the output and each index along it, what that adds to the offset in the input.
#[derive(Clone)]
pub struct Gather(Vec<Axis>);

#[derive(Clone)]
enum Axis {
    Even { first: usize, step: isize, len: usize },
    Listed(Vec<usize>),
}

impl Axis {
    fn len(&self) -> usize {
        match self {
            Self::Even { len, .. } => *len,
            Self::Listed(offsets) => offsets.len(),
        }
    }

    fn offset(&self, index: usize) -> usize {
        match self {
            Self::Even { first, step, .. } => first.wrapping_add_signed(index as isize * step),
            Self::Listed(offsets) => offsets[index],
        }
    }
}

fn pitch(dims: &[usize], axis: usize) -> usize {
    dims[axis + 1..].iter().product()
}

impl Gather {
    /// All of a tensor of `dims`, as it is.
    fn whole(dims: &[usize]) -> Self {
        let along =
            |axis| Axis::Even { first: 0, step: pitch(dims, axis) as isize, len: dims[axis] };
        Self((0..dims.len()).map(along).collect())
    }

    /// Swaps the rows and the columns of a matrix.
    pub fn transpose(dims: &[usize]) -> Self {
        Self(Self::whole(dims).0.into_iter().rev().collect())
    }

    /// Repeats a tensor of `dims` to fill `wanted`, which it broadcasts to.
    pub fn expand(dims: &[usize], wanted: &[usize]) -> Self {
        let mut gather = Self::whole(&aligned(dims, wanted.len()));
        for (axis, &len) in gather.0.iter_mut().zip(wanted).filter(|(axis, _)| axis.len() == 1) {
            *axis = Axis::Even { first: 0, step: 0, len };
        }
        gather
    }

    /// Takes the listed `indices` along one axis.
    pub fn pick(dims: &[usize], axis: usize, mut indices: Vec<usize>) -> Self {
        let mut gather = Self::whole(dims);
        indices.iter_mut().for_each(|index| *index *= pitch(dims, axis));
        gather.0[axis] = Axis::Listed(indices);
        gather
    }

    /// Samples a tensor of `dims` as `Resize2d::nearest` does, which takes only floats.
    pub fn nearest(dims: &[usize], wanted: &[usize]) -> Self {
        let along = |axis: usize| {
            let (from, to) = (dims[axis] as u64, wanted[axis] as u64);
            Axis::Listed((0..to).map(|at| (at * from / to) as usize * pitch(dims, axis)).collect())
        };
        Self((0..dims.len()).map(along).collect())
    }

    /// ONNX's `Slice`, with each cut as `[start, end, axis, step]`.
    pub fn slice(dims: &[usize], cuts: impl Iterator<Item = [i64; 4]>) -> Result<Self> {
        let mut gather = Self::whole(dims);
        for [start, end, along, step] in cuts {
            ensure!(step != 0, "a step is 0");
            let along = axis(along, dims.len())?;
            let (dim, pitch) = (dims[along] as i64, pitch(dims, along));
            let within =
                |at: i64, least, most| (if at < 0 { at + dim } else { at }).max(least).min(most);
            let (start, span) = if step > 0 {
                let start = within(start, 0, dim);
                (start, within(end, 0, dim) - start)
            } else {
                let start = within(start, 0, dim - 1);
                (start, start - within(end, -1, dim - 1))
            };
            gather.0[along] = Axis::Even {
                first: start.max(0) as usize * pitch,
                step: step.clamp(-dim, dim) as isize * pitch as isize,
                len: (span.max(0) as u64).div_ceil(step.unsigned_abs()) as usize,
            };
        }
        Ok(gather)
    }

    /// The shape of the output.
    pub fn dims(&self) -> Vec<usize> {
        self.0.iter().map(Axis::len).collect()
    }

    pub fn copy<T: Copy>(&self, from: &[T], to: &mut [T]) {
        copy(&self.0, from, to);
    }

    pub fn collect<T: Copy + Default>(&self, from: &[T]) -> Result<Vec<T>> {
        let mut to = filled(length(&self.dims())?, T::default())?;
        self.copy(from, &mut to);
        Ok(to)
    }
}

fn copy<T: Copy>(axes: &[Axis], from: &[T], to: &mut [T]) {
    match axes {
        _ if to.is_empty() => {}
        [] => to[0] = from[0],
        [Axis::Even { first, step: 1, len }] => to.copy_from_slice(&from[*first..][..*len]),
        [axis] => to.iter_mut().enumerate().for_each(|(index, to)| *to = from[axis.offset(index)]),
        [axis, inner @ ..] => {
            for (index, to) in to.chunks_mut(to.len() / axis.len()).enumerate() {
                copy(inner, &from[axis.offset(index)..], to);
            }
        }
    }
}

/// Where a concatenation copies each part's runs, as `(run, offset in the whole)`, and the distance
/// from one run of a part to its next. `parts` are their sizes along `axis` of the whole's `dims`.
pub fn concatenated(
    dims: &[usize],
    axis: usize,
    parts: impl Iterator<Item = usize>,
) -> (Vec<(usize, usize)>, usize) {
    let (pitch, mut end) = (pitch(dims, axis), 0);
    let place = |size| {
        end += size * pitch;
        (size * pitch, end - size * pitch)
    };
    (parts.map(place).collect(), dims[axis] * pitch)
}
