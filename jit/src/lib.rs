//! The optimizing compiler: bytecode to SSA to Cranelift.
