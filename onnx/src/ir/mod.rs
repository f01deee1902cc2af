//! The graph, and what it asks of an operator.

mod buffer;
mod constant;
mod dims;
mod edit;
mod graph;
mod loops;
mod operator;
mod step;

pub use buffer::{Buffer, LINE, reserved};
pub use constant::Constant;
pub use dims::{Dims, MAX_RANK};
pub use edit::{Editor, Pattern, Rewrite};
pub use graph::{Graph, Guard, LONGEST_TITLE, Node, Rank, ValueId};
pub use loops::MEMORY_COST;
pub use operator::{Arg, Args, MAX_SHAPE_VALUES, Operator, Types};
pub use step::{Call, MAX_OUTPUTS, Prepared, Work, kernel};
