//! What natives of every kind know of the class library: its objects, its stack traces, and how its versions differ.

pub(crate) mod absent;
pub mod differences;
pub mod objects;
pub mod stack;
