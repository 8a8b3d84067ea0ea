//! The compiler's own SSA form: a control-flow graph of blocks, each a list of nodes, with the
//! interpreter's state attached wherever compiled code may stop or give up.
//!
//! Invariants of a finished graph, which [`check`] enforces:
//! - [`Graph::order`] lists the reachable blocks in reverse post-order, the entry first. The entry
//!   has no predecessor. Nodes and blocks that it does not lead to are garbage.
//! - A block with several predecessors is reached only by [`Op::Goto`], so no edge is critical and
//!   only such a block has phis. A phi has one input for each predecessor, in their order.
//! - A definition dominates its uses, those in frame states too. Constants and [`Op::Removed`]
//!   belong to no block: a constant is materialized where it is used.
//! - Nodes run in the order of their block. A load is safe only where it stands.
//! - A [`Type::Ref`] is null or the full address of an object's start. No value is an interior
//!   pointer that lives across a safepoint.
//! - Every path comes to a poll in bounded time, as [`polling`] defines.

mod access;
mod check;
mod edit;
mod graph;
mod op;
mod polling;
mod print;
mod state;
mod test;
mod types;

pub use access::{Access, AtomicOp, Barriers, Fence, Location, Storage, holder_id};
pub use check::check;
pub use edit::Replacements;
pub use graph::{Assumption, Block, BlockData, Graph, Inputs, Kept, Node, ObjectId, OnThrow, Reference, Value};
pub use op::{BinaryOp, Callee, Conversion, Leaf, Op, Routine, UnaryOp, VectorOp};
pub use polling::{MAX_LONG_STEPS, Polling, WORK_BETWEEN_POLLS};
pub use state::{FrameState, Guess, Monitor, Reason, RemovedField, RemovedObject, Resume, StateId};
pub use test::{Condition, Test};
pub use types::{Constant, Lanes, Type};

/// A reference to VM metadata that compares and hashes by address.
pub struct Identity<T: 'static>(pub &'static T);

pub type ClassRef = Identity<vm::Class>;
pub type MethodRef = Identity<vm::Method>;

impl<T> Clone for Identity<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Identity<T> {}

impl<T> PartialEq for Identity<T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl<T> Eq for Identity<T> {}

impl<T> std::hash::Hash for Identity<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl<T> std::ops::Deref for Identity<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}
