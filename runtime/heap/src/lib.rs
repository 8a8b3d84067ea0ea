//! The region heap, its barriers and its collector.
//!
//! The heap is one reserved range, cut into regions. The collector is generational, moving and mostly concurrent:
//!
//! 1. Threads allocate in eden by bumping a pointer (`mutator`, `allocate`). An object of half a region or more is
//!    *humongous*: it gets old regions of its own.
//! 2. A store that may make an old object point elsewhere marks and logs its card (`mutator`). Background threads
//!    file the logged cards in remembered sets (`refine`).
//! 3. When eden is full, a pause copies the live young objects to survivor or old regions, starting from the threads,
//!    the handles and the remembered cards (`evacuate`). Objects that are pinned, or find no room, stay in place.
//! 4. When the old generation has grown enough, such a pause also starts marking it, which goes on beside the program
//!    and ends in a remark pause (`mark`). Dead objects then become fillers, and the emptiest regions get remembered
//!    sets.
//! 5. The next few pauses are *mixed*: they evacuate some of those regions too (`policy`).
//! 6. If all that leaves no room, a full collection marks the whole heap and slides it together (`compact`).
//!
//! `pause` puts the steps in order, `space` holds the tables that they share, and `verify` states their invariants
//! as checks. The VM is known only through [`Runtime`] and [`World`].

mod allocate;
mod compact;
mod config;
mod console;
pub mod container;
mod copy;
mod evacuate;
mod fence;
mod handles;
mod heap;
mod layout;
mod log;
mod mark;
mod memory;
mod mutator;
mod object;
mod operating;
mod pause;
mod policy;
mod references;
mod refine;
mod roots;
mod runtime;
mod snapshot;
mod space;
mod statistics;
mod verify;
mod work_list;
mod workers;

pub use allocate::MOST_BYTES_BETWEEN_PAUSES;
pub use config::{CARD_SIZES, ConfigError, HeapConfig, Settings};
pub use console::Console;
pub use fence::{can_fence_all_threads, fence_all_threads};
pub use handles::{GroupId, Handle, WeakHandle};
pub use heap::Heap;
pub use layout::{Layout, ReferenceKind, ReferenceOffsets, Shape};
pub use log::{LogConfig, LogOption, Rotation};
pub use mutator::{BarrierParameters, Mutator, log_overwritten, mark_card};
pub use object::*;
pub use runtime::{RootVisitor, Runtime, World};
pub use snapshot::Snapshot;
pub use statistics::*;
