//! The collector, driven by a mock virtual machine.

mod behaviour;
mod machine;
mod model;
mod properties;
mod stress;
mod verifier;
