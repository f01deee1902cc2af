//! Layers that run as one operator.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::fmt;

use super::link::{Call, Link, Step};
use super::plan::check_lens;
use super::{Conv2d, Float, Int8Sum, Pool2d, Table, fusion};
use crate::base::{Result, ensure};
use crate::context::Context;
use crate::cpu::Core;
use crate::cpu::blocking::CACHE_LINE;
use crate::driver::chain::Fusion;
use crate::driver::scratch;
use crate::kernel::api::elementwise::Int8BinaryOp;
use crate::layer::Shape;
use crate::numeric::{Element, Item};
use crate::quant::Int8;

/// Convolutions and poolings, each of which reads the output of the one before.
///
/// It gives the bits of running them one by one. On several threads it is faster, since it takes a few rows
/// through several layers while they are in the cache. That suits a layer which is followed by a depthwise
/// convolution or a pooling, by a 1x1 convolution, or by both in that order.
///
/// What lies between the layers is in the context's scratch: those few rows, or else whole tensors.
///
/// A chain shares its weights with the operators that it is made from.
///
/// ```
/// use neonconv::{Chain, Context, Conv2d, Pool2d, Shape};
///
/// let double = Conv2d::builder(1, 1, [1, 1]).build(&[2.0])?;
/// let chain = Chain::from(double).then(Pool2d::max([1, 2]).stride([1, 2]).build()?);
/// let mut output = [0.0; 2];
/// chain.run(&mut Context::new(), Shape::new(1, 1, 1, 4)?, &[1.0, 2.0, 4.0, 3.0], &mut output)?;
/// assert_eq!(output, [4.0, 8.0]);
/// # Ok::<(), neonconv::Error>(())
/// ```
#[derive(Clone)]
pub struct Chain<T: Element = f32> {
    /// There is at least one.
    pub(super) links: Vec<Link<T::Item>>,
}

impl<T: Element> From<Conv2d<T>> for Chain<T> {
    fn from(conv: Conv2d<T>) -> Self {
        Self { links: vec![Link { plan: conv.plan as Arc<_>, table: None, takes_residual: true }] }
    }
}

impl<T: Element> From<Pool2d<T>> for Chain<T> {
    fn from(pool: Pool2d<T>) -> Self {
        Self { links: vec![Link { plan: pool.plan as Arc<_>, table: None, takes_residual: false }] }
    }
}

impl<T: Element> Chain<T> {
    /// This chain, followed by a [`Conv2d`], a [`Pool2d`] or another chain.
    #[must_use]
    pub fn then(mut self, next: impl Into<Self>) -> Self {
        self.links.extend(next.into().links);
        self
    }

    /// The shape of the output for an input of `shape`.
    ///
    /// # Errors
    ///
    /// If a layer refuses the shape that it gets.
    pub fn output_shape(&self, shape: Shape) -> Result<Shape> {
        output_shape(&self.links, shape)
    }

    /// Takes `input`, of `shape`, through every layer into `output`.
    ///
    /// # Errors
    ///
    /// As [`output_shape`](Self::output_shape); also if a slice's length is not its shape's, or
    /// scratch memory cannot be had. The output is then untouched.
    pub fn run(
        &self,
        context: &mut Context,
        shape: Shape,
        input: &[T],
        output: &mut [T],
    ) -> Result<()> {
        let (input, output) = (T::items(input), T::items_mut(output));
        run(&self.links, context, Call { shape, input, residual: None, sum: None, output })
    }

    /// The [kernel](Conv2d::kernel_name) of each layer, with ` + ` between them.
    pub fn kernel_name(&self, mut shape: Shape) -> String {
        let mut names = Vec::new();
        for Link { plan, .. } in &self.links {
            names.push(plan.kernel_name(shape));
            let Ok((_, output)) = plan.shapes(shape) else { break };
            shape = output;
        }
        names.join(" + ")
    }

    fn last(&mut self) -> &mut Link<T::Item> {
        self.links.last_mut().expect("a chain has a layer")
    }
}

impl<T: Float> Chain<T> {
    /// As [`run`](Self::run), and the last layer [adds](Conv2d::run_add) `residual` before its activation.
    ///
    /// # Errors
    ///
    /// As `run`, and if the last layer is a pooling.
    pub fn run_add(
        &self,
        context: &mut Context,
        shape: Shape,
        input: &[T],
        residual: &[T],
        output: &mut [T],
    ) -> Result<()> {
        let takes_it = self.links.last().is_some_and(|last| last.takes_residual);
        ensure!(takes_it, InvalidSetting, "a chain that ends in a pooling takes no residual");
        run(
            &self.links,
            context,
            Call { shape, input, residual: Some(residual), sum: None, output },
        )
    }
}

