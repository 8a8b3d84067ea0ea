//! What any object has, and threads and references.

use std::mem::offset_of;

use heap::header;
use vm::{Thread, classes, fields};

use super::{Builder, Expansion, Site};
use crate::ir::{Access, BinaryOp, Condition, Identity, Location, Op, Reference, Storage, Type, Value};

impl Builder<'_> {
    /// `Object`, `System`, `Thread` and `Reference`.
    pub(super) fn on_objects(&mut self, site @ Site { method, name, arguments }: Site) -> Expansion {
        let result = match name {
            b"reachabilityFence" => {
                self.op(Op::KeepAlive, Type::Void, arguments);
                return self.gives_nothing();
            }
            _ if !method.is_native() => return Ok(None),
            b"getClass" => self.mirror_of_class_of(arguments[0]),
            b"hashCode" | b"identityHashCode" => return self.unless_null(arguments[0], |it| it.identity_hash(site)),
            b"clone" => return self.clone_array(site),
            b"arraycopy" => return self.array_copy(site),
            b"currentThread" | b"currentCarrierThread" => {
                let thread = self.op(Op::CurrentThread, Type::I64, &[]);
                let object = self.load_immutable(Storage::WideRef, thread, offset_of!(Thread, object));
                self.ssa.graph.declared[object] = Reference::instance_of(Identity(classes::THREAD.loaded()));
                object
            }
            b"refersTo0" => {
                let referent = self.load_anything(Storage::Ref, arguments[0], fields::REFERENT.offset().bytes());
                self.op(Op::Compare(Condition::Eq), Type::I32, &[referent, arguments[1]])
            }
            _ => return Ok(None),
        };
        self.gives(result)
    }

    /// A load that the optimizer leaves where it is.
    pub(super) fn load_anything(&mut self, storage: Storage, object: Value, offset: usize) -> Value {
        let access = Access { storage, location: Location::Any, offset: offset as i32, shift: 0, ordered: false };
        self.op(Op::Load(access), storage.ty(), &[object])
    }

    fn identity_hash(&mut self, site: Site) -> Expansion {
        let word = self.load_anything(Storage::I64, site.arguments[0], 0);
        let shifted = self.ssa.binary_with(BinaryOp::UnsignedShr, word, header::HASH_SHIFT.into());
        let low_half = self.ssa.cast(shifted, Type::I32);
        let hash = self.ssa.binary_with(BinaryOp::And, low_half, header::HASH_MASK as i64);
        let is_assigned = self.is_not_zero(hash);
        self.or_call(site, is_assigned, |builder| builder.gives(hash))
    }
}
