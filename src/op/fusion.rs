//! Handing the parts of a chain's fusion to the threads.

use super::link::{Call, Step};
use crate::base::Result;
use crate::context::Context;
use crate::cpu::Cpu;
use crate::driver::chain::{Cut, Fusion, Stage};
use crate::driver::{Part, Split, pieces, scratch};
use crate::numeric::Item;

/// Runs a call that has been checked.
pub(super) fn run<T: Item>(
    fusion: &Fusion<Step<'_, T>>,
    cpu: Cpu,
    context: &mut Context,
    Call { input, residual, output, .. }: Call<'_, T>,
) -> Result<()> {
    let (geometry, bytes) = (&fusion.geometry(), fusion.scratch());
    let core = |split: &Split| cpu.core(fusion.work / split.workers).among(split.workers);
    let front = match &fusion.cut {
        Cut::Parts(split) => {
            let parts = split.parts(geometry, input, residual, output);
            return context.for_each(split.workers, bytes, parts, |part, scratch| {
                fusion.run(Part { core: core(split), ..part }, scratch);
            });
        }
        Cut::Rounds { front } => front,
    };
    let (pointwise, height, width) = (fusion.pointwise(), geometry.y.output, geometry.x.output);
    let round = |context: &mut Context, band: Part<'_, T>, kept: &mut [T]| {
        let parts = front.parts_of(fusion.front(&band, kept), width);
        context.for_each(front.workers, bytes, parts, |part, scratch| {
            fusion.run_front(Part { core: core(front), ..part }, scratch);
        })?;
        let work = pointwise.work() / height * band.rows.len();
        let (pixels, band) = fusion.back(band, kept);
        // With no more threads than before, their scratch is there, so nothing fails once output is written.
        let back =
            &Split::new(&pixels, 1, pointwise.grain(&pixels, &cpu.core(0)), work, front.workers);
        context.for_each(back.workers, bytes, back.parts_of(band, 1), |part, scratch| {
            pointwise.run(&pixels, Part { core: core(back), ..part }, scratch);
        })
    };
    context.with_shared(fusion.buffer_bytes()[1], |context, kept| {
        for mut image in Part::images(geometry, input, residual, output) {
            for rows in pieces(0..height, fusion.rows) {
                round(context, image.band(rows, width), scratch::all(kept))?;
            }
        }
        Ok(())
    })
}
