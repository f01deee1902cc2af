//! Packed layers that run as one step.

use neonconv::{Chain, Conv2d, Element, Pool2d};

use super::conv::{Fit, Geometry};
use super::window::shape;
use crate::element::Number;
use crate::error::Result;
use crate::ir::{Dims, Prepared};

/// The place that a layer can have among those that run together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A product, a signal's layer or a transposed one.
    Alone,
    First,
    /// It is depthwise, or a pooling.
    Planewise,
    /// It is 1x1, and has more outputs than inputs if it `expands`.
    Pointwise {
        expands: bool,
    },
}

/// One layer or several. All but the first are convolutions or poolings of images, whose output is whole.
#[derive(Clone)]
pub struct Layers<T: Element> {
    /// The first layer's.
    pub geometry: Geometry,
    pub chain: Chain<T>,
    /// The last layer's.
    role: Role,
    /// The chain up to each of the others.
    earlier: Vec<Chain<T>>,
}

impl<T: Element + Number> Layers<T> {
    pub fn new(geometry: Geometry, conv: Conv2d<T>, role: Role) -> Self {
        Self { geometry, chain: conv.into(), role, earlier: Vec::new() }
    }

    /// Whether a layer in this role gains from joining. The tensor before an expanding one is the smaller,
    /// so that layer had better start the next chain.
    fn takes(&self, next: Role) -> bool {
        match (self.role, next) {
            (Role::Alone, _) | (_, Role::Alone | Role::First) => false,
            (Role::Planewise, Role::Pointwise { .. }) => true,
            (_, Role::Pointwise { expands: true }) => false,
            _ => self.earlier.is_empty(),
        }
    }

    fn joined(&self, next: Chain<T>, role: Role) -> Option<Self> {
        let earlier = self.earlier.iter().chain([&self.chain]).cloned().collect();
        let both = || Self { chain: self.chain.clone().then(next), role, earlier, ..*self };
        self.takes(role).then(both)
    }

    /// These layers and then one more, if they gain from that.
    pub fn then(&self, next: &Self) -> Option<Self> {
        self.joined(next.chain.clone(), next.role)
    }

    pub fn then_pool(&self, pool: Pool2d<T>) -> Option<Self> {
        self.joined(pool.into(), Role::Planewise)
    }

    /// Whether only a part of what the chain gives is the output.
    pub fn crops(&self) -> bool {
        self.geometry.conv.is_some_and(|conv| conv.output_shape.is_some())
    }

    pub fn fit(&self, dims: &Dims) -> Result<Fit> {
        let Geometry { conv, rank } = self.geometry;
        if let Some(conv) = conv {
            // What lies between the layers has the limits of any other tensor.
            self.earlier.iter().try_for_each(|chain| conv.fit(chain, rank, dims).map(drop))?;
            return conv.fit(&self.chain, rank, dims);
        }
        let last = dims.axis(-1)?;
        let input = shape([dims.around(last)[0], dims[last], 1, 1])?;
        let output = dims.with(last, self.chain.output_shape(input)?.dims()[1])?.raised(rank);
        Ok(Fit { input, output, crop: None })
    }

    pub fn prepare_for(&self, dims: &Dims) -> Result<Prepared> {
        let (fit, chain) = (self.fit(dims)?, self.chain.clone());
        let (name, scratch) = (chain.kernel_name(fit.input), fit.scratch_len());
        let prepared = Prepared::run(fit.output.clone(), move |call| {
            let (ends, scratch) = (call.ends(), call.scratch());
            fit.run(&chain, call.context, ends, scratch)
        });
        Ok(prepared.scratch::<T>(scratch).named(name))
    }
}
