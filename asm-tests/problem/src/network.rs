//! Whole networks at 224x224, with seeded weights.

use std::mem;

use neonconv::{Activation, Context, ConvAlgorithm, PoolAlgorithm, Result, Shape};

use crate::data::Data;
use crate::noise::noise;
use crate::operator::Operator;
use crate::problem::{Op, Problem, Windows};

const LINEAR: Activation = Activation::None;
const RELU: Activation = Activation::Relu;
const RELU6: Activation = Activation::Clamp { min: 0.0, max: 6.0 };

/// The activations that are alive at once.
const SLOTS: usize = 3;

/// An activation: where it is kept, and its size.
#[derive(Clone, Copy)]
struct Value {
    slot: usize,
    channels: usize,
    side: usize,
}

impl Value {
    /// A square window on this value, with half its size as padding.
    fn window(self, op: Op, kernel: usize, stride: usize) -> Problem {
        Problem {
            kernel: [kernel; 2],
            stride: [stride; 2],
            padding: [kernel / 2; 4],
            ..Problem::new(op, [1, self.channels, self.side, self.side])
        }
    }

    fn conv(self, [out_channels, kernel, stride]: [usize; 3], activation: Activation) -> Problem {
        let window = self.window(Op::Conv(ConvAlgorithm::Auto), kernel, stride);
        Problem { out_channels, bias: true, activation, ..window }
    }
}

const IMAGE: Value = Value { slot: SLOTS, channels: 3, side: 224 };

/// One layer of a network, with the slots that it reads and writes.
pub struct Step {
    pub problem: Problem,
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

/// A network's group in `benches/layers.txt`, and its plan.
type Named = (&'static str, fn() -> Plan);

impl Plan {
    pub const ALL: [Named; 2] = [("mobilenetv2", Self::mobilenet_v2), ("resnet18", Self::resnet18)];

    /// ResNet-18, with batch norm folded.
    fn resnet18() -> Self {
        let mut plan = Self::default();
        let mut x = plan.push(IMAGE, IMAGE.conv([64, 7, 2], RELU), None);
        x = plan.push(x, x.window(Op::Max(PoolAlgorithm::Auto), 3, 2), None);
        for width in [64, 64, 128, 128, 256, 256, 512, 512] {
            let stride = width / x.channels;
            plan.held = Some(x);
            let y = plan.push(x, x.conv([width, 3, stride], RELU), None);
            if stride > 1 {
                plan.held = Some(y);
                x = plan.push(x, x.conv([width, 1, stride], LINEAR), None);
            }
            plan.held = Some(x);
            x = plan.push(y, y.conv([width, 3, 1], RELU), Some(x));
        }
        plan.classify(x)
    }

    /// MobileNetV2 at width 1, with batch norm folded.
    fn mobilenet_v2() -> Self {
        let mut plan = Self::default();
        let mut x = plan.push(IMAGE, IMAGE.conv([32, 3, 2], RELU6), None);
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
                    x = plan.push(x, x.conv([x.channels * expansion, 1, 1], RELU6), None);
                }
                let depthwise =
                    Problem { groups: x.channels, ..x.conv([x.channels, 3, stride], RELU6) };
                x = plan.push(x, depthwise, None);
                x = plan.push(x, x.conv([width, 1, 1], LINEAR), plan.held);
            }
        }
        x = plan.push(x, x.conv([1280, 1, 1], RELU6), None);
        plan.classify(x)
    }

    fn classify(mut self, x: Value) -> Self {
        let average = x.window(Op::Average(PoolAlgorithm::Auto), 1, 1);
        let x = self.push(x, Problem { windows: Windows::Global, ..average }, None);
        self.push(x, x.conv([1000, 1, 1], LINEAR), None);
        self
    }

    fn push(&mut self, x: Value, problem: Problem, residual: Option<Value>) -> Value {
        let free = |&slot: &usize| slot != x.slot && self.held.is_none_or(|v| v.slot != slot);
        let slot = (0..SLOTS).find(free).expect("two of three slots are taken");
        let residual = residual.map(|value| value.slot);
        self.steps.push(Step { problem, from: x.slot, residual, to: slot });
        let [_, channels, side, _] = problem.output().expect("a step is valid");
        Value { slot, channels, side }
    }

    /// The operators, under the named algorithm where they have it.
    pub fn build(self, algorithm: &str) -> Result<Network> {
        let mut stages = Vec::new();
        for mut step in self.steps {
            let problem = &mut step.problem;
            problem.op = problem.op.under(algorithm).unwrap_or(problem.op);
            let mut data = Data::seeded(problem)?;
            // This keeps the values' size from layer to layer, clear of overflow and subnormals.
            let scale = (3.0 / problem.taps() as f32).sqrt();
            data.weights.iter_mut().for_each(|weight| *weight *= scale);
            let (operator, input) = (problem.build(&data)?, problem.shape()?);
            let outputs = operator.output_shape(input)?.len();
            stages.push(Stage { step, operator, input, outputs });
        }
        let longest = stages.iter().map(|stage| stage.outputs).max();
        let mut slots = vec![vec![0.0; longest.unwrap_or(0)]; SLOTS];
        slots.push(noise(1, 0, IMAGE.channels * IMAGE.side * IMAGE.side));
        Ok(Network { stages, slots })
    }
}

struct Stage {
    step: Step,
    operator: Operator,
    input: Shape,
    outputs: usize,
}

/// A network that is ready to run.
pub struct Network {
    stages: Vec<Stage>,
    slots: Vec<Vec<f32>>,
}

impl Network {
    /// Each layer, and the kernel that runs it on this CPU.
    pub fn kernel_names(&self) -> impl Iterator<Item = (Problem, String)> {
        self.stages
            .iter()
            .map(|stage| (stage.step.problem, stage.operator.kernel_name(stage.input)))
    }

    /// The logits of a seeded image.
    pub fn run(&mut self, context: &mut Context) -> Result<&[f32]> {
        let mut last = (0, 0);
        for Stage { step, operator, input: shape, outputs } in &self.stages {
            let mut target = mem::take(&mut self.slots[step.to]);
            let input = &self.slots[step.from][..shape.len()];
            let residual = step.residual.map(|slot| &self.slots[slot][..*outputs]);
            let result = operator.run(context, *shape, input, residual, &mut target[..*outputs]);
            self.slots[step.to] = target;
            result?;
            last = (step.to, *outputs);
        }
        Ok(&self.slots[last.0][..last.1])
    }
}
