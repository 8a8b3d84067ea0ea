//! Invoke instructions: finding the methods that a call can reach, from types, the class hierarchy and the profile.
//!
//! A profile is only a hint, which races may have garbled, so each use of it is behind a test. An assumption about the
//! hierarchy holds until a class is linked that breaks it: that stops the world and invalidates the code before the
//! class can have an instance, and installing checks again. A call of a static method asks for its class first, inlined
//! or not.

use classfile::bytecode::InvokeKind;
use classfile::descriptor;
use smallvec::SmallVec;
use vm::resolve::{Call, Dispatch};
use vm::{Class, Method};

use super::paths::Arms;
use super::{Builder, Step, routines, unless_ended, value_type};
use crate::ir::{Assumption, Callee, Identity, Inputs, Op, Reason, Reference, Test, Type, Value};

/// A class is worth a test in front of a dispatch if it takes this share of the calls.
const DOMINANT_CLASS: f32 = 0.2;

/// Receivers that select one method.
#[derive(Clone, Copy)]
struct Case {
    class: &'static Class,
    takes_subclasses: bool,
    /// Their share of the calls.
    share: f32,
    target: &'static Method,
}

impl Builder<'_> {
    /// `kind` is `None` for `invokedynamic`.
    pub(super) fn invoke(&mut self, kind: Option<InvokeKind>, index: u16) -> Step {
        let caller = self.here.method;
        let signature = caller.pool().name_and_type(index).1;
        let has_receiver = kind.is_some_and(|kind| kind != InvokeKind::Static);
        let count = descriptor::parameters(signature).count() + usize::from(has_receiver);
        let mut arguments: Inputs = (0..count).map(|_| self.pop()).collect();
        arguments.reverse();
        let Some(call) = self.request.facts.call_at(caller, kind, self.here.bci, index) else {
            let result = value_type(vm::Type::of(descriptor::result(signature)));
            let arms = self.call_unresolved(kind, index, arguments, result)?;
            return self.proceed(&arms);
        };
        if has_receiver {
            self.check_not_null(arguments[0])?;
        } else {
            self.initialize(call.method.class())?;
        }
        if let Some(appendix) = call.appendix {
            arguments.push(self.object_constant(appendix.get()));
        }
        let arms = self.call(call, &arguments)?;
        self.proceed(&arms)
    }

    fn call_unresolved(
        &mut self,
        kind: Option<InvokeKind>,
        index: u16,
        mut arguments: Inputs,
        result: Type,
    ) -> Step<Arms> {
        self.skip_if_never_run()?;
        let receiver = &arguments[..usize::from(kind.is_some_and(|kind| kind != InvokeKind::Static))];
        let target = self.call_routine(&routines::SELECT, Type::I64, receiver)?;
        let pool = self.here.method.pool();
        if kind.is_none_or(|_| pool.member(index).class_name.starts_with(b"java/lang/invoke/")) {
            let [method, pool_index] = self.site(index);
            let site =
                [method, pool_index, self.ssa.int(routines::site_kind(kind)), self.ssa.int(self.here.bci as i32)];
            arguments.push(self.op(Op::CallLeaf(routines::appendix()), Type::Ref, &site));
        }
        arguments.push(target);
        let state = self.state_in_call();
        let value = self.add_call(Callee::Indirect, result, &arguments, state)?;
        self.only((result != Type::Void).then_some(value))
    }

    /// Calls what `call` selects. A receiver is not null, and a static method's class is initialized.
    pub(super) fn call(&mut self, call: Call, arguments: &[Value]) -> Step<Arms> {
        if call.dispatch == Dispatch::Direct {
            return self.call_checked(call, call.method, arguments);
        }
        let receiver = self.ssa.reference(arguments[0]);
        let method = self.most_specific(call.method, receiver);
        if let Some(target) = self.only_target(method, receiver) {
            return self.call_checked(call, target, arguments);
        }
        let mut arms = Arms::new();
        unless_ended(self.call_by_profile(Call { method, ..call }, arguments, &mut arms))?;
        Ok(arms)
    }

    /// The check comes as late as it can, since a test of the receiver's class makes it needless.
    fn call_checked(&mut self, call: Call, target: &'static Method, arguments: &[Value]) -> Step<Arms> {
        self.check_receiver(call, arguments)?;
        self.call_direct(target, arguments)
    }

    fn check_receiver(&mut self, call: Call, arguments: &[Value]) -> Step {
        let Some(interface) = call.receiver_must_implement else { return Ok(()) };
        let interface = self.class_constant(interface);
        let implements = self.is_instance(arguments[0], interface);
        let test = self.is_not_zero(implements);
        self.check(test, Reason::CastCheck, &routines::THROW_NOT_IMPLEMENTED, &arguments[..1])
    }

    /// A method that, for this receiver, selects the same as `method` does.
    fn most_specific(&self, method: &'static Method, receiver: Reference) -> &'static Method {
        let bound = receiver.class.filter(|bound| !bound.is_interface() && bound.is_subtype_of(method.class()));
        let selected = bound.and_then(|bound| bound.0.peek_select(method));
        let is_equivalent =
            |it: &&Method| !it.class().is_interface() && (it.is_public() || !method.class().is_interface());
        selected.filter(is_equivalent).unwrap_or(method)
    }

    fn only_target(&mut self, method: &'static Method, receiver: Reference) -> Option<&'static Method> {
        if let Some(class) = receiver.class.filter(|_| receiver.exact) {
            return select(class.0, method);
        }
        if method.class().is_interface() || method.is_abstract() {
            return None;
        }
        if method.is_statically_bound() || receiver.class.is_some_and(|class| class.is_array()) {
            return Some(method);
        }
        if !method.is_overridden() {
            self.assume(Assumption::NotOverridden(Identity(method)));
            return Some(method);
        }
        let class = receiver.class.filter(|class| class.is_concrete() && class.subclasses().is_empty())?;
        let target = select(class.0, method).filter(|_| self.request.use_profile)?;
        self.assume(Assumption::NoSubclass(class));
        Some(target)
    }

    /// The receivers that the profile saw, the commonest first, and whether it saw no others.
    fn profiled_cases(&self, method: &'static Method, receiver: Value) -> (SmallVec<[Case; 2]>, bool) {
        let Some(seen) = self.seen_classes() else { return (SmallVec::new(), false) };
        let (mut cases, mut is_complete) = (SmallVec::new(), seen.is_complete);
        for &(class, share) in seen.classes.iter().filter(|seen| self.may_be_of(receiver, seen.0)) {
            match select(class, method) {
                Some(target) => cases.push(Case { class, takes_subclasses: false, share, target }),
                None => is_complete = false,
            }
        }
        // Classes that inherit one method need one test and one copy of it, and bring their siblings with them.
        if let [first @ Case { target, .. }, second] = cases[..]
            && second.target == target
            && !target.class().is_interface()
            && !target.is_overridden()
            && select(target.class(), method) == Some(target)
        {
            let share = (1.0 + first.share + second.share) / 2.0;
            cases = SmallVec::from_elem(Case { class: target.class(), takes_subclasses: true, share, target }, 1);
        }
        (cases, is_complete)
    }

    fn is_case(&mut self, receiver: Value, case: Case) -> Test {
        if !case.takes_subclasses {
            return self.has_class(receiver, case.class);
        }
        self.assume(Assumption::NotOverridden(Identity(case.target)));
        let class = self.class_constant(case.class);
        let is_instance = self.is_instance(receiver, class);
        self.is_not_zero(is_instance)
    }

    /// Tests for the classes that the profile saw, so as to inline their methods, and dispatches for the rest.
    fn call_by_profile(&mut self, call: Call, arguments: &[Value], arms: &mut Arms) -> Step {
        let (method, receiver) = (call.method, arguments[0]);
        let (mut cases, mut is_complete) = self.profiled_cases(method, receiver);
        let has_short_way = |target: &Method| target.kernel().is_some() || vm::vm().host.is_linked_to_c(target);
        let is_inlined =
            |case: &Case| has_short_way(case.target) || self.would_inline(case.target, arguments, case.share).is_ok();
        let reason = match cases[..] {
            [Case { takes_subclasses: true, .. }] => Reason::ProfiledMethod,
            [_] => Reason::ProfiledClass,
            _ => Reason::ProfiledClasses,
        };
        if !is_complete || !self.may_guess(reason) || !cases.iter().any(is_inlined) {
            // A test that usually passes is cheaper than the dispatch of an interface's method.
            let saves_dispatch = |share: f32| method.class().is_interface() && share > 2.0 * DOMINANT_CLASS;
            cases.retain(|case| saves_dispatch(case.share) || (case.share >= DOMINANT_CLASS && is_inlined(case)));
            is_complete = false;
        }
        let mut remaining = 1.0f32;
        for (index, &case) in cases.iter().enumerate() {
            let test = self.is_case(receiver, case);
            let others = if is_complete && index + 1 == cases.len() {
                self.guard(test, reason)?;
                None
            } else {
                let Ok(others) = self.fork_off(test, (case.share / remaining).clamp(0.01, 0.99)) else { continue };
                others
            };
            arms.extend(unless_ended(self.call_checked(call, case.target, arguments))?.into_iter().flatten());
            let Some(others) = others else { return Ok(()) };
            self.resume(others);
            remaining = (remaining - case.share).max(0.01);
        }
        self.log_inlining(method, "not inlined: it has several targets");
        self.check_receiver(call, arguments)?;
        self.try_identity_hash(method, receiver, arms)?;
        let callee = if method.class().is_interface() { Callee::Interface } else { Callee::Virtual };
        arms.extend(self.call_out(callee(Identity(method)), method, arguments)?);
        Ok(())
    }

    /// Calls exactly this method: as an intrinsic, inlined, or for real.
    pub(super) fn call_direct(&mut self, method: &'static Method, arguments: &[Value]) -> Step<Arms> {
        // If an agent diverts the method later, the VM discards this code.
        if method.class().loader().is_boot() && !method.is_diverted() {
            if let Some(arms) = self.intrinsic(method, arguments)? {
                self.log_inlining(method, "intrinsic");
                self.ssa.graph.stood_in_for.push(Identity(method));
                return Ok(arms);
            }
            if super::boxes::is_boxing(method) {
                self.ssa.graph.stood_in_for.push(Identity(method));
                return self.box_value(method, arguments[0]);
            }
        }
        if let Some(arms) = self.call_jni(method, arguments)? {
            return Ok(arms);
        }
        match self.try_to_inline(method, arguments)? {
            Some(arms) => Ok(arms),
            None => self.call_out(Callee::Direct(Identity(method)), method, arguments),
        }
    }

    pub(super) fn call_out(&mut self, callee: Callee, method: &'static Method, arguments: &[Value]) -> Step<Arms> {
        let (ty, state) = (value_type(method.result()), self.state_in_call());
        let result = self.add_call(callee, ty, arguments, state)?;
        // A linker's descriptor is erased.
        if method.linker().is_none() {
            self.declare(result, method.class(), descriptor::result(method.descriptor()));
        }
        self.only((ty != Type::Void).then_some(result))
    }
}

/// What a call of `method` runs on an instance of `class`, unless it throws.
fn select(class: &'static Class, method: &'static Method) -> Option<&'static Method> {
    let selected = class.is_subtype_of(method.class()).then(|| class.peek_select(method)).flatten();
    selected.filter(|selected| !selected.is_abstract())
}
