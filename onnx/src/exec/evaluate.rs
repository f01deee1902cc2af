//! Computes a node ahead of any run, by the same work that a run would do.

use neonconv::Context;

use crate::element::ElementType;
use crate::error::Result;
use crate::ir::{
    Arg, Args, Buffer, Call, Constant, MAX_OUTPUTS, MAX_SHAPE_VALUES, Operator, Prepared, Types,
    Work,
};

/// The bytes that may still be spent on results that are computed in advance. Each is kept whole, so without
/// a bound a small file could ask for any amount of memory.
pub struct Budget(usize);

impl Budget {
    /// Enough to convert and rearrange weights of this many bytes a few times over.
    pub fn for_weights(bytes: usize) -> Self {
        Self(bytes.saturating_mul(8).saturating_add(64 << 20))
    }

    /// Whether these outputs may be computed, which those that could decide a shape always may.
    pub fn spend(&mut self, prepared: &Prepared, types: &[ElementType]) -> bool {
        let outputs = prepared.outputs.iter().zip(types);
        let large = outputs.filter(|(dims, _)| dims.count() > MAX_SHAPE_VALUES);
        let bytes = large.map(|(dims, element)| dims.count() * element.size()).sum();
        self.0.checked_sub(bytes).map(|rest| self.0 = rest).is_some()
    }
}

/// The first output of `op` on these inputs.
pub fn compute(op: &dyn Operator, inputs: impl IntoIterator<Item = Constant>) -> Result<Constant> {
    let args = Vec::from_iter(inputs.into_iter().map(|input| Some(Arg::from(input))));
    let types = Vec::from_iter(args.iter().map(|arg| Some(arg.as_ref()?.element)));
    let types = op.types(Types(&types))?;
    Ok(evaluate(op.prepare(Args(&args))?, Args(&args), &types)?.remove(0))
}

/// The outputs of `prepared`, of these `types`. All that it reads of `args` must be known.
pub fn evaluate(
    prepared: Prepared,
    args: Args<'_>,
    types: &[ElementType],
) -> Result<Vec<Constant>> {
    let value = |input| args.get(input).and_then(|arg| arg.value.as_ref());
    let inputs = |input| value(input).map_or(&[][..], |value| &value.bytes);
    let Prepared { outputs: dims, work, scratch_bytes, .. } = prepared;
    match work {
        Work::Known(constant) => return Ok(vec![constant]),
        Work::View { input, .. } if args[input].dims.count() == dims[0].count() => {
            let reshaped = |value: &Constant| Constant { dims: dims[0].clone(), ..value.clone() };
            return Ok(value(input).map(reshaped).into_iter().collect());
        }
        _ => {}
    }

    let mut buffers: [Buffer; MAX_OUTPUTS] = Default::default();
    for ((buffer, dims), element) in buffers.iter_mut().zip(&dims).zip(types) {
        *buffer = Buffer::zeroed(dims.count() * element.size())?;
    }
    if buffers.iter().any(|buffer| !buffer.is_empty()) {
        let mut rest = &mut buffers[0][..];
        let mut append = |input, offset: usize| {
            let part = &inputs(input)[offset * types[0].size()..];
            let len = part.len().min(rest.len());
            rest.split_off_mut(..len).into_iter().for_each(|to| to.copy_from_slice(&part[..len]));
        };
        match work {
            Work::View { input, offset } => append(input, offset),
            Work::Join => (0..args.0.len()).for_each(|input| append(input, 0)),
            _ => work.run(&mut Call {
                context: &mut Context::new(),
                inputs: &|input| inputs(input),
                outputs: buffers.each_mut().map(|buffer| &mut buffer[..]),
                scratch: &mut Buffer::zeroed(scratch_bytes)?,
                start: 0,
            })?,
        }
    }
    let outputs = buffers.into_iter().zip(dims).zip(types);
    Ok(outputs
        .map(|((bytes, dims), &element)| Constant { element, dims, bytes: bytes.into() })
        .collect())
}
