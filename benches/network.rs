//! Whole networks at 224x224, with seeded weights.

// Several programs include this file, and each uses a part of it.
#![allow(dead_code)]

use std::mem;

use neonconv::{Context, Error};

use crate::layer_list::{Built, Layer, Operator, noise};

/// The activations that are alive at once.
const SLOTS: usize = 3;

/// An activation: where it is kept, and its size.
#[derive(Clone, Copy)]
struct Value {
    slot: usize,
    channels: usize,
    side: usize,
}

const IMAGE: Value = Value { slot: SLOTS, channels: 3, side: 224 };

/// One layer of a network, with the slots that it reads and writes.
pub struct Step {
    /// The layer, in the format of `layers.txt`.
    pub line: String,
    pub from: usize,
    pub residual: Option<usize>,
    pub to: usize,
}

/// The layers of a network, in order.
#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// A value that later steps still need, so that none may overwrite it.
    held: Option<Value>,
}

impl Plan {
    /// ResNet-18, with batch norm folded.
    pub fn resnet18() -> Self {
        let mut plan = Self::default();
        let mut x = plan.push("conv", IMAGE, [64, 7, 2], "relu", None);
        x = plan.push("max", x, [64, 3, 2], "", None);
        for width in [64, 64, 128, 128, 256, 256, 512, 512] {
            let stride = width / x.channels;
            plan.held = Some(x);
            let y = plan.push("conv", x, [width, 3, stride], "relu", None);
            if stride > 1 {
                plan.held = Some(y);
                x = plan.push("conv", x, [width, 1, stride], "", None);
            }
            plan.held = Some(x);
            x = plan.push("conv", y, [width, 3, 1], "relu", Some(x));
        }
        plan.classify(x)
    }

    /// MobileNetV2 at width 1, with batch norm folded.
    pub fn mobilenet_v2() -> Self {
        let mut plan = Self::default();
        let mut x = plan.push("conv", IMAGE, [32, 3, 2], "relu6", None);
        for [expansion, width, blocks, first_stride] in [
            [1, 16, 1, 1],
            [6, 24, 2, 2],
            [6, 32, 3, 2],
            [6, 64, 4, 2],
            [6, 96, 3, 1],
            [6, 160, 3, 2],
            [6, 320, 1, 1],
        ] {
            for block in 0..blocks {
                let stride = if block == 0 { first_stride } else { 1 };
                plan.held = (block > 0).then_some(x);
                if expansion > 1 {
                    x = plan.push("conv", x, [x.channels * expansion, 1, 1], "relu6", None);
                }
                x = plan.push("dw", x, [x.channels, 3, stride], "relu6", None);
                x = plan.push("conv", x, [width, 1, 1], "", plan.held);
            }
        }
        x = plan.push("conv", x, [1280, 1, 1], "relu6", None);
        plan.classify(x)
    }

    fn classify(mut self, x: Value) -> Self {
        let x = self.push("global", x, [x.channels, x.side, 1], "", None);
        self.push("conv", x, [1000, 1, 1], "", None);
        self
    }

    fn push(
        &mut self,
        op: &str,
        x: Value,
        [channels, kernel, stride]: [usize; 3],
        words: &str,
        residual: Option<Value>,
    ) -> Value {
        let pad = if op == "global" { 0 } else { kernel / 2 };
        let free = |&slot: &usize| slot != x.slot && self.held.is_none_or(|v| v.slot != slot);
        let slot = (0..SLOTS).find(free).expect("two of three slots are taken");
        let (index, c, side) = (self.steps.len(), x.channels, x.side);
        self.steps.push(Step {
            line: format!(
                "step/{index} {op} {c} {side} {side} {channels} {kernel} {stride} {pad} {words}"
            ),
            from: x.slot,
            residual: residual.map(|value| value.slot),
            to: slot,
        });
        Value { slot, channels, side: (side + 2 * pad - kernel) / stride + 1 }
    }

    /// The operators, with the convolutions under a named algorithm.
    pub fn build(self, algorithm: &'static str) -> Result<Network, Error> {
        let mut layers = Vec::new();
        for step in self.steps {
            let mut layer = Layer::parse(&step.line).expect("a step is well formed");
            if layer.convolves() {
                layer.algorithm = algorithm;
            }
            layers.push((step, layer.build()?));
        }
        let longest = layers.iter().map(|(_, built)| built.output.len()).max();
        let mut slots = vec![vec![0.0; longest.unwrap_or(0)]; SLOTS];
        slots.push(noise(IMAGE.channels * IMAGE.side * IMAGE.side, 5, 1.0));
        Ok(Network { layers, slots })
    }
}

/// A network that is ready to run.
pub struct Network {
    pub layers: Vec<(Step, Built)>,
    slots: Vec<Vec<f32>>,
}

impl Network {
    /// The logits of a seeded image.
    pub fn run(&mut self, context: &mut Context) -> Result<&[f32], Error> {
        let mut last = (0, 0);
        for (step, built) in &self.layers {
            let mut target = mem::take(&mut self.slots[step.to]);
            let input = &self.slots[step.from][..built.input.len()];
            let output = &mut target[..built.output.len()];
            let result = match (&built.operator, step.residual) {
                (Operator::Conv(conv), Some(slot)) => {
                    let residual = &self.slots[slot][..output.len()];
                    conv.run_add(context, built.input, input, residual, output)
                }
                _ => built.run(context, input, output),
            };
            self.slots[step.to] = target;
            result?;
            last = (step.to, built.output.len());
        }
        Ok(&self.slots[last.0][..last.1])
    }
}
