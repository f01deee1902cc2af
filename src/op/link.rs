//! One layer of a [`Chain`](super::Chain), whatever its kind.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::sync::Arc;
use core::panic::RefUnwindSafe;

use super::plan::{Layer, Plan};
use crate::base::Result;
use crate::context::Context;
use crate::cpu::{Core, Cpu};
use crate::driver::chain::{Reach, Stage};
use crate::driver::finish::Finish;
use crate::driver::{Driver, Grain, Part};
use crate::kernel::api::elementwise::Int8BinaryOp;
use crate::layer::{Geometry, Shape};
use crate::numeric::Item;

/// The operands of some layers.
pub(super) struct Call<'a, T> {
    pub shape: Shape,
    pub input: &'a [T],
    pub residual: Option<&'a [T]>,
    /// What adds the residual in int8.
    pub sum: Option<&'a Int8BinaryOp>,
    pub output: &'a mut [T],
}

/// A [`Plan`] without the type of its layer.
pub(super) trait AnyPlan<T>: Send + Sync + RefUnwindSafe {
    fn shapes(&self, shape: Shape) -> Result<(Geometry, Shape)>;
    fn kernel_name(&self, shape: Shape) -> String;
    fn cpu(&self) -> Cpu;
    fn reach(&self) -> Reach;
    fn cost(&self, geometry: &Geometry) -> usize;
    fn grain(&self, geometry: &Geometry, core: &Core) -> Grain;
    fn scratch(&self, geometry: &Geometry) -> usize;
    fn run_part(
        &self,
        geometry: &Geometry,
        part: Part<'_, T>,
        scratch: &mut [u8],
        then: Finish<'_>,
    );
    fn run_finished(
        &self,
        context: &mut Context,
        call: Call<'_, T>,
        table: Option<&[u8; 256]>,
    ) -> Result<()>;
}

impl<L: Layer, T: Item> Plan<L, T> {
    /// Runs a part on one of the layer's drivers, and finishes it.
    fn finish(
        &self,
        (driver, geometry): (&dyn Driver<L, T>, &Geometry),
        part: Part<'_, T>,
        scratch: &mut [u8],
        finish: Finish<'_>,
    ) {
        let run = &mut |part: Part<'_, T>| driver.run(&self.layer, geometry, part, scratch);
        if size_of::<T>() > 1 || finish.is_idle() {
            return run(part);
        }
        let cut = (driver.grain(&self.layer, geometry, &part.core), geometry.x.output);
        with_isa!(self.cpu, |isa| finish.run(isa, cut, part, run));
    }
}

impl<L: Layer + Send + RefUnwindSafe, T: Item> AnyPlan<T> for Plan<L, T> {
    fn shapes(&self, shape: Shape) -> Result<(Geometry, Shape)> {
        self.shapes(shape)
    }

    fn kernel_name(&self, shape: Shape) -> String {
        self.kernel_name(shape)
    }

    fn cpu(&self) -> Cpu {
        self.cpu
    }

    fn reach(&self) -> Reach {
        self.driver.reach(&self.layer)
    }

    fn cost(&self, geometry: &Geometry) -> usize {
        self.layer.cost(geometry)
    }

    fn grain(&self, geometry: &Geometry, core: &Core) -> Grain {
        self.driver.grain(&self.layer, geometry, core)
    }

    fn scratch(&self, geometry: &Geometry) -> usize {
        self.driver.scratch(&self.layer, geometry, Core::ALL)
    }

    fn run_part(
        &self,
        geometry: &Geometry,
        part: Part<'_, T>,
        scratch: &mut [u8],
        then: Finish<'_>,
    ) {
        self.finish((&*self.driver, geometry), part, scratch, then);
    }

    fn run_finished(
        &self,
        context: &mut Context,
        call: Call<'_, T>,
        table: Option<&[u8; 256]>,
    ) -> Result<()> {
        let Call { shape, input, residual, sum, output } = call;
        self.run_parts(
            context,
            shape,
            input,
            residual,
            output,
            |driver, geometry, part, scratch| {
                self.finish((driver, geometry), part, scratch, Finish { table, sum });
            },
        )
    }
}

#[derive(Clone)]
pub(super) struct Link<T> {
    pub plan: Arc<dyn AnyPlan<T>>,
    /// What follows it in int8.
    pub table: Option<Box<[u8; 256]>>,
    /// Whether its driver adds a residual of floats.
    pub takes_residual: bool,
}

impl<T> Link<T> {
    /// Checks a call of this layer alone, and runs it.
    pub fn run(&self, context: &mut Context, call: Call<'_, T>) -> Result<()> {
        self.plan.run_finished(context, call, self.table.as_deref())
    }
}

/// A link on an input of one shape.
#[derive(Clone, Copy)]
pub(super) struct Step<'a, T> {
    pub link: &'a Link<T>,
    pub geometry: Geometry,
    pub sum: Option<&'a Int8BinaryOp>,
}

impl<T: Item> Stage for Step<'_, T> {
    type Item = T;

    fn reach(&self) -> Reach {
        self.link.plan.reach()
    }

    fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    fn cost(&self) -> usize {
        self.link.plan.cost(&self.geometry)
    }

    fn grain(&self, geometry: &Geometry, core: &Core) -> Grain {
        self.link.plan.grain(geometry, core)
    }

    fn scratch(&self, geometry: &Geometry) -> usize {
        self.link.plan.scratch(geometry)
    }

    fn run(&self, geometry: &Geometry, part: Part<'_, T>, scratch: &mut [u8]) {
        let finish = Finish { table: self.link.table.as_deref(), sum: self.sum };
        self.link.plan.run_part(geometry, part, scratch, finish);
    }
}
