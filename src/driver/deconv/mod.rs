//! Deconvolutions, on the drivers of ordinary convolutions.
//!
//! [`layer::deconv`](crate::layer::deconv) splits a layer into subconvolutions, so no zeros are inserted
//! between the inputs. The output is made in blocks of whole strides, sized for L2. For each block,
//! every subconvolution computes its phases into planes in the scratch, which are then interleaved into
//! the output.
//!
//! A block of whole rows reads the input in place. A longer row is cut, and its input is packed with
//! real zeros for padding, so the scratch does not grow with the width. Tiny inputs, whose taps are
//! mostly padding, go to [`gemv`] instead.

mod block;
mod element;
pub(crate) mod gemv;
mod interleave;
mod pack;
mod taps;

use alloc::boxed::Box;
use alloc::vec::Vec;

use self::block::{Block, Layout};
pub(crate) use self::element::ConvDriver;
use self::element::DeconvKernels;
use super::{Driver, Grain, Part, pieces, scratch};
use crate::cpu::Core;
use crate::cpu::blocking::CACHE_LINE;
use crate::kernel::MatrixMut;
use crate::layer::{ConvLayer, Deconv, Geometry, common_divisor};
use crate::numeric::Item;

struct DeconvDriver<T: Item, K> {
    isa: K,
    /// One for each of the layer's [subconvolutions](crate::layer::Deconv::subconvs).
    drivers: Vec<ConvDriver<T>>,
    gemv: Option<ConvDriver<T>>,
    /// The fewest output channels whose phases fill whole grains of every driver.
    grain: usize,
}

pub(crate) fn driver<T: Item, K: DeconvKernels<T>>(
    isa: K,
    layer: &ConvLayer<T>,
    drivers: Vec<ConvDriver<T>>,
    gemv: Option<ConvDriver<T>>,
) -> ConvDriver<T> {
    let (deconv, mut grain) = (layer.as_deconv(), 1);
    for (subconv, driver) in deconv.subconvs.iter().zip(&drivers[..deconv.window.subconv_count()]) {
        let channels =
            driver.grain(subconv, &pack::packed_geometry(subconv, [1, 1]), &Core::DEFAULT).channels;
        let own = channels / common_divisor(channels, subconv.out_channels / deconv.slab_outputs);
        grain *= own / common_divisor(own, grain);
    }
    Box::new(DeconvDriver { isa, drivers, gemv, grain })
}

impl<T: Item, K: DeconvKernels<T>> DeconvDriver<T, K> {
    fn layout(&self, layer: &ConvLayer<T>, geometry: &Geometry) -> Layout {
        let Deconv { ref window, slab_inputs, slab_outputs, .. } = *layer.as_deconv();
        let slab = Geometry { in_channels: slab_inputs, out_channels: slab_outputs, ..*geometry };
        Layout::new(window, &slab, layer.group_outputs(), self.grain)
    }

    /// The bytes of scratch for the subconvolutions, in whole cache lines.
    fn subconv_scratch(
        &self,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        layout: &Layout,
        cores: &[Core],
    ) -> usize {
        let (deconv, mut most) = (layer.as_deconv(), 0);
        // All slabs but the last are alike.
        let last = deconv.subconvs.len() - deconv.window.subconv_count();
        for first in [0, last].into_iter().skip(usize::from(last == 0)) {
            for (index, sets) in (first..).zip(deconv.window.subconvs()) {
                let subconv = &deconv.subconvs[index];
                for columns in layout.widths() {
                    let geometry = match layout.in_place {
                        true => pack::in_place_geometry(subconv, sets, geometry),
                        false => pack::packed_geometry(subconv, layout.subconv_size(sets, columns)),
                    };
                    most = most.max(self.drivers[index].scratch(subconv, &geometry, cores));
                }
            }
        }
        most.checked_next_multiple_of(CACHE_LINE).unwrap_or(usize::MAX)
    }

