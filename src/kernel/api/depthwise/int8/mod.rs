//! The depthwise kernels of int8, which read staged signed bytes and requantise in registers.

mod copy;
mod filters;
mod planes;

#[allow(unused_imports, reason = "only vector code names them all")]
pub(crate) use {
    copy::{ByteRows, STRIP, Strip},
    filters::{Channel, Filters, Form},
    planes::{FlatPlane, FlatPlanes, READ_AHEAD, STORE},
};

use crate::cpu::Isa;

pub(crate) trait FlatKernels: Isa {
    /// The form that suits this ISA. [`Form::Square`] leaves other kernels to [`Form::Pairs`].
    const FORM: Form;

    /// Whether it multiplies a negative weight as its magnitude times `!input`.
    const COMPLEMENTS: bool = false;

    /// Whether it requantises the channels that are [`Channel::FUSED`] so.
    const FUSES: bool = false;

    fn copy(self, rows: ByteRows<'_>);

    /// Panics unless the filters were packed for this ISA.
    fn planes(self, planes: FlatPlanes<'_>);
}
