//! Depthwise kernels of int8.

#[macro_use]
mod tile;

mod copy;
mod dot;
mod widening;

use crate::cpu::{Neon, NeonDot};
use crate::kernel::api::depthwise::int8::{
    Dot, Filters, Int8DepthwiseKernels, PackedPlanes, RowCopy, Widening,
};

impl Int8DepthwiseKernels for Neon {
    type Packing = Widening;
    const FUSES: bool = true;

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

impl Int8DepthwiseKernels for NeonDot {
    type Packing = Dot;
    const FUSES: bool = true;

    fn copy_rows(self, copy: RowCopy<'_>) {
        copy::copy_rows(copy);
    }

    fn convolve(self, filters: &Filters<Dot>, planes: PackedPlanes<'_>) {
        match filters.steps().stride() {
            1 => dot::s1(self, filters, planes),
            _ => dot::s2(self, filters, planes),
        }
    }
}
