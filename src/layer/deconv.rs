//! Where the taps of a deconvolution land.
//!
//! Along an axis, tap `t` of input `i` lands on output `i * stride + t * dilation - before`. The
//! outputs at one offset in the stride are a *phase*. They all have the same taps, so they are an
//! ordinary convolution of the input, with those taps in reverse. There are no more phases than taps,
//! whatever the stride. The offsets between them are *gaps*, which hold the bias.
//!
//! Phases that have as many taps, on the same inputs, form a [`PhaseSet`]. A set of row phases with a set
//! of column phases is a *subconvolution*: one dense or depthwise layer with an output channel for each
//! phase of each channel, so that the phases share one packed input.

use alloc::vec::Vec;
use core::ops::Range;

use crate::base::{Result, buffer, ensure};
use crate::layer::geometry::{Axis, Window, common_divisor};
use crate::layer::padding::{AutoPad, Padding};
use crate::layer::shape::MAX_LEN;

/// The outputs `offset`, `offset + stride`, ... of an axis, if any tap lands on them.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Phase {
    pub offset: usize,
    pub set: usize,
    /// Which of its set's phases it is.
    pub index: usize,
    /// How many outputs of the subconvolution come before this phase's first.
    pub skip: usize,
}

/// Phases with as many taps, which read about the same inputs and so share one convolution.
pub(crate) struct PhaseSet {
    /// The lowest tap of each phase.
    pub phases: Range<usize>,
    /// The taps of each phase.
    pub taps: usize,
    /// The first input that the subconvolution reads. Those outside the input are zeros.
    pub origin: isize,
    /// The outputs that the subconvolution has beyond a phase's: the largest [`Phase::skip`], 0 or 1.
    pub extra: usize,
}

impl PhaseSet {
    /// The forward window that computes the set along a deconvolution's `axis` from the unpacked input,
    /// with taps `dilation` apart. There is none if it would crop the input, or pad for a single tap.
    #[inline]
    pub fn over(&self, axis: &Axis, dilation: usize) -> Option<Axis> {
        let (input, kernel) = (axis.input, self.taps);
        let output = axis.output.div_ceil(axis.stride) + self.extra;
        let (padded, before) =
            (output + (kernel - 1) * dilation, usize::try_from(-self.origin).ok()?);
        let after = padded.checked_sub(before + input)?;
        let dilation = if kernel == 1 { 1 } else { dilation };
        let forward = Axis { input, output, kernel, stride: 1, dilation, before, after };
        (padded <= MAX_LEN && (kernel > 1 || padded == input)).then_some(forward)
    }
}

/// The phases of one axis.
pub(crate) struct DeconvAxis {
    /// From one tap of a phase to the next: the distance in the kernel, and in the input.
    pub tap_step: usize,
    pub dilation: usize,
    /// In the order of their taps.
    pub sets: Vec<PhaseSet>,
    /// In the order of their offsets. There are no more of them than taps.
    pub phases: Vec<Phase>,
}

impl DeconvAxis {
    /// With `merge`, phases that the padding shifts one input apart stay in one set, at the price of an
    /// extra output.
    fn new(window: &Window, axis: usize, merge: bool) -> Result<Self> {
        let (kernel, stride) = (window.kernel[axis], window.stride[axis]);
        let dilation = if kernel == 1 { 1 } else { window.dilation[axis] };
        let divisor = common_divisor(stride, dilation);
        let (tap_step, input_step) = (stride / divisor, dilation / divisor);
        let count = tap_step.min(kernel);

        let taps = |tap: usize| (kernel - tap).div_ceil(tap_step);
        let landing =
            |tap: usize| (tap * dilation) as isize - window.padding.sides()[axis] as isize;
        // Output `j` of a phase has its lowest tap on input `j - delay`.
        let delay = |tap: usize| landing(tap).div_euclid(stride as isize);
        let kind =
            |tap| (taps(tap), if merge { (tap * dilation / stride) as isize } else { delay(tap) });
        let starts = || (0..count).filter(|&tap| tap == 0 || kind(tap) != kind(tap - 1));

        let mut sets = buffer::reserve("phases", starts().count())?;
        let mut phases = buffer::filled("phases", &[count], Phase::default())?;
        for (set, (start, end)) in starts().zip(starts().skip(1).chain([count])).enumerate() {
            let skip = |tap| (delay(end - 1) - delay(tap)) as usize;
            sets.push(PhaseSet {
                phases: start..end,
                taps: taps(start),
                origin: -delay(end - 1) - ((taps(start) - 1) * input_step) as isize,
                extra: skip(start),
            });
            for (index, tap) in (start..end).enumerate() {
                let offset = landing(tap).rem_euclid(stride as isize) as usize;
                phases[tap] = Phase { offset, set, index, skip: skip(tap) };
            }
        }
        phases.sort_unstable_by_key(|phase| phase.offset);
        Ok(Self { tap_step, dilation: input_step, sets, phases })
    }

