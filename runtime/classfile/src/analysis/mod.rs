//! Data-flow analyses of verified code that has no `jsr`.
//!
//! Each finds a fixed point over basic blocks, then records its answer for every instruction. Neighbouring
//! instructions share a set of locals until one changes it, so a query takes constant time and the memory is small.

mod bits;
mod blocks;
mod liveness;
mod references;

pub use bits::SlotSet;
pub(crate) use blocks::has_dead_handler;
pub use liveness::Liveness;
pub use references::{FrameShape, ReferenceFrames};
