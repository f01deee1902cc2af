//! Planning a graph for one set of input shapes, and running that plan.

mod arena;
mod evaluate;
mod plan;
mod planner;
mod program;

pub use evaluate::{Budget, compute, evaluate};
pub use plan::{Feed, Plan, Step};
pub use program::Program;