    /// For a tap of the kernel: the index of its set, of its phase in the set, and of the tap in the phase.
    pub fn locate(&self, tap: usize) -> [usize; 3] {
        let lowest = tap % self.tap_step;
        let index = self.sets.partition_point(|set| set.phases.end <= lowest);
        let set = &self.sets[index];
        [index, lowest - set.phases.start, set.taps - 1 - tap / self.tap_step]
    }

    /// The phase at each of the first `count` offsets, or `None` in a gap.
    #[inline]
    pub fn by_offset(&self, count: usize) -> impl Iterator<Item = Option<&Phase>> {
        let mut phases = self.phases.iter().peekable();
        (0..count).map(move |offset| phases.next_if(|phase| phase.offset == offset))
    }
}

/// The geometry of a deconvolution, whatever its input.
pub(crate) struct DeconvWindow {
    /// Its padding is cropped from the output, and never depends on the input.
    pub window: Window,
    pub output_padding: [usize; 2],
    pub axes: [DeconvAxis; 2],
}

impl DeconvWindow {
    /// Refuses settings that no input can make valid. `merge` is as for [`DeconvAxis::new`].
    pub fn new(window: Window, output_padding: [usize; 2], merge: bool) -> Result<Self> {
        let Window { stride, dilation, auto_pad, .. } = window;
        window.checked()?;
        ensure!(
            stride[0].max(stride[1]) <= MAX_LEN,
            Overflow,
            "stride {stride:?} of a transposed convolution overflows the limit of {MAX_LEN} cells"
        );
        ensure!(
            (0..2).all(|axis| output_padding[axis] < stride[axis].max(dilation[axis])),
            InvalidSetting,
            "output padding {output_padding:?} must be less than stride {stride:?} or dilation {dilation:?} on both axes"
        );
        ensure!(
            (0..2).all(|axis| output_padding[axis] <= MAX_LEN - window.extent(axis)),
            Overflow,
            "output padding {output_padding:?} overflows the limit of {MAX_LEN} cells"
        );
        let excess = [0, 1]
            .map(|axis| (window.extent(axis) + output_padding[axis]).saturating_sub(stride[axis]));
        let padding = match auto_pad {
            AutoPad::NotSet | AutoPad::Valid => window.padding,
            AutoPad::SameUpper | AutoPad::SameLower => Padding::centred(excess, auto_pad),
        };
        let window = Window { padding, auto_pad: AutoPad::NotSet, ..window };
        let axis = |axis| DeconvAxis::new(&window, axis, merge);
        Ok(Self { window, output_padding, axes: [axis(0)?, axis(1)?] })
    }

    /// The axes for a plane of `[height, width]`. Only their fields have a meaning here: the
    /// methods of [`Axis`] describe a forward window.
    pub fn over(&self, input: [usize; 2]) -> Result<[Axis; 2]> {
        Ok([self.axis(0, input[0])?, self.axis(1, input[1])?])
    }

    fn axis(&self, axis: usize, input: usize) -> Result<Axis> {
        let (window, name) = (&self.window, ["height", "width"][axis]);
        let (kernel, stride, dilation) =
            (window.kernel[axis], window.stride[axis], window.dilation[axis]);
        let reach = window.extent(axis) + self.output_padding[axis];
        let full = (input - 1).saturating_mul(stride).saturating_add(reach);
        ensure!(
            full <= MAX_LEN,
            Overflow,
            "input {name} {input} at stride {stride} overflows the limit of {MAX_LEN} cells"
        );
        let sides = window.padding.sides();
        let (before, after) = (sides[axis], sides[axis + 2]);
        ensure!(
            before + after < full,
            WrongShape,
            "the output is empty: input {name} {input} spreads over {full} cells, \
             and the padding crops {before} and {after}"
        );
        Ok(Axis { input, output: full - before - after, kernel, stride, dilation, before, after })
    }

    /// Whether some outputs are in no phase, since no tap reaches them.
    pub fn has_gaps(&self) -> bool {
        (0..2).any(|axis| self.axes[axis].phases.len() < self.window.stride[axis])
    }

    pub fn subconv_count(&self) -> usize {
        self.axes[0].sets.len() * self.axes[1].sets.len()
    }

    /// The row phases and the column phases of each subconvolution, row by row.
    pub fn subconvs(&self) -> impl Iterator<Item = [&PhaseSet; 2]> {
        let [y, x] = &self.axes;
        y.sets.iter().flat_map(|rows| x.sets.iter().map(move |columns| [rows, columns]))
    }
}
