//! An int8 layer takes in the sum that follows it. The bytes are the same.

use crate::ir::{Editor, Node, Rewrite};
use crate::ops::arithmetic::Binary;
use crate::ops::layer::Quantized;
use crate::ops::quantized_binary::QuantizedBinary;
use crate::ops::quantized_residual::QuantizedResidual;

pub fn in_int8(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let params = node.op::<QuantizedBinary>().filter(|binary| binary.op == Binary::Add)?.params;
    [1, 0].into_iter().find_map(|side| {
        let inner = editor.sole_producer(node.input(side)?)?;
        // A constant mostly broadcasts, which the sum does faster alone.
        let residual = node.input(1 - side).filter(|&value| editor.constant(value).is_none())?;
        let params = [params[side], params[1 - side], params[2]];
        with_int8!(params[2].element, T => {
            let fused = QuantizedResidual::new(&inner.op::<Quantized<T>>()?.0, params)?;
            let title = format!("{} + {}", inner.title, node.title);
            Some(Rewrite::node(fused, &[inner.input(0)?, residual], title))
        })
    })
}
