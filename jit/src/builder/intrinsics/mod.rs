//! Methods of the JDK that the compiler knows better than their bytecode says, or that have none.

use vm::{Class, Method};

use super::paths::Arms;
use super::{Builder, Step};
use crate::ir::{Identity, Op, Reference, Storage, Type, UnaryOp, Value};

impl Builder<'_> {
    /// Does the work of a call of `method`, or with `None` leaves it to be inlined or called.
    ///
    /// The arguments are off the stack, a receiver is not null, and a static method's class is initialized. A guard
    /// runs the invoke instruction again, so it must come before any side effect.
    pub(super) fn intrinsic(&mut self, method: &'static Method, arguments: &[Value]) -> Step<Option<Arms>> {
        if !method.class().loader().is_boot() {
            return Ok(None);
        }
        let result = match (&**method.class().name(), &**method.name()) {
            (b"java/lang/Object", b"getClass") => Some(self.mirror_of_class_of(arguments[0])),
            (b"java/lang/Math" | b"java/lang/StrictMath", b"sqrt") => {
                Some(self.op(Op::Unary(UnaryOp::Sqrt), Type::F64, arguments))
            }
            (b"java/lang/ref/Reference", b"reachabilityFence") => {
                self.op(Op::KeepAlive, Type::Void, arguments);
                None
            }
            _ => return Ok(None),
        };
        self.only(result).map(Some)
    }

    fn mirror_of_class_of(&mut self, object: Value) -> Value {
        if let Some(class) = self.ssa.exact_class(object) {
            return self.object_constant(Some(class.object()));
        }
        let id = self.op(Op::ClassOf, Type::I32, &[object]);
        let class = self.op(Op::ClassAddress, Type::I64, &[id]);
        let handle = self.load_immutable(Storage::I64, class, std::mem::offset_of!(Class, mirror));
        let mirror = self.load_immutable(Storage::WideRef, handle, 0);
        self.ssa.graph.declared[mirror] = Reference::exactly(Identity(vm::classes::CLASS.loaded()));
        mirror
    }
}
