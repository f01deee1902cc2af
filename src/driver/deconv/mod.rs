//! Transposed convolutions, on the drivers of ordinary ones.
//!
//! The output is cut into blocks of whole strides. For each, every bundle of phases is convolved
//! into scratch, and the results are interleaved into the output.

mod block;
mod items;
mod join;
mod source;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;

use self::block::{Block, Tiling};
use self::items::Items;
use super::cuts::pieces;
use super::{Built, Driver, Grain, Part, scratch};
use crate::kernel::MatrixMut;
use crate::layer::geometry::{Geometry, common_divisor};
use crate::layer::{ConvLayer, Transposed};
use crate::numeric::element::Item;

/// One for each of [`Transposed::layers`].
pub(crate) type Drivers<T> = Vec<Box<dyn Driver<ConvLayer<T>, T>>>;

struct Phased<T: Item, K> {
    isa: K,
    drivers: Drivers<T>,
    /// The fewest output channels whose phases fill whole grains of every driver.
    grain: usize,
}

pub(crate) fn driver<T: Item, K: Items<T>>(
    isa: K,
    layer: &ConvLayer<T>,
    drivers: Drivers<T>,
) -> Built<ConvLayer<T>, T> {
    let mut grain = 1;
    for (inner, driver) in parts_of(layer).layers.iter().zip(&drivers) {
        let channels = driver.grain(inner, &source::staged(inner, [1, 1])).channels;
        let own = channels / common_divisor(channels, inner.out_channels / layer.out_channels);
        grain *= own / common_divisor(own, grain);
    }
    Ok(Box::new(Phased { isa, drivers, grain }))
}

fn parts_of<T: Item>(layer: &ConvLayer<T>) -> &Transposed<T> {
    layer.transposed.as_deref().expect("only a transposed layer has this driver")
}

impl<T: Item, K: Items<T>> Phased<T, K> {
    /// The bytes of scratch for the drivers, in whole cache lines.
    fn inner_scratch(&self, layer: &ConvLayer<T>, geometry: &Geometry, tiling: &Tiling) -> usize {
        let Transposed { transposition, layers } = parts_of(layer);
        let mut most = 0;
        for ((bundles, inner), driver) in transposition.bundles().zip(layers).zip(&self.drivers) {
            for columns in tiling.widths() {
                let geometry = match tiling.in_place {
                    true => source::in_place(inner, bundles, geometry),
                    false => source::staged(inner, tiling.sums_size(bundles, columns)),
                };
                most = most.max(driver.scratch(inner, &geometry));
            }
        }
        most.checked_next_multiple_of(64).unwrap_or(usize::MAX)
    }

    /// Fills `sums` with every phase of a block.
    fn sum(
        &self,
        block: &Block<'_, T>,
        part: &Part<'_, T>,
        [staged, sums]: [&mut [T]; 2],
        scratch: &mut [u8],
    ) {
        let Block { layer, geometry, tiling, channels, rows, .. } = block;
        let Transposed { transposition, layers } = parts_of(layer);
        for ((bundles, inner), driver) in transposition.bundles().zip(layers).zip(&self.drivers) {
            let (input, geometry, top) = if tiling.in_place {
                (part.input, source::in_place(inner, bundles, geometry), rows.start)
            } else {
                let geometry =
                    source::staged(inner, tiling.sums_size(bundles, block.columns.len()));
                let staged = &mut staged[..geometry.in_channels * geometry.in_plane()];
                source::stage(self.isa, block, bundles, part.input, &geometry, staged);
                (&*staged, geometry, 0)
            };
            let rows = top..top + rows.len() + bundles[0].spare;
            let phases = bundles[0].phases.len() * bundles[1].phases.len();
            let pixels = rows.len() * geometry.x.output;
            let sums = &mut sums[block.first_sum(bundles)..];
            let own = Part {
                input,
                channels: channels.start * phases..channels.end * phases,
                rows,
                output: MatrixMut::new(sums, channels.len() * phases, pixels, pixels),
                residual: None,
                bare: block.finishes_late,
                later: None,
                core: part.core,
            };
            driver.run(inner, &geometry, own, scratch);
        }
    }
}

impl<T: Item, K: Items<T>> Driver<ConvLayer<T>, T> for Phased<T, K> {
    fn name(&self, _: &ConvLayer<T>, _: &Geometry) -> [&'static str; 2] {
        [K::NAME, "deconv"]
    }

    fn grain(&self, layer: &ConvLayer<T>, geometry: &Geometry) -> Grain {
        Grain {
            channels: self.grain,
            rows: geometry.y.stride,
            rows_first: layer.groups == 1 && geometry.in_plane() > layer.out_channels,
        }
    }

    fn scratch(&self, layer: &ConvLayer<T>, geometry: &Geometry) -> usize {
        let tiling = Tiling::new(layer, &parts_of(layer).transposition, geometry, self.grain);
        let items =
            tiling.staged_len.saturating_add(tiling.sums_len).saturating_add(tiling.columns);
        scratch::bytes::<T>(items).saturating_add(self.inner_scratch(layer, geometry, &tiling))
    }

    fn run(
        &self,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        mut part: Part<'_, T>,
        mut scratch: &mut [u8],
    ) {
        let transposition = &parts_of(layer).transposition;
        let tiling = &Tiling::new(layer, transposition, geometry, self.grain);
        let inner = scratch::take(&mut scratch, self.inner_scratch(layer, geometry, tiling));
        let sums = scratch::take(&mut scratch, tiling.sums_len);
        let staged = scratch::take(&mut scratch, tiling.staged_len);
        let gap = scratch::take(&mut scratch, tiling.columns);

        // A residual is laid out as the output, and a gap is in no phase.
        let finishes_late = K::BARE && (part.residual.is_some() || transposition.has_gaps());
        let Range { start, end } = part.rows;
        for rows in pieces(start / geometry.y.stride..end.div_ceil(geometry.y.stride), tiling.rows)
        {
            for columns in pieces(0..tiling.width, tiling.columns) {
                for channels in pieces(part.channels.clone(), tiling.channels) {
                    let (rows, columns) = (rows.clone(), columns.clone());
                    let block = Block {
                        layer,
                        transposition,
                        geometry,
                        tiling,
                        channels,
                        rows,
                        columns,
                        finishes_late,
                    };
                    self.sum(&block, &part, [staged, sums], inner);
                    join::block(self.isa, &block, sums, gap, &mut part);
                }
            }
        }
    }
}
