//! `Continuation` and `VirtualThread`. The library schedules; the VM only moves frames.

use vm::continuation::{self, Kind};
use vm::{Exact, ObjRef, Result, Thread, monitor, vm};

use crate::library::differences;
use crate::state::host;
use crate::table::{Table, natives, nothing};

pub(super) const NATIVES: Table = natives! {
    // Where they are not, the library gives each virtual thread an OS thread, whose frames a debugger can work on.
    "jdk/internal/vm/ContinuationSupport" {
        "isSupported0" => |_: &Thread| !vm().is_debuggable(),
    }
    "jdk/internal/vm/Continuation" {
        "registerNatives" => nothing,
        "enterSpecial" => enter,
        "doYield" => |thread: &Exact| continuation::suspend(thread).map(|pinned| pinned as i32),
        "isPinned0" => |thread: &Thread| continuation::pinned(thread).map_or(0, |pinned| pinned as i32),
        "pin" => continuation::pin,
        "unpin" => continuation::unpin,
    }
    "java/lang/VirtualThread" {
        "registerNatives" | "postPinnedEvent" => nothing,
        "notifyJvmtiMount" | "notifyJvmtiUnmount" | "notifyJvmtiHideFrames" | "notifyJvmtiDisableSuspend" => nothing,
        "notifyJvmtiStart" => |thread: &Thread| host().extensions.iter().for_each(|it| it.note_virtual(thread, true)),
        "notifyJvmtiEnd" => |thread: &Thread| host().extensions.iter().for_each(|it| it.note_virtual(thread, false)),
        "takeVirtualThreadListToUnblock" => monitor::take_unblocked,
    }
};

fn enter(thread: &Exact, continuation: ObjRef, _is_started: bool, is_virtual_thread: bool) -> Result<()> {
    continuation::run(thread, continuation, Kind { is_virtual_thread, moves_monitors: !differences::monitors_pin() })
}