    /// Fills `planes` with every phase of a block.
    fn compute_phases(
        &self,
        layer: &ConvLayer<T>,
        block: &Block<'_>,
        part: &Part<'_, T>,
        [packed, planes]: [&mut [T]; 2],
        scratch: &mut [u8],
    ) {
        let Block { window, geometry, layout, slab, rows, columns, .. } = block;
        let (channels, plane) = (block.slab_channels(), geometry.in_plane());
        for (index, sets) in (slab.subconv..).zip(window.subconvs()) {
            let subconv = &layer.as_deconv().subconvs[index];
            let image = &part.input[slab.input * plane..][..subconv.in_channels * plane];
            let (input, geometry, top) = if layout.in_place {
                (image, pack::in_place_geometry(subconv, sets, geometry), rows.start)
            } else {
                let own = pack::packed_geometry(subconv, layout.subconv_size(sets, columns.len()));
                let packed = &mut packed[..own.in_channels * own.in_plane()];
                pack::pack(self.isa, layer, block, sets, image, &own, packed);
                (&*packed, own, 0)
            };
            let rows = top..top + rows.len() + sets[0].extra;
            let phases = sets[0].phases.len() * sets[1].phases.len();
            let pixels = rows.len() * geometry.x.output;
            let planes = &mut planes[block.subconv_start(sets)..];
            let own = Part {
                input,
                channels: channels.start * phases..channels.end * phases,
                rows,
                output: MatrixMut::new(planes, channels.len() * phases, pixels, pixels),
                residual: None,
                bare: block.late_epilogue,
                ..*part
            };
            self.drivers[index].run(subconv, &geometry, own, scratch);
        }
    }
}

impl<T: Item, K: DeconvKernels<T>> Driver<ConvLayer<T>, T> for DeconvDriver<T, K> {
    fn name(&self, _: &ConvLayer<T>, _: &Geometry) -> [&'static str; 2] {
        [K::NAME, "deconv"]
    }

    fn grain(&self, layer: &ConvLayer<T>, geometry: &Geometry, _: &Core) -> Grain {
        Grain {
            channels: self.grain,
            rows: geometry.y.stride,
            rows_first: layer.groups == 1 && geometry.in_plane() > layer.out_channels,
        }
    }

    fn as_one_image(
        &self,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        images: usize,
    ) -> Option<(&dyn Driver<ConvLayer<T>, T>, Geometry)> {
        self.gemv.as_ref()?.as_one_image(layer, geometry, images)
    }

    fn scratch(&self, layer: &ConvLayer<T>, geometry: &Geometry, cores: &[Core]) -> usize {
        let layout = self.layout(layer, geometry);
        let items =
            layout.packed_len.saturating_add(layout.planes_len).saturating_add(layout.columns);
        scratch::bytes::<T>(items)
            .saturating_add(self.subconv_scratch(layer, geometry, &layout, cores))
    }

    fn run(
        &self,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        mut part: Part<'_, T>,
        mut scratch: &mut [u8],
    ) {
        let (deconv, layout) = (layer.as_deconv(), &self.layout(layer, geometry));
        let window = &deconv.window;
        let inner = scratch::take(
            &mut scratch,
            self.subconv_scratch(layer, geometry, layout, &[part.core]),
        );
        let planes = scratch::take(&mut scratch, layout.planes_len);
        let packed = scratch::take(&mut scratch, layout.packed_len);
        let gap = scratch::take(&mut scratch, layout.columns);

        // No subconvolution can add a residual, which is laid out as the output, and none computes a gap.
        let late_epilogue =
            K::LATE_EPILOGUE.is_some() && (part.residual.is_some() || window.has_gaps());
        let stride = geometry.y.stride;
        let all_rows = part.rows.start / stride..part.rows.end.div_ceil(stride);
        let mut own = part.channels.start..part.channels.start;
        while own.end < part.channels.end {
            let slab = deconv.slab_of(own.end);
            own = own.end..part.channels.end.min(slab.output + deconv.slab_outputs);
            for rows in pieces(all_rows.clone(), layout.rows) {
                for columns in pieces(0..layout.width, layout.columns) {
                    for channels in pieces(own.clone(), layout.channels) {
                        let (rows, columns) = (rows.clone(), columns.clone());
                        let block = &Block {
                            window,
                            geometry,
                            layout,
                            slab,
                            channels,
                            rows,
                            columns,
                            late_epilogue,
                        };
                        self.compute_phases(layer, block, &part, [packed, planes], inner);
                        interleave::block(self.isa, layer, block, planes, gap, &mut part);
                    }
                }
            }
        }
    }
}
