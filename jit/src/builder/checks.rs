//! Guesses, and the checks that bytecodes make.
//!
//! A guess needs no argument: its guard tests the very value that the code goes on with.

use super::{Builder, Step, Stop, routines, unless_ended};
use crate::ir::{Condition, Guess, Identity, Node, Op, Reason, Routine, Test, Type, Value};
use crate::simplify::Decision;

/// The share of a check's runs that is taken to fail, once it has failed at all.
const FAILING_SHARE: f32 = 0.001;
/// And if the program expects that, and does not look at the exception.
const IGNORED_SHARE: f32 = 0.1;
/// A method whose code has been discarded this often leaves out only paths that had many chances to run.
const WARY_AFTER: u32 = 3;
const MANY_CHANCES: u32 = 1000;
/// And after this many times, none.
const STOP_SKIPPING_AFTER: u32 = 12;

impl Builder<'_> {
    pub(super) fn guess(&self, reason: Reason) -> Guess {
        Guess { method: Identity(self.here.method), bci: self.here.bci, reason }
    }

    /// Whether the present instruction may be compiled on this guess.
    pub(super) fn may_guess(&self, reason: Reason) -> bool {
        !(self.request.has_failed)(self.guess(reason))
    }

    /// Whether to leave out a path that was not taken in so many runs of the present instruction.
    pub(super) fn may_skip_path(&self, runs: u32) -> bool {
        let needed = if self.request.recompilations < WARY_AFTER { 1 } else { MANY_CHANCES };
        runs >= needed && self.request.recompilations < STOP_SKIPPING_AFTER && self.may_guess(Reason::Unreached)
    }

    /// Whether the present instruction has ever thrown.
    pub(super) fn has_thrown(&self) -> bool {
        self.profile().is_some_and(|profile| profile.threw(self.here.bci))
    }

    /// Goes on only if the test holds; otherwise the interpreter runs the present instruction again.
    pub(super) fn guard(&mut self, test: Test, reason: Reason) -> Step {
        match self.ssa.decide(test) {
            Decision::Known(true) => {}
            Decision::Known(false) => return Err(self.deoptimize(reason)),
            Decision::Open(Test { condition, a, b }) => {
                let node = Node::new(Op::Guard(condition, self.guess(reason)), Type::Void, &[a, b]);
                let state = self.state_for_guard();
                self.add(node.with_state(state));
            }
        }
        Ok(())
    }

    pub(super) fn deoptimize(&mut self, reason: Reason) -> Stop {
        let state = self.state_for_guard();
        let exit = self.end_block(Op::Deoptimize(self.guess(reason)), &[]);
        self.ssa.graph[exit].state = Some(state);
        Stop::Ended
    }

    /// Leaves a site that is not resolved to the interpreter, if the profile says that it has never run.
    pub(super) fn skip_if_never_run(&mut self) -> Step {
        if self.profile().is_some() && !self.has_thrown() && self.may_guess(Reason::Unresolved) {
            return Err(self.deoptimize(Reason::Unresolved));
        }
        Ok(())
    }

    /// Goes on only if the test holds; otherwise `thrower` throws, given the arguments.
    pub(super) fn check(&mut self, test: Test, reason: Reason, thrower: &'static Routine, arguments: &[Value]) -> Step {
        if self.ssa.decide(test) == Decision::Known(true) {
            return Ok(());
        }
        if !self.has_thrown() && self.may_guess(reason) {
            return self.guard(test, reason);
        }
        let ignoring = routines::classes_thrown_by(thrower).and_then(|classes| self.handler_that_ignores(classes));
        let [holds, fails] = self.fork(test, 1.0 - if ignoring.is_some() { IGNORED_SHARE } else { FAILING_SHARE });
        if let Some(fails) = fails {
            self.resume(fails);
            match (ignoring, self.ssa.null()) {
                (Some(handler), null) => self.enter_handler(handler, null),
                (None, _) => _ = unless_ended(self.throw_from(thrower, arguments))?,
            }
        }
        self.resume(holds.ok_or(Stop::Ended)?);
        Ok(())
    }

    pub(super) fn is_not_null(&mut self, object: Value) -> Test {
        Test::new(Condition::Ne, object, self.ssa.null())
    }

    pub(super) fn is_not_zero(&mut self, integer: Value) -> Test {
        Test::new(Condition::Ne, integer, self.ssa.graph.zero(self.ssa.graph[integer].ty))
    }

    pub(super) fn check_not_null(&mut self, object: Value) -> Step {
        if self.ssa.reference(object).non_null {
            return Ok(());
        }
        let test = self.is_not_null(object);
        self.check(test, Reason::NullCheck, &routines::THROW_NULL_POINTER, &[])
    }
}
