//! Classes, threads, monitors, frames, the interpreter and the code cache.
