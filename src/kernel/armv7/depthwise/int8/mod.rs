//! Depthwise kernels of int8.

mod copy;
mod widening;

use crate::cpu::Neon;
use crate::kernel::api::depthwise::int8::{
    Filters, Int8DepthwiseKernels, PackedPlanes, RowCopy, Widening,
};

impl Int8DepthwiseKernels for Neon {
    type Packing = Widening;

    fn copy_rows(self, copy: RowCopy<'_>) {
        copy::copy_rows(copy);
    }

    fn convolve(self, filters: &Filters<Widening>, planes: PackedPlanes<'_>) {
        match filters.packing() {
            Widening::K3S1 => widening::k3s1(filters, planes),
            Widening::K3S2 => widening::k3s2(filters, planes),
            Widening::K5S1 => widening::k5s1(filters, planes),
            Widening::K5S2 => widening::k5s2(filters, planes),
            Widening::Pairs => widening::pairs(filters, planes),
        }
    }
}
