//! Calls of C whose arguments all have registers. The code puts them there, and a stub makes the thread safe.
//!
//! To the optimizer these are calls like any other, with a site at which a pause finds the frame. A JNI function's
//! address is read for each call, since C code may register another.

use vm::compiled::abi;
use vm::{Method, vm};

use super::paths::Arms;
use super::{Builder, Step, value_type};
use crate::ir::{Access, Callee, Condition, Identity, Inputs, Location, Op, Reason, Storage, Test, Type, Value};

/// Besides the environment's.
const JNI_INTEGER_REGISTERS: usize = 5;
const FLOAT_REGISTERS: usize = 8;

impl Builder<'_> {
    /// None if the method has to be called through the runtime.
    pub(super) fn call_jni(&mut self, method: &'static Method, arguments: &[Value]) -> Step<Option<Arms>> {
        let floats = arguments.iter().filter(|&&argument| self.ssa.graph[argument].ty.is_float()).count();
        let integers = arguments.len() - floats + usize::from(method.is_static());
        let fits = integers <= JNI_INTEGER_REGISTERS && floats <= FLOAT_REGISTERS;
        if !fits || method.is_synchronized() || !vm().host.is_linked_to_c(method) || !self.may_guess(Reason::Intrinsic)
        {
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
        self.call_out(Callee::Jni(Identity(method)), method, &inputs).map(Some)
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
