//! The graph, and what it asks of an operator.

mod buffer;
mod call;
mod constant;
mod dims;
mod edit;
mod graph;
mod loops;
mod operator;
mod step;

pub use buffer::{Buffer, LINE, reserved};
pub use call::{Call, MAX_OUTPUTS, kernel};
pub use constant::Constant;
pub use dims::{Dims, MAX_RANK};
pub use edit::{Editor, Pattern, Rewrite};
pub use graph::{Graph, Guard, LONGEST_TITLE, Node, Rank, ValueId};
pub use loops::MEMORY_COST;
pub use operator::{Arg, Args, MAX_SHAPE_VALUES, Operator, Types};
pub use step::{Prepared, Work};
