//! A problem as one line, such as `conv:Auto 1,3,8,8 out=4 stride=2,2 pad=1,1,1,1 bias act=relu`.
//!
//! The operation is `conv`, `max`, `avg` or the name of a [`Step`](crate::Step), and the shape is
//! NCHW. The other words override the defaults of [`Problem::new`]: `kernel=`, `stride=`, `dilation=`,
//! `pad=`, `out=`, `groups=`, `operand=`, `apart=`,
//! `order=`, `seed=`, `global`, `adaptive`, `bias`, `scale`, `residual`,
//! `prelu`, `ceil`, `include_pad`, `transposed`, `output_pad=` and `act=`. An activation is one of
//! `ACTIVATIONS`, `leaky:ALPHA`, `hardsigmoid:ALPHA,BETA` or a clamp's `MIN,MAX`.
//!
//! A `matmul` takes `left_by_columns`, `right_by_columns`, `shared_left` and `shared_right`.
//!
//! The element type is `f32`, `f16`, `u8` or `i8`. The last two take `per_tensor`, `full_range`,
//! `asymmetric` and `rescale`.

use std::fmt;
use std::str::FromStr;

use neonconv::Activation;

use crate::element::Element;
use crate::problem::{Op, Problem, Windows};

/// The activations that have no parameters.
const ACTIVATIONS: &[(&str, Activation)] = &[
    ("relu", Activation::Relu),
    ("hardswish", Activation::HardSwish),
    ("sigmoid", Activation::Sigmoid),
    ("silu", Activation::Silu),
    ("gelu", Activation::Gelu),
    ("tanh", Activation::Tanh),
];

fn activation_word(activation: Activation) -> Option<String> {
    match activation {
        Activation::None => None,
        Activation::Clamp { min, max } => Some(format!("{min},{max}")),
        Activation::LeakyRelu { alpha } => Some(format!("leaky:{alpha}")),
        Activation::HardSigmoid { alpha, beta } => Some(format!("hardsigmoid:{alpha},{beta}")),
        _ => {
            let entry = ACTIVATIONS.iter().find(|entry| entry.1 == activation);
            Some(entry.unwrap_or_else(|| panic!("no word for {activation:?}")).0.into())
        }
    }
}

fn activation(word: &str) -> Result<Activation, String> {
    if let Some(entry) = ACTIVATIONS.iter().find(|entry| entry.0 == word) {
        return Ok(entry.1);
    }
    let parsed = match word.split_once(':') {
        Some(("leaky", rest)) => numbers(rest).map(|[alpha]| Activation::LeakyRelu { alpha }),
        Some(("hardsigmoid", rest)) => {
            numbers(rest).map(|[alpha, beta]| Activation::HardSigmoid { alpha, beta })
        }
        _ => numbers(word).map(|[min, max]| Activation::Clamp { min, max }),
    };
    parsed.map_err(|_| format!("no activation `{word}`"))
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.name(), self.algorithm())
    }
}

fn commas(numbers: &[usize]) -> String {
    numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(",")
}

fn numbers<T: FromStr, const N: usize>(text: &str) -> Result<[T; N], String> {
    let parsed: Option<Vec<T>> = text.split(',').map(|word| word.parse().ok()).collect();
    parsed.and_then(|all| all.try_into().ok()).ok_or_else(|| format!("`{text}` is not {N} numbers"))
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let default = Self::new(self.op, self.input);
        write!(f, "{} {}", self.op, commas(&self.input))?;
        let settings: [(_, &[usize], &[usize]); _] = [
            ("out", &[self.out_channels], &[default.out_channels]),
            ("groups", &[self.groups], &[default.groups]),
            ("kernel", &self.kernel, &default.kernel),
            ("stride", &self.stride, &default.stride),
            ("dilation", &self.dilation, &default.dilation),
            ("pad", &self.padding, &default.padding),
            ("output_pad", &self.output_padding, &default.output_padding),
            ("operand", &self.operand, &default.operand),
            ("order", &self.order, &default.order),
        ];
        for (key, value, _) in settings.into_iter().filter(|(_, value, default)| value != default) {
            write!(f, " {key}={}", commas(value))?;
        }
        if let Some(axes) = self.apart {
            write!(f, " apart={}", commas(&axes))?;
        }
        let switches = [
            (self.element.word(), self.element != default.element),
            ("per_tensor", self.per_tensor),
            ("full_range", self.full_range),
            ("asymmetric", self.asymmetric),
            ("rescale", self.rescale),
            ("global", self.windows == Windows::Global),
            ("adaptive", self.windows == Windows::Adaptive),
            ("transposed", self.transposed),
            ("left_by_columns", self.by_columns[0]),
            ("right_by_columns", self.by_columns[1]),
            ("shared_left", self.shared[0]),
            ("shared_right", self.shared[1]),
            ("bias", self.bias),
            ("scale", self.scale_shift),
            ("residual", self.residual),
            ("prelu", self.prelu),
            ("ceil", self.ceil_mode),
            ("include_pad", self.count_include_pad),
        ];
        for (word, _) in switches.into_iter().filter(|&(_, on)| on) {
            write!(f, " {word}")?;
        }
        if let Some(word) = activation_word(self.activation) {
            write!(f, " act={word}")?;
        }
        write!(f, " seed={}", self.seed)
    }
}

impl FromStr for Problem {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        let mut words = line.split_whitespace();
        let name = words.next().unwrap_or_default();
        let op = Op::all()
            .find(|op| op.to_string() == name)
            .ok_or_else(|| format!("no operation `{name}`"))?;
        let mut problem = Self::new(op, numbers(words.next().unwrap_or_default())?);
        for word in words {
            match word.split_once('=').unwrap_or((word, "")) {
                ("out", value) => [problem.out_channels] = numbers(value)?,
                ("groups", value) => [problem.groups] = numbers(value)?,
                ("kernel", value) => problem.kernel = numbers(value)?,
                ("stride", value) => problem.stride = numbers(value)?,
                ("dilation", value) => problem.dilation = numbers(value)?,
                ("pad", value) => problem.padding = numbers(value)?,
                ("output_pad", value) => problem.output_padding = numbers(value)?,
                ("transposed", "") => problem.transposed = true,
                ("seed", value) => [problem.seed] = numbers(value)?,
                ("act", value) => problem.activation = activation(value)?,
                ("global", "") => problem.windows = Windows::Global,
                ("adaptive", "") => problem.windows = Windows::Adaptive,
                ("left_by_columns", "") => problem.by_columns[0] = true,
                ("right_by_columns", "") => problem.by_columns[1] = true,
                ("shared_left", "") => problem.shared[0] = true,
                ("shared_right", "") => problem.shared[1] = true,
                ("bias", "") => problem.bias = true,
                ("scale", "") => problem.scale_shift = true,
                ("residual", "") => problem.residual = true,
                ("prelu", "") => problem.prelu = true,
                ("operand", value) => problem.operand = numbers(value)?,
                ("apart", value) => problem.apart = Some(numbers(value)?),
                ("order", value) => problem.order = numbers(value)?,
                ("ceil", "") => problem.ceil_mode = true,
                ("include_pad", "") => problem.count_include_pad = true,
                ("per_tensor", "") => problem.per_tensor = true,
                ("full_range", "") => problem.full_range = true,
                ("asymmetric", "") => problem.asymmetric = true,
                ("rescale", "") => problem.rescale = true,
                _ => {
                    let element = Element::ALL.into_iter().find(|element| element.word() == word);
                    problem.element = element.ok_or_else(|| format!("no setting `{word}`"))?;
                }
            }
        }
        Ok(problem)
    }
}
