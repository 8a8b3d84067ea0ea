//! Boxing. A box that is only unboxed again ends up with no uses, so that escape analysis removes it.
//!
//! A box's value is final, and the library's cache gives equal values equal boxes, so boxing again gives as good a one.

use vm::Method;

use super::fields::field_access;
use super::paths::Arms;
use super::{Builder, Step};
use crate::ir::{Callee, Identity, Reference, Value};

const BOXES: [&[u8]; 8] = [b"Boolean", b"Byte", b"Character", b"Short", b"Integer", b"Long", b"Float", b"Double"];

pub fn is_boxing(method: &Method) -> bool {
    method.name() == "valueOf"
        && method.argument_count() == 1
        && method.argument_types().all(|argument| argument != vm::Type::Reference)
        && method.class().name().strip_prefix(b"java/lang/").is_some_and(|name| BOXES.contains(&name))
}

impl Builder<'_> {
    pub(super) fn box_value(&mut self, method: &'static Method, value: Value) -> Step<Arms> {
        // Boxing can be done again, so later guards may go back to a state that does not name the box.
        let before = self.state_for_guard();
        let (arms, guard_state) = match self.try_to_inline(method, &[value])? {
            Some(arms) => (arms, Some(before)),
            None => (self.call_out(Callee::Direct(Identity(method)), method, &[value])?, None),
        };
        let boxed = self.join(&arms)?.expect("boxing has a result");
        self.guard_state = guard_state;
        self.ssa.refine_reference(boxed, Reference::exactly(Identity(method.class())));
        let field = method.class().field_named("value").expect("a box has a value");
        self.ssa.note_contents(field_access(&field), boxed, value);
        self.only(Some(boxed))
    }
}
