//! ResNet-18, with the tensor names of timm and torchvision.

pub mod weights;

use neonconv::{Activation, Context, Conv2d, ConvAlgorithm, Padding, Pool2d};

use crate::common::{Result, Tensor};
use weights::Weights;

const CLASSES: usize = 1000;
const EPSILON: f32 = 1e-5;

/// The algorithm for the 3x3 layers, and the one for the other convolutions.
#[derive(Clone, Copy)]
pub struct Algorithms {
    pub three_by_three: ConvAlgorithm,
    pub others: ConvAlgorithm,
}

pub struct ResNet18 {
    stem: Conv2d,
    max_pool: Pool2d,
    blocks: Vec<Block>,
    average_pool: Pool2d,
    classifier: Conv2d,
}

/// `relu(second(first(x)) + shortcut)`, where the shortcut is `downsample(x)` or `x`.
struct Block {
    first: Conv2d,
    second: Conv2d,
    downsample: Option<Conv2d>,
}

impl ResNet18 {
    pub fn new(weights: &Weights, algorithms: Algorithms) -> Result<Self> {
        // A convolution with the batch norm that follows it folded in.
        let layer = |conv: &str,
                     norm: &str,
                     [inputs, outputs]: [usize; 2],
                     size,
                     stride,
                     activation| {
            let [scale, bias, mean, variance] = ["weight", "bias", "running_mean", "running_var"]
                .map(|part| weights.get(&format!("{norm}.{part}"), &[outputs]));
            let filters = weights.get(&format!("{conv}.weight"), &[outputs, inputs, size, size])?;
            let layer = Conv2d::builder(inputs, outputs, [size, size])
                .stride([stride, stride])
                .padding(Padding::all(size / 2))
                .batch_norm(&scale?, &bias?, &mean?, &variance?, EPSILON)
                .activation(activation)
                .algorithm(if size == 3 { algorithms.three_by_three } else { algorithms.others })
                .build(&filters)?;
            Result::Ok(layer)
        };

        let stem = layer("conv1", "bn1", [3, 64], 7, 2, Activation::Relu)?;
        let mut blocks = Vec::new();
        let mut inputs = 64;
        for (index, outputs) in [64, 64, 128, 128, 256, 256, 512, 512].into_iter().enumerate() {
            let name = |part| format!("layer{}.{}.{part}", index / 2 + 1, index % 2);
            let part = |conv, norm, inputs, size, stride, activation| {
                layer(&name(conv), &name(norm), [inputs, outputs], size, stride, activation)
            };
            let stride = if inputs == outputs { 1 } else { 2 };
            blocks.push(Block {
                first: part("conv1", "bn1", inputs, 3, stride, Activation::Relu)?,
                second: part("conv2", "bn2", outputs, 3, 1, Activation::Relu)?,
                downsample: (stride == 2)
                    .then(|| part("downsample.0", "downsample.1", inputs, 1, 2, Activation::None))
                    .transpose()?,
            });
            inputs = outputs;
        }

        Ok(Self {
            stem,
            max_pool: Pool2d::max([3, 3]).stride([2, 2]).padding(Padding::all(1)).build()?,
            blocks,
            average_pool: Pool2d::adaptive_average([1, 1]).build()?,
            // A fully connected layer is a 1x1 convolution of a 1x1 plane.
            classifier: Conv2d::builder(inputs, CLASSES, [1, 1])
                .bias(&weights.get("fc.bias", &[CLASSES])?)
                .algorithm(algorithms.others)
                .build(&weights.get("fc.weight", &[CLASSES, inputs])?)?,
        })
    }

    /// The logits for an RGB photo with values from 0 to 1.
    pub fn logits(&self, pass: &mut Pass, photo: Tensor) -> Result<Vec<f32>> {
        let mut x = pass.conv("7x7", &self.stem, &normalise(photo), None)?;
        x = pass.pool("max pool", &self.max_pool, &x)?;
        for block in &self.blocks {
            let hidden = pass.conv("3x3", &block.first, &x, None)?;
            if let Some(downsample) = &block.downsample {
                x = pass.conv("1x1", downsample, &x, None)?;
            }
            x = pass.conv("3x3", &block.second, &hidden, Some(&x))?;
        }
        x = pass.pool("average pool", &self.average_pool, &x)?;
        Ok(pass.conv("1x1", &self.classifier, &x, None)?.values)
    }
}

/// Scales each channel by ImageNet's mean and standard deviation.
fn normalise(mut photo: Tensor) -> Tensor {
    let planes = photo.values.chunks_mut(photo.shape.len() / 3);
    for (plane, (mean, deviation)) in planes.zip([(0.485, 0.229), (0.456, 0.224), (0.406, 0.225)]) {
        for value in plane {
            *value = (*value - mean) / deviation;
        }
    }
    photo
}

/// Runs layers, and records the kind and the kernel of each.
pub struct Pass {
    pub context: Context,
    pub kernels: Vec<(&'static str, String)>,
}

impl Pass {
    fn conv(
        &mut self,
        kind: &'static str,
        conv: &Conv2d,
        input: &Tensor,
        residual: Option<&Tensor>,
    ) -> Result<Tensor> {
        let Tensor { shape, values } = input;
        self.kernels.push((kind, conv.kernel_name(*shape)));
        let mut output = Tensor::zeros(conv.output_shape(*shape)?);
        let context = &mut self.context;
        match residual {
            Some(residual) => {
                conv.run_add(context, *shape, values, &residual.values, &mut output.values)?
            }
            None => conv.run(context, *shape, values, &mut output.values)?,
        }
        Ok(output)
    }

    fn pool(&mut self, kind: &'static str, pool: &Pool2d, input: &Tensor) -> Result<Tensor> {
        self.kernels.push((kind, pool.kernel_name(input.shape)));
        let mut output = Tensor::zeros(pool.output_shape(input.shape)?);
        pool.run(&mut self.context, input.shape, &input.values, &mut output.values)?;
        Ok(output)
    }
}
