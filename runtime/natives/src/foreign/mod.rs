//! The foreign linker of JDK 21 and later.
//!
//! The library turns each argument and result into primitives, and says in which register or stack word each lies. Here
//! those [`Place`](places::Place)s are interpreted, so no code is generated. Compiled code calls most functions by itself.

mod downcall;
mod places;
mod upcall;

pub(crate) use downcall::{direct_downcall, downcall};
use vm::Thread;

use crate::table::{Table, natives, nothing};

pub(crate) const NATIVES: Table = natives! {
    "jdk/internal/vm/ForeignLinkerSupport" {
        "isSupported0" => |_: &Thread| true,
    }
    "jdk/internal/foreign/abi/NativeEntryPoint" {
        "registerNatives" => nothing,
        "makeDowncallStub" => downcall::make,
        "freeDowncallStub0" => downcall::free,
    }
    "jdk/internal/foreign/abi/UpcallLinker" {
        "registerNatives" => nothing,
        "makeUpcallStub" => upcall::make,
    }
    "jdk/internal/foreign/abi/UpcallStubs" {
        "registerNatives" => nothing,
        "freeUpcallStub0" => upcall::free,
    }
};
