//! Reads `layers.txt`, whose header gives the format, and builds its operators with seeded weights.

// Several programs include this file, and each uses a part of it.
#![allow(dead_code)]

use neonconv::{
    Activation, Context, Conv2d, ConvAlgorithm, Error, Padding, Pool2d, PoolAlgorithm, Shape,
};

const CONV_ALGORITHMS: &[(&str, ConvAlgorithm)] = &[
    ("Auto", ConvAlgorithm::Auto),
    ("FastMath", ConvAlgorithm::FastMath),
    ("SlidingWindow", ConvAlgorithm::SlidingWindow),
    ("SlidingWindowPacked", ConvAlgorithm::SlidingWindowPacked),
    ("DepthwiseC4", ConvAlgorithm::DepthwiseC4),
    ("DepthwiseWindow", ConvAlgorithm::DepthwiseWindow),
    ("DepthwiseRows", ConvAlgorithm::DepthwiseRows),
];

const POOL_ALGORITHMS: &[(&str, PoolAlgorithm)] = &[
    ("Auto", PoolAlgorithm::Auto),
    ("Basic", PoolAlgorithm::Basic),
    ("Rows", PoolAlgorithm::Rows),
    ("Tiles", PoolAlgorithm::Tiles),
];

const OPS: &[(&str, Op)] = &[
    ("conv", Op::Conv),
    ("dw", Op::Conv),
    ("max", Op::Max),
    ("avg", Op::Average),
    ("global", Op::GlobalAverage),
    ("global-max", Op::GlobalMax),
];

const ACTIVATIONS: &[(&str, Activation)] = &[
    ("linear", Activation::None),
    ("relu", Activation::Relu),
    ("relu6", Activation::Clamp { min: 0.0, max: 6.0 }),
    ("hardsigmoid", Activation::Clamp { min: 0.0, max: 1.0 }),
    ("hardswish", Activation::HardSwish),
];

fn named<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    let entry = table.iter().find(|(known, _)| *known == name);
    entry.map(|&(_, value)| value)
}

