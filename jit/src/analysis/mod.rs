//! What passes need to know of a graph's shape. Every graph is reducible.

mod counted;
mod dominators;
mod effects;
mod loops;

pub use counted::Counted;
pub use dominators::Dominators;
pub use effects::{Effects, place};
pub use loops::{Loop, Loops};
