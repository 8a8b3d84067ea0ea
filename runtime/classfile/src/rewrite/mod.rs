//! What agents need of class files: writing one out again, comparing two versions of one, moving annotations to
//! another constant pool, and the attributes that only a debugger reads.

mod annotations;
mod compare;
mod debugging;
mod write;

pub use compare::is_same_code;
pub use debugging::{generic_variables, source_debug_extension};
