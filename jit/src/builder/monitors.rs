//! Monitors. [`super::flow`] has checked that they are balanced in number; a guard checks that they are in order.

use super::flow::UNBALANCED;
use super::{Builder, Step};
use crate::ir::{Condition, Node, Op, Reason, StateId, Test, Type, Value};

impl Builder<'_> {
    pub(super) fn monitor_enter(&mut self) -> Step {
        let object = self.pop();
        self.check_not_null(object)?;
        self.here.frame.monitors.push(object);
        let state = self.state_at(self.here.next_bci);
        self.lock(object, state);
        Ok(())
    }

    pub(super) fn monitor_exit(&mut self) -> Step {
        let (object, held) = (self.pop(), *self.here.frame.monitors.last().ok_or(UNBALANCED)?);
        if object != held && !self.may_guess(Reason::BalancedMonitors) {
            return Err(UNBALANCED.into());
        }
        self.guard(Test::new(Condition::Eq, object, held), Reason::BalancedMonitors)?;
        self.here.frame.monitors.pop();
        self.op(Op::MonitorExit, Type::Void, &[held]);
        Ok(())
    }

    /// At the start of a synchronized method, takes its monitor, unless a method into which it is inlined has it.
    pub(super) fn lock_for_method(&mut self) {
        let method = self.here.method;
        if method.is_synchronized() {
            let object = match method.is_static() {
                true => self.object_constant(Some(method.class().object())),
                false => self.here.frame.slots[0].expect("there is a receiver"),
            };
            self.here.frame.monitors.push(object);
            self.here.is_lock_elided = self.callers.iter().any(|caller| caller.frame.monitors.contains(&object));
            if !self.here.is_lock_elided {
                let state = self.state_at(0);
                self.lock(object, state);
            }
        }
    }

    /// Releases a synchronized method's monitor. The frame stays as it is, for other paths.
    pub(super) fn unlock_for_method(&mut self) {
        if self.here.method.is_synchronized() && !self.here.is_lock_elided {
            self.op(Op::MonitorExit, Type::Void, &[self.here.frame.monitors[0]]);
        }
    }

    fn lock(&mut self, object: Value, state: StateId) {
        self.add(Node::new(Op::MonitorEnter, Type::Void, &[object]).with_state(state));
        self.guard_state = Some(state);
    }
}
