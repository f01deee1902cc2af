//! Leaving out the taps of a dilated kernel that read only padding.
//!
//! A band is some rows of the output, with the part of the kernel that meets the input there. It runs as a
//! layer with that smaller kernel.
//!
//! In a float a tap over padding adds a zero, if its weight is finite. That changes a sum only from -0 to +0,
//! so a band is right unless one of its sums is -0, and then it runs again with every tap.

use core::ops::Range;

use super::Part;
use crate::cpu::blocking::bands::{MAX_AREA, OVERHEAD_PIXELS};
use crate::kernel::api::epilogue::EpilogueKernel;
use crate::layer::{Axis, ConvLayer, Geometry, Window};
use crate::numeric::Real;

/// Whether a layer may run in bands. Without dilation, padding is too thin a rim for that to pay.
pub(super) fn suit(window: &Window) -> bool {
    window.dilation != [1, 1] && (2..=MAX_AREA).contains(&(window.kernel[0] * window.kernel[1]))
}

/// Whether every weight makes a zero of padding.
pub(super) fn are_finite<T: Real>(layer: &ConvLayer<T>) -> bool {
    layer.weights.all().iter().all(|weight| weight.widen().is_finite())
}

/// Applies the epilogue to a part that ran `bare` and without some taps, unless it must run again with all.
pub(super) fn finish<T: Real>(
    isa: impl EpilogueKernel<T>,
    layer: &ConvLayer<T>,
    mut part: Part<'_, T>,
) -> bool {
    let (channels, pixels) = (part.output.rows(), part.output.columns());
    if (0..channels).any(|channel| has_negative_zero(part.output.row(channel))) {
        return false;
    }
    (0..channels).for_each(|channel| part.apply_epilogue(isa, layer, channel, 0..pixels));
    true
}

/// It compares bits and never stops early, so that the compiler can use vectors.
fn has_negative_zero<T: Real>(sums: &[T]) -> bool {
    fn holds<B: Copy + PartialEq>(all: &[B], wanted: B) -> bool {
        all.iter().fold(false, |found, &bits| found | (bits == wanted))
    }
    match size_of::<T>() {
        2 => holds(bytemuck::cast_slice(sums), 1u16 << 15),
        _ => holds(bytemuck::cast_slice(sums), 1u32 << 31),
    }
}

#[derive(Clone)]
pub(super) struct Band {
    pub rows: Range<usize>,
    /// The rows and the columns of the kernel that are kept. Neither is empty.
    pub taps: [Range<usize>; 2],
}

/// The outputs for which each tap lies inside the input, unless there are none.
fn reaches(axis: &Axis) -> impl Iterator<Item = (usize, Range<usize>)> {
    let outputs = |tap: usize| (tap, axis.inside(tap * axis.dilation, axis.stride, axis.output));
    (0..axis.kernel).map(outputs).filter(|(_, outputs)| !outputs.is_empty())
}

/// From the first to the last tap that meets the input for any of `outputs`, or else just one.
fn kept(axis: &Axis, outputs: &Range<usize>) -> Range<usize> {
    let meets = |reach: &Range<usize>| reach.start < outputs.end && outputs.start < reach.end;
    let taps = reaches(axis).filter(|(_, reach)| meets(reach)).map(|(tap, _)| tap..tap + 1);
    taps.reduce(|first, last| first.start..last.end).unwrap_or(0..1)
}

impl Band {
    /// Every row and every tap.
    #[inline]
    pub fn whole(Geometry { y, x, .. }: &Geometry) -> Self {
        Self { rows: 0..y.output, taps: [0..y.kernel, 0..x.kernel] }
    }

    /// The bands of an output, if they keep less than a fraction of the work.
    pub fn all(
        geometry: &Geometry,
        [kept_parts, parts]: [usize; 2],
    ) -> Option<impl Iterator<Item = Self> + Clone> {
        let Geometry { y, x, .. } = geometry;
        // The first column starts in the padding or at its end, as `geometry` needs.
        let columns = kept(x, &(0..x.output));
        let (left, right) = (columns.start.min(x.before / x.dilation), columns.end);
        // Either a band ends wherever a row of the kernel enters or leaves the input, or there is just one.
        let bands = move |cut: bool| {
            let mut start = 0;
            core::iter::from_fn(move || {
                let edges = reaches(y).flat_map(|(_, reach)| [reach.start, reach.end]);
                let end = edges.filter(|&edge| cut && edge > start).min().unwrap_or(y.output);
                let rows = core::mem::replace(&mut start, end)..end;
                let taps = [kept(y, &rows), left..right];
                (!rows.is_empty()).then_some(Self { rows, taps })
            })
        };
        let cost =
            |band: Self| (band.rows.len() * x.output + OVERHEAD_PIXELS).saturating_mul(band.area());
        let [cut, uncut] =
            [true, false].map(|cut| bands(cut).map(cost).fold(0, usize::saturating_add));
        let plain = geometry.out_plane().saturating_mul(y.kernel * x.kernel);
        (cut.min(uncut) < plain - plain / parts * (parts - kept_parts)).then(|| bands(cut < uncut))
    }

    /// Its rows that a part has, if any.
    pub fn rows_of<T>(&self, part: &Part<'_, T>) -> Option<Range<usize>> {
        let rows = self.rows.start.max(part.rows.start)..self.rows.end.min(part.rows.end);
        (!rows.is_empty()).then_some(rows)
    }

    /// The geometry of the smaller kernel, and what to add to the number of an output row there. Padding
    /// cannot be negative, so taps that start within the input start at a later row.
    pub fn geometry(&self, geometry: &Geometry) -> (Geometry, usize) {
        let Geometry { y, x, .. } = *geometry;
        let (top, left) = (self.taps[0].start * y.dilation, self.taps[1].start * x.dilation);
        let shift = top.saturating_sub(y.before).div_ceil(y.stride);
        let (before, output) = (y.before + shift * y.stride - top, self.rows.end + shift);
        let y = Axis { kernel: self.taps[0].len(), before, output, ..y };
        let x = Axis { kernel: self.taps[1].len(), before: x.before - left, ..x };
        (Geometry { y, x, ..*geometry }, shift)
    }

    /// The taps that are kept of each input channel.
    #[inline]
    pub fn area(&self) -> usize {
        self.taps[0].len() * self.taps[1].len()
    }

    /// The index of each in a kernel of `width` columns.
    pub fn indices(&self, width: usize) -> impl Iterator<Item = usize> + Clone {
        let [rows, columns] = self.taps.clone();
        rows.flat_map(move |row| columns.clone().map(move |column| row * width + column))
    }
}
