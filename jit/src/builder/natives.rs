//! Calls of C whose arguments all have registers. The code puts them there, and a stub makes the thread safe.
//!
//! To the optimizer these are calls like any other, with a site at which a pause finds the frame. A JNI function's
//! address is read for each call, since C code may register another.

use vm::compiled::abi;
use vm::{Method, ObjRef, Thread, vm};

use super::paths::Arms;
use super::{Builder, Step, unless_ended, value_type};
use crate::ir::{Access, Callee, Condition, Identity, Inputs, Leaf, Location, Op, Reason, Storage, Test, Type, Value};

/// Besides the environment's.
const JNI_INTEGER_REGISTERS: usize = 5;
const FLOAT_REGISTERS: usize = 8;
/// The share of its calls in which a synchronized method is taken to find its monitor busy.
const BUSY_SHARE: f32 = 0.01;

impl Builder<'_> {
    /// None if the method has to be called through the runtime.
    pub(super) fn call_jni(&mut self, method: &'static Method, arguments: &[Value]) -> Step<Option<Arms>> {
        let floats = arguments.iter().filter(|&&argument| self.ssa.graph[argument].ty.is_float()).count();
        let integers = arguments.len() - floats + usize::from(method.is_static());
        let fits = integers <= JNI_INTEGER_REGISTERS && floats <= FLOAT_REGISTERS;
        if !fits || !vm().host.is_linked_to_c(method) || !self.may_guess(Reason::Intrinsic) {
            return Ok(None);
        }
        let mut address = self.method_constant(method);
        for offset in [abi::NATIVE_DATA, 0] {
            address = self.op(Op::Load(Access::plain(Storage::I64, Location::Native, offset)), Type::I64, &[address]);
            let is_linked = Test::new(Condition::Ne, address, self.ssa.long(0));
            self.guard(is_linked, Reason::Intrinsic)?;
        }
        let mirror = method.is_static().then(|| self.object_constant(Some(method.class().object())));
        let inputs: Inputs = mirror.into_iter().chain(arguments.iter().copied()).chain([address]).collect();
        let mut arms = Arms::new();
        if method.is_synchronized() {
            let is_locked = self.try_to_lock(inputs[0]);
            let [locked, busy] = self.fork(is_locked, 1.0 - BUSY_SHARE).map(|arm| arm.expect("only the leaf can tell"));
            self.resume(busy);
            arms =
                unless_ended(self.call_out(Callee::Direct(Identity(method)), method, arguments))?.unwrap_or_default();
            self.resume(locked);
        }
        arms.extend(self.call_out(Callee::Jni(Identity(method)), method, &inputs)?);
        Ok(Some(arms))
    }

    /// The monitor belongs to the native method's frame, so no state names it. No safepoint comes before the stub has made
    /// that frame, and the stub leaves the monitor again.
    fn try_to_lock(&mut self, object: Value) -> Test {
        extern "C" fn try_enter(object: ObjRef, thread: &Thread) -> u32 {
            vm::monitor::enter_at_once(thread, object).into()
        }
        let address = try_enter as *const () as usize;
        let leaf = Leaf { name: "try_enter", address, reads: true, writes: Some(Location::Any), is_long: false };
        let thread = self.op(Op::CurrentThread, Type::I64, &[]);
        let entered = self.op(Op::CallLeaf(leaf), Type::I32, &[object, thread]);
        self.is_not_zero(entered)
    }

    /// A `linkToNative`, if its entry point is a constant.
    pub(super) fn downcall(&mut self, linker: &'static Method, arguments: &[Value]) -> Step<Option<Arms>> {
        let entry_point = arguments.last().and_then(|&last| self.as_object(last));
        let Some(direct) = entry_point.and_then(|it| vm().host.direct_downcall(it)) else { return Ok(None) };
        self.request.facts.spoil("it calls a C function directly");
        let inputs = [&arguments[1..1 + direct.arguments], &arguments[..1]].concat();
        let (ty, state) = (value_type(linker.result()), self.state_in_call());
        let result = self.add_call(Callee::Foreign { is_critical: direct.is_critical }, ty, &inputs, state)?;
        self.only((ty != Type::Void).then_some(result)).map(Some)
    }
}
