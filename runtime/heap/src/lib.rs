//! The region heap, its barriers and its collector.
#![allow(dead_code)]

mod cards;
mod config;
pub mod container;
mod copy;
mod handles;
mod heap;
mod layout;
mod log;
mod memory;
mod mutator;
mod object;
mod runtime;
mod statistics;

pub use config::{CARD_SIZES, ConfigError, HeapConfig, Settings};
pub use handles::{GroupId, Handle, WeakHandle};
pub use heap::Heap;
pub use layout::{Layout, ReferenceKind, ReferenceOffsets, Shape};
pub use log::LogConfig;
pub use mutator::{BarrierParameters, Mutator, log_overwritten, mark_card};
pub use object::*;
pub use runtime::{RootVisitor, Runtime, World};
pub use statistics::*;
