//! The types of the locals and the operand stack at one instruction.

use super::types::Value;
use super::{Checked, Rejection};
use crate::bytecode::StackOp;
use crate::{Code, Kind};

#[derive(Clone)]
pub(super) struct Frame {
    /// Those past the end are `Top`. Indices are known to be below `max_locals`.
    pub locals: Vec<Value>,
    pub stack: Vec<Value>,
    /// In a constructor that has yet to call another.
    pub this_is_uninitialized: bool,
    max_stack: usize,
}

/// A frame that is stored elsewhere.
#[derive(Clone, Copy)]
pub(super) struct FrameView<'a> {
    pub locals: &'a [Value],
    pub stack: &'a [Value],
    pub this_is_uninitialized: bool,
}

impl FrameView<'_> {
    pub fn local(&self, index: usize) -> Value {
        self.locals.get(index).copied().unwrap_or(Value::Top)
    }

    pub fn slots(&self) -> usize {
        self.locals.len() + self.stack.len()
    }
}

impl Frame {
    pub fn new(code: &Code) -> Frame {
        let [locals, stack] = [code.max_locals, code.max_stack].map(|slots| Vec::with_capacity(slots.min(16).into()));
        Frame { locals, stack, this_is_uninitialized: false, max_stack: code.max_stack.into() }
    }

    pub fn view(&self) -> FrameView<'_> {
        FrameView { locals: &self.locals, stack: &self.stack, this_is_uninitialized: self.this_is_uninitialized }
    }

    pub fn become_copy_of(&mut self, other: FrameView) {
        other.locals.clone_into(&mut self.locals);
        other.stack.clone_into(&mut self.stack);
        self.this_is_uninitialized = other.this_is_uninitialized;
    }

    pub fn append_local(&mut self, value: Value) {
        self.locals.push(value);
        if value.is_wide() {
            self.locals.push(Value::Top);
        }
    }

    pub fn load(&self, kind: Kind, index: u16) -> Checked<Value> {
        let value = self.view().local(index.into());
        if value.kind() != Some(kind) {
            return Err(Rejection::because("Bad local variable type", format!("Local {index} holds no {kind:?}")));
        }
        Ok(value)
    }

    pub fn store(&mut self, index: u16, value: Value) {
        let index = usize::from(index);
        let end = index + 1 + usize::from(value.is_wide());
        if self.locals.len() < end {
            self.locals.resize(end, Value::Top);
        }
        if index > 0 && self.locals[index - 1].is_wide() {
            self.locals[index - 1] = Value::Top;
        }
        self.locals[end - 1] = Value::Top;
        self.locals[index] = value;
    }

    #[inline]
    pub fn push(&mut self, value: Value) -> Checked {
        self.stack.push(value);
        if value.is_wide() {
            self.stack.push(Value::SecondHalf);
        }
        ensure!(self.stack.len() <= self.max_stack, "Operand stack overflow");
        Ok(())
    }

    /// Pops a value of this kind. A reference may be uninitialized.
    #[inline]
    pub fn pop(&mut self, kind: Kind) -> Checked<Value> {
        ensure!(self.stack.len() >= kind.slots(), "Operand stack underflow");
        let rest = self.stack.len() - kind.slots();
        let value = self.stack[rest];
        if value.kind() != Some(kind) {
            return Err(Rejection::because(
                "Bad type on operand stack",
                format!("Stack slot {rest} holds no {kind:?}"),
            ));
        }
        self.stack.truncate(rest);
        Ok(value)
    }

    pub fn shuffle(&mut self, op: StackOp) -> Checked {
        let (count, order) = op.shuffle();
        ensure!(self.stack.len() >= count, "Operand stack underflow");
        let rest = self.stack.len() - count;
        let mut popped = [Value::Top; 4];
        popped[..count].copy_from_slice(&self.stack[rest..]);
        // Wherever the result starts a new run of slots, it must not start inside a long or double.
        let splits_a_value = [0].iter().chain(order.first()).any(|&start| popped[start] == Value::SecondHalf);
        ensure!(!splits_a_value && !popped[..count].contains(&Value::Top), "Bad type on operand stack");
        self.stack.truncate(rest);
        self.stack.extend(order.iter().map(|&index| popped[index]));
        ensure!(self.stack.len() <= self.max_stack, "Operand stack overflow");
        Ok(())
    }

    pub fn replace(&mut self, old: Value, new: Value) {
        self.locals.iter_mut().chain(&mut self.stack).filter(|slot| **slot == old).for_each(|slot| *slot = new);
    }
}
