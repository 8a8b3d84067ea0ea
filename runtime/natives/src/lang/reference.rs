//! `java.lang.ref`.

use vm::{Exact, FieldValue, ObjRef, Thread, fields, vm};

use crate::table::{Table, natives, nothing};

pub(super) const NATIVES: Table = natives! {
    "java/lang/ref/Reference" {
        "getAndClearReferencePendingList" => |_: &Thread| vm().heap.take_pending_references(),
        "hasReferencePendingList" => |_: &Thread| vm().heap.has_pending_references(),
        "waitForReferencePendingList" => |thread: &Exact| vm().wait_for_pending_references(thread),
        "refersTo0" => refers_to,
        "clear0" => clear,
    }
    "java/lang/ref/PhantomReference" {
        "refersTo0" => refers_to,
        "clear0" => clear,
    }
    "java/lang/ref/Finalizer" {
        "isFinalizationEnabled" => |_: &Thread| vm::vm().options.finalization,
        "reportComplete" => nothing,
    }
};

/// Unlike `get`, this does not keep the referent alive through a marking in progress.
fn refers_to(_: &Thread, reference: ObjRef, object: Option<ObjRef>) -> bool {
    fields::REFERENT.get(reference) == object
}

/// Nor does this: a store of null needs no card, and the marking barrier would keep the old value.
fn clear(thread: &Thread, reference: ObjRef) {
    // SAFETY: the receiver is a `Reference`.
    unsafe { heap::compress(None).store(thread, reference, fields::REFERENT.offset().bytes()) };
}
