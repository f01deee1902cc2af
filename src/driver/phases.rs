//! Splitting an axis of the input into phases.
//!
//! A phase holds every `stride`-th cell, so the inputs of one tap for neighbouring outputs are
//! neighbours. Taps that fall on the same phase share it at a shift.

use crate::layer::{Axis, common_divisor, divide};

/// The phases of one axis. Tap `t` reads phase `t % count`, `t / count * shift` cells further on.
#[derive(Clone, Copy)]
pub(super) struct Phases {
    pub count: usize,
    shift: usize,
    pub kernel: usize,
}

impl Phases {
    pub fn separate(axis: &Axis) -> Self {
        Self { count: axis.kernel, shift: 0, kernel: axis.kernel }
    }

    /// Shared phases, unless `outputs` outputs would pack more cells that way.
    pub fn best(axis: &Axis, outputs: usize) -> Self {
        let divisor = common_divisor(axis.stride, axis.dilation);
        let count = (axis.stride / divisor).min(axis.kernel);
        let shared = Self { count, shift: axis.dilation / divisor, kernel: axis.kernel };
        let cheaper =
            shared.halo(0).saturating_mul(count) <= (axis.kernel - count).saturating_mul(outputs);
        if cheaper { shared } else { Self::separate(axis) }
    }

    /// The same taps with every shift even, in up to twice the phases.
    pub fn even(self) -> Self {
        match self.shift % 2 {
            0 => self,
            _ => Self { count: (2 * self.count).min(self.kernel), shift: 2 * self.shift, ..self },
        }
    }

    /// The offset of one tap, given those between phases and between cells.
    pub fn offset(&self, tap: usize, phase_pitch: usize, cell_pitch: usize) -> usize {
        let shifts = divide(tap, self.count);
        (tap - shifts * self.count) * phase_pitch + shifts * self.shift * cell_pitch
    }

    /// The cells that a phase holds beyond one for each output.
    pub fn halo(&self, phase: usize) -> usize {
        divide(self.kernel - 1 - phase, self.count) * self.shift
    }
}
