//! Objects: their making, and tests of their classes.
//!
//! An object's class never changes, so a test of it holds for good. `NoSubclass` is kept true as `calls` says.

use smallvec::SmallVec;
use vm::{Class, ClassId};

use super::paths::Arms;
use super::{Builder, Step, routines};
use crate::ir::{Assumption, Condition, Identity, Node, Op, Reason, Reference, Test, Type, Value};

/// The classes that the profile saw at an instruction.
pub struct Seen {
    /// The commonest first, each with its share.
    pub classes: SmallVec<[(&'static Class, f32); 2]>,
    /// It saw no others.
    pub is_complete: bool,
    saw_null: bool,
}

impl Builder<'_> {
    pub(super) fn new_object(&mut self, index: u16) -> Step<Value> {
        match self.request.facts.class_at(self.here.method.version(), index) {
            Some(class) if class.is_concrete() && !vm::classes::CLASS.is(class) => {
                self.initialize(class)?;
                return Ok(self.allocate(Node::new(Op::New(Identity(class)), Type::Ref, &[])));
            }
            Some(_) => {}
            None => self.skip_if_never_run()?,
        }
        let object = self.call_routine(&routines::NEW, Type::Ref, &[])?;
        self.ssa.graph.declared[object] = Reference::NON_NULL;
        Ok(object)
    }

    /// Adds a `New` or a `NewArray`. The interpreter deals with running out of memory.
    pub(super) fn allocate(&mut self, node: Node) -> Value {
        let node = Node { on_throw: self.on_throw(false), ..node.with_state(self.state_before()) };
        self.add(node)
    }

    pub(super) fn assume(&mut self, assumption: Assumption) {
        if !self.ssa.graph.assumptions.contains(&assumption) {
            self.ssa.graph.assumptions.push(assumption);
        }
    }

    pub(super) fn seen_classes(&self) -> Option<Seen> {
        let receivers = self.profile()?.receivers(self.here.bci)?;
        let total = receivers.classes.iter().map(|entry| entry.1 as f32).sum::<f32>() + receivers.others as f32;
        let mut seen =
            Seen { classes: SmallVec::new(), is_complete: receivers.others == 0, saw_null: receivers.saw_null };
        for (id, count) in receivers.classes.into_iter().filter(|&(id, _)| id != ClassId(0)) {
            // The id may have been given to another class since.
            #[expect(clippy::disallowed_methods, reason = "a test protects each use of the profile")]
            let has_instances = |class: &Class| class.is_concrete() && class.has_reached(vm::ClassState::Linked);
            match Class::with_id(id).filter(|class| class.is_array() || has_instances(class)) {
                Some(class) => seen.classes.push((class, count as f32 / total.max(1.0))),
                None => seen.is_complete = false,
            }
        }
        seen.classes.iter().for_each(|entry| self.retain(entry.0));
        seen.classes.sort_by(|a, b| b.1.total_cmp(&a.1));
        Some(seen)
    }

    /// The object is not null.
    pub(super) fn has_class(&mut self, object: Value, class: &'static Class) -> Test {
        Test::new(Condition::Eq, self.op(Op::ClassOf, Type::I32, &[object]), self.class_constant(class))
    }

    /// 1 if the object, which is not null, is an instance of the class with this id; else 0.
    pub(super) fn is_instance(&mut self, object: Value, class: Value) -> Value {
        let own = self.op(Op::ClassOf, Type::I32, &[object]);
        let is_childless = |class: &Class| !class.is_leaf() && !class.is_array() && class.subclasses().is_empty();
        match self.ssa.graph.as_class(class).filter(|&class| self.ssa.is_instance(object, class).is_none()) {
            Some(known) if self.request.use_profile && known.is_concrete() && is_childless(&known) => {
                self.assume(Assumption::NoSubclass(known));
                self.op(Op::Compare(Condition::Eq), Type::I32, &[own, class])
            }
            _ => self.op(Op::IsSubtype, Type::I32, &[own, class]),
        }
    }

    /// Guards that the object is as the profile has always seen it: not null, and perhaps of one class.
    fn expect_profiled(&mut self, object: Value) -> Step {
        let Some(seen) = self.seen_classes().filter(|seen| !seen.saw_null && !seen.classes.is_empty()) else {
            return Ok(());
        };
        if self.ssa.is_null(object) || !self.may_guess(Reason::NullCheck) {
            return Ok(());
        }
        let test = self.is_not_null(object);
        self.guard(test, Reason::NullCheck)?;
        if let [(class, _)] = seen.classes[..]
            && seen.is_complete
            && self.may_be_of(object, class)
            && self.may_guess(Reason::ProfiledClass)
        {
            let test = self.has_class(object, class);
            self.guard(test, Reason::ProfiledClass)?;
        }
        Ok(())
    }

    /// Whether what is known of the object leaves room for a class that a profile, shared by all callers, names.
    pub(super) fn may_be_of(&self, object: Value, class: &Class) -> bool {
        let known = self.ssa.reference(object);
        known.class.is_none_or(|bound| if known.exact { bound.0 == class } else { class.is_subtype_of(&bound) })
    }

    /// The id of the class that the constant pool names, resolving it on the present path if need be.
    pub(super) fn class_at(&mut self, index: u16) -> Step<Value> {
        if let Some(class) = self.request.facts.class_at(self.here.method.version(), index) {
            return Ok(self.class_constant(class));
        }
        self.skip_if_never_run()?;
        self.call_routine(&routines::CLASS, Type::I32, &[])
    }

    pub(super) fn check_cast(&mut self, index: u16) -> Step<Value> {
        let object = self.pop();
        let class = self.request.facts.class_at(self.here.method.version(), index).map(Identity);
        if class.is_some_and(|class| self.ssa.is_instance(object, class) == Some(true)) {
            return Ok(object);
        }
        self.expect_profiled(object)?;
        let is_object = self.is_not_null(object);
        self.when(is_object, 0.8, |builder| {
            let class = builder.class_at(index)?;
            let fits = builder.is_instance(object, class);
            let test = builder.is_not_zero(fits);
            builder.check(test, Reason::CastCheck, &routines::THROW_CLASS_CAST, &[object, class])
        })?;
        class.inspect(|&class| self.ssa.refine_reference(object, Reference::instance_of(class)));
        Ok(object)
    }

    pub(super) fn instance_of(&mut self, index: u16) -> Step {
        let object = self.pop();
        let class = self.request.facts.class_at(self.here.method.version(), index).map(Identity);
        if class.is_none_or(|class| self.ssa.is_instance(object, class).is_none()) {
            self.expect_profiled(object)?;
        }
        let (is_object, no) = (self.is_not_null(object), self.ssa.int(0));
        let [some, none] = self.fork(is_object, 0.8);
        let mut arms: Arms = none.map(|arm| super::Arm { value: Some(no), ..arm }).into_iter().collect();
        if let Some(arm) = some {
            self.resume(arm);
            if let Some(class) = super::unless_ended(self.class_at(index))? {
                let fits = self.is_instance(object, class);
                arms.push(self.arm_with(fits));
            }
        }
        self.proceed(&arms)
    }
}