/// Every layer of the list, in its order.
pub fn all() -> Vec<Layer> {
    include_str!("layers.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(|line| Layer::parse(line).expect("layers.txt is well formed"))
        .collect()
}

/// Seeded values in `-bound..bound`.
pub fn noise(len: usize, seed: u32, bound: f32) -> Vec<f32> {
    let mut state = seed.wrapping_mul(2_654_435_761);
    let step = bound / 2_147_483_648.0;
    let next = |_| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        state as i32 as f32 * step
    };
    (0..len).map(next).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Op {
    Conv,
    Max,
    Average,
    GlobalMax,
    GlobalAverage,
}

/// One line of the list.
#[derive(Clone)]
pub struct Layer {
    /// `GROUP/NAME`.
    pub name: String,
    /// One of [`Layer::algorithms`].
    pub algorithm: &'static str,
    /// How often its network runs it.
    pub times: usize,
    /// Its input.
    pub shape: Shape,
    op: Op,
    out_channels: usize,
    kernel: usize,
    stride: usize,
    pad: usize,
    dilation: usize,
    groups: usize,
    activation: Activation,
    bias: bool,
    scale_shift: bool,
    residual: bool,
    ceil: bool,
    count_pad: bool,
}

impl Layer {
    /// Reads a line. A later word overrides an earlier one.
    pub fn parse(line: &str) -> Result<Self, String> {
        let head = line.split_once('|').map_or(line, |(head, _)| head);
        let fields: Vec<&str> = head.split_whitespace().collect();
        let [name, op, c, h, w, oc, kernel, stride, pad, ref words @ ..] = fields[..] else {
            return Err(format!("too few fields in `{line}`"));
        };
        let shape = Shape::new(1, number(c)?, number(h)?, number(w)?);
        let mut layer = Self {
            name: name.to_owned(),
            algorithm: "Auto",
            times: 1,
            shape: shape.map_err(|error| error.to_string())?,
            op: named(OPS, op).ok_or_else(|| format!("unknown operator `{op}`"))?,
            out_channels: number(oc)?,
            kernel: number(kernel)?,
            stride: number(stride)?,
            pad: number(pad)?,
            dilation: 1,
            groups: if op == "dw" { number(c)? } else { 1 },
            activation: Activation::None,
            bias: true,
            scale_shift: false,
            residual: false,
            ceil: false,
            count_pad: false,
        };
        for word in words {
            layer.apply(word)?;
        }
        Ok(layer)
    }

    fn apply(&mut self, word: &str) -> Result<(), String> {
        let conv = self.convolves();
        match word.split_once('=').unwrap_or((word, "")) {
            ("groups", value) if conv => self.groups = number(value)?,
            ("dilation", value) => self.dilation = number(value)?,
            ("times", value) => self.times = number(value)?,
            ("budget", _) => {}
            ("no-bias", "") if conv => self.bias = false,
            ("scale-shift", "") if conv => self.scale_shift = true,
            ("residual", "") if conv => self.residual = true,
            ("ceil", "") if !conv => self.ceil = true,
            ("count-pad", "") if !conv => self.count_pad = true,
            _ => match named(ACTIVATIONS, word) {
                Some(activation) if conv => self.activation = activation,
                _ => {
                    let known = self.algorithms().into_iter().find(|name| *name == word);
                    self.algorithm =
                        known.ok_or_else(|| format!("`{word}` is no word for this operator"))?;
                }
            },
        }
        Ok(())
    }

    /// The part of the name before the slash.
    pub fn group(&self) -> &str {
        self.name.split('/').next().unwrap_or_default()
    }

    /// Whether this is a convolution, and not a pooling.
    pub fn convolves(&self) -> bool {
        self.op == Op::Conv
    }

    /// The names of every algorithm of its operator. [`Layer::build`] fails for those that
    /// have no code for it.
    pub fn algorithms(&self) -> Vec<&'static str> {
        if self.convolves() {
            CONV_ALGORITHMS.iter().map(|entry| entry.0).collect()
        } else {
            POOL_ALGORITHMS.iter().map(|entry| entry.0).collect()
        }
    }

    /// The same layer under one of [`Layer::algorithms`].
    pub fn with_algorithm(&self, algorithm: &'static str) -> Self {
        Self { algorithm, ..self.clone() }
    }

    /// The inputs that one output depends on, padding included.
    fn taps(&self) -> usize {
        let [_, channels, height, width] = self.shape.dims();
        match self.op {
            Op::Conv => channels / self.groups.max(1) * self.kernel * self.kernel,
            Op::Max | Op::Average => self.kernel * self.kernel,
            Op::GlobalMax | Op::GlobalAverage => height * width,
        }
    }

    /// The operator, with seeded weights.
    pub fn build(&self) -> Result<Built, Error> {
        let (operator, output) = if self.convolves() {
            let conv = self.conv()?;
            let output = conv.output_shape(self.shape)?;
            (Operator::Conv(Box::new(conv)), output)
        } else {
            let pool = self.pool()?;
            let output = pool.output_shape(self.shape)?;
            (Operator::Pool(Box::new(pool)), output)
        };
        Ok(Built {
            operator,
            input: self.shape,
            output,
            operations: output.len() as u64 * self.taps() as u64,
            residual: self.residual.then(|| noise(output.len(), 6, 1.0)),
        })
    }

    fn conv(&self) -> Result<Conv2d, Error> {
        let [bias, scale, shift] = [2, 3, 4].map(|seed| noise(self.out_channels, seed, 1.0));
        let algorithm = named(CONV_ALGORITHMS, self.algorithm).expect("a convolution's algorithm");
        let channels = self.shape.dims()[1];
        let mut builder = Conv2d::builder(channels, self.out_channels, [self.kernel; 2])
            .stride([self.stride; 2])
            .dilation([self.dilation; 2])
            .groups(self.groups)
            .padding(Padding::all(self.pad))
            .activation(self.activation)
            .algorithm(algorithm);
        if self.bias {
            builder = builder.bias(&bias);
        }
        if self.scale_shift {
            builder = builder.scale_shift(&scale, &shift);
        }
        // This bound keeps the values' size from layer to layer, clear of subnormals.
        let bound = (3.0 / self.taps() as f32).sqrt();
        builder.build(&noise(self.out_channels * self.taps(), 1, bound))
    }

    fn pool(&self) -> Result<Pool2d, Error> {
        let windowed = |builder: neonconv::Pool2dBuilder| {
            builder
                .stride([self.stride; 2])
                .dilation([self.dilation; 2])
                .padding(Padding::all(self.pad))
                .ceil_mode(self.ceil)
                .count_include_pad(self.count_pad)
        };
        let builder = match self.op {
            Op::GlobalMax => Pool2d::global_max(),
            Op::GlobalAverage => Pool2d::global_average(),
            Op::Max => windowed(Pool2d::max([self.kernel; 2])),
            _ => windowed(Pool2d::average([self.kernel; 2])),
        };
        let algorithm = named(POOL_ALGORITHMS, self.algorithm).expect("a pooling's algorithm");
        builder.algorithm(algorithm).build()
    }
}

fn number(text: &str) -> Result<usize, String> {
    text.parse().map_err(|_| format!("`{text}` is no number"))
}

/// A convolution or a pooling.
pub enum Operator {
    Conv(Box<Conv2d>),
    Pool(Box<Pool2d>),
}

/// A layer that is ready to run.
pub struct Built {
    pub operator: Operator,
    pub input: Shape,
    pub output: Shape,
    /// The multiply-adds of a direct convolution, or the taps of a pooling.
    pub operations: u64,
    residual: Option<Vec<f32>>,
}

impl Built {
    /// A seeded input, and room for the output.
    pub fn buffers(&self) -> (Vec<f32>, Vec<f32>) {
        let input = noise(self.input.len(), 5, 1.0);
        (input, vec![0.0; self.output.len()])
    }

    /// The kernel that [`Built::run`] uses on this CPU.
    pub fn kernel_name(&self) -> String {
        match &self.operator {
            Operator::Conv(conv) => conv.kernel_name(self.input),
            Operator::Pool(pool) => pool.kernel_name(self.input),
        }
    }

    /// One call, with a seeded residual if the layer has one.
    pub fn run(&self, context: &mut Context, input: &[f32], out: &mut [f32]) -> Result<(), Error> {
        match (&self.operator, &self.residual) {
            (Operator::Conv(conv), Some(add)) => conv.run_add(context, self.input, input, add, out),
            (Operator::Conv(conv), None) => conv.run(context, self.input, input, out),
            (Operator::Pool(pool), _) => pool.run(context, self.input, input, out),
        }
    }
}
