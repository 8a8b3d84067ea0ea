//! Class files: reading, format checks, bytecode analysis and verification.