impl<T: Int8> Chain<T> {
    /// This chain, followed by a table.
    #[must_use]
    pub fn then_table(mut self, table: &Table<T>) -> Self {
        let (before, entries) = (&mut self.last().table, table.entries);
        let both = before.as_ref().map(|first| first.map(|byte| entries[usize::from(byte)]));
        *before = Some(Box::new(both.unwrap_or(entries)));
        self
    }

    /// Gives the bytes of [`run`](Self::run) followed by `sum`, whose operand is `residual`.
    ///
    /// # Errors
    ///
    /// As `run`.
    pub fn run_add_int8(
        &self,
        context: &mut Context,
        shape: Shape,
        input: &[T],
        residual: &[T],
        sum: &Int8Sum<T>,
        output: &mut [T],
    ) -> Result<()> {
        let (input, residual) = (T::items(input), Some(T::items(residual)));
        let (sum, output) = (Some(&sum.op), T::items_mut(output));
        run(&self.links, context, Call { shape, input, residual, sum, output })
    }
}

impl<T: Element> fmt::Debug for Chain<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chain")
            .field("element", &format_args!("{}", T::NAME))
            .field("layers", &self.links.len())
            .finish_non_exhaustive()
    }
}

fn output_shape<T: Item>(links: &[Link<T>], shape: Shape) -> Result<Shape> {
    links.iter().try_fold(shape, |shape, link| Ok(link.plan.shapes(shape)?.1))
}

/// Some links that run at once: one alone, or a fusion.
struct Group<'a, T: Item> {
    links: &'a [Link<T>],
    fusion: Option<Fusion<Step<'a, T>>>,
    output: Shape,
}

/// The groups of a chain that takes `shape`, on so many threads of a kind of core. Its last link gets `sum`.
fn groups<'a, T: Item>(
    mut links: &'a [Link<T>],
    mut shape: Shape,
    sum: Option<&'a Int8BinaryOp>,
    machine: (Core, usize),
) -> impl Iterator<Item = Group<'a, T>> {
    core::iter::from_fn(move || {
        let steps = links.iter().zip(1..).scan(shape, |shape, (link, count)| {
            let geometry;
            (geometry, *shape) = link.plan.shapes(*shape).ok()?;
            Some(Step { link, geometry, sum: sum.filter(|_| count == links.len()) })
        });
        let fusion = Fusion::new(steps, shape.dims()[0], machine);
        let own = links.split_off(..fusion.as_ref().map_or(1, Fusion::len))?;
        shape = output_shape(own, shape).ok()?;
        Some(Group { links: own, fusion, output: shape })
    })
}

impl<T: Item> Group<'_, T> {
    fn run(&self, context: &mut Context, call: Call<'_, T>) -> Result<()> {
        match &self.fusion {
            None => self.links[0].run(context, call),
            Some(fusion) => fusion::run(fusion, self.links[0].plan.cpu(), context, call),
        }
    }
}

fn run<T: Item>(links: &[Link<T>], context: &mut Context, call: Call<'_, T>) -> Result<()> {
    match links {
        [only] => only.run(context, call),
        _ => run_for(links[0].plan.cpu().core(0), links, context, call),
    }
}

/// Runs several links, in parts that are sized for `core`.
pub(super) fn run_for<T: Item>(
    core: Core,
    links: &[Link<T>],
    context: &mut Context,
    call: Call<'_, T>,
) -> Result<()> {
    let Call { mut shape, input, residual, sum, output } = call;
    let out = output_shape(links, shape)?;
    check_lens([shape, out], input, residual, output)?;
    if shape.is_empty() {
        return Ok(());
    }
    // The tensors between groups take turns in two buffers.
    let (machine, mut lens, mut left) = ((core, context.threads()), [0; 2], links.len());
    for (index, group) in groups(links, shape, sum, machine).enumerate() {
        left -= group.links.len();
        match (left, index) {
            (0, 0) => return group.run(context, Call { shape, input, residual, sum, output }),
            (0, _) => {}
            _ => lens[index % 2] = lens[index % 2].max(group.output.len()),
        }
    }
    let lens = lens.map(|len| len.next_multiple_of(CACHE_LINE));
    context.with_tensors(scratch::bytes::<T>(lens[0] + lens[1]), |context, bytes| {
        let (mut to, mut from) = scratch::all::<T>(bytes).split_at_mut(lens[0]);
        let mut left = links.len();
        for group in groups(links, shape, sum, machine) {
            let input = if left == links.len() { input } else { &from[..shape.len()] };
            left -= group.links.len();
            if left == 0 {
                return group.run(context, Call { shape, input, residual, sum, output });
            }
            let output = &mut to[..group.output.len()];
            group.run(context, Call { shape, input, residual: None, sum: None, output })?;
            (shape, from, to) = (group.output, to, from);
        }
        unreachable!("the last group writes the output")
    })
}
