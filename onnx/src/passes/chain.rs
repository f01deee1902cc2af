//! A packed layer joins the one before it, if nothing else reads what lies between them. The bits are the same.

use neonconv::{Float, Int8, Pool2d, Pool2dBuilder, f16};

use crate::element::{Number, Stored};
use crate::ir::{Editor, Node, Operator, Pattern, Rewrite};
use crate::ops::chain::Layers;
use crate::ops::layer::{Packed, Quantized};
use crate::ops::pool::Pool;
use crate::ops::quantize::LookUp;

pub const PATTERNS: &[Pattern] = &[
    |editor, node| floats::<f32>(editor, node, Pool2dBuilder::build),
    |editor, node| floats::<f16>(editor, node, Pool2dBuilder::build_f16),
    bytes::<u8>,
    bytes::<i8>,
];

/// The node whose output only `node` reads, unless it has a residual, which must come last.
fn before<'a>(editor: &Editor<'a>, node: &Node) -> Option<&'a Node> {
    editor.sole_producer(node.input(0)?).filter(|before| before.input(1).is_none())
}

fn replace(before: &Node, node: &Node, both: impl Operator, between: &str) -> Option<Rewrite> {
    let inputs = Vec::from_iter([before.input(0)?].into_iter().chain(node.input(1)));
    Some(Rewrite::node(both, &inputs, [&before.title[..], &node.title].join(between)))
}

fn floats<T: Float + Number + Stored>(
    editor: &Editor<'_>,
    node: &Node,
    build: fn(&Pool2dBuilder) -> neonconv::Result<Pool2d<T>>,
) -> Option<Rewrite> {
    let before = before(editor, node)?;
    let first = before.op::<Packed<T>>()?;
    let both = match node.op::<Packed<T>>() {
        Some(next) => Packed { layers: first.layers.then(&next.layers)?, ..*next },
        None => {
            let pool = build(&node.op::<Pool>()?.of_any_image()?).ok()?;
            Packed { layers: first.layers.then_pool(pool)?, ..*first }
        }
    };
    replace(before, node, both, ", ")
}

fn bytes<T: Int8 + Number + Stored>(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let before = before(editor, node)?;
    let first = &before.op::<Quantized<T>>()?.0;
    if let Some(look_up) = node.op::<LookUp>() {
        let mut both: Layers<T> = first.clone();
        both.chain = both.chain.then_table(&look_up.table_of(first.geometry.rank)?);
        return replace(before, node, Quantized(both), " + ");
    }
    let both = match node.op::<Quantized<T>>() {
        Some(next) => first.then(&next.0)?,
        None => {
            let pool = node.op::<Pool>()?;
            first.then_pool(pool.build_int8(&pool.of_any_image()?).ok()?)?
        }
    };
    replace(before, node, Quantized(both), ", ")
}
