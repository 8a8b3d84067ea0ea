//! The edges out of an instruction, which type checking and inference follow alike.

use super::frame::{Frame, FrameView};
use super::structure::Structure;
use super::{Hierarchy, Method, Verified, Verifier};
use crate::Code;
use crate::bytecode::Instruction;

pub(super) fn try_each_target<E>(
    instruction: Instruction,
    mut visit: impl FnMut(usize) -> Result<(), E>,
) -> Result<(), E> {
    let mut outcome = Ok(());
    instruction.for_each_target(|target| {
        if outcome.is_ok() {
            outcome = visit(target as usize);
        }
    });
    outcome
}

impl<H: Hierarchy> Verifier<'_, H> {
    /// Shows `visit` each handler of the current instruction, with the frame that it would start from. The answer is
    /// the same until the locals change or a block starts.
    pub(super) fn for_each_handler(
        &mut self,
        code: &Code,
        structure: &Structure,
        frame: FrameView,
        mut visit: impl FnMut(&mut Self, FrameView, usize) -> Verified<H>,
    ) -> Verified<H> {
        self.charge(code.handlers.len())?;
        for (entry, &caught) in code.handlers.iter().zip(&structure.catch_types) {
            if entry.covers(self.bci) {
                ensure!(code.max_stack > 0, "Operand stack overflow");
                // For the analyses, which keep the edge.
                self.charge_for_keeping(2)?;
                visit(self, FrameView { stack: &[caught], ..frame }, entry.handler.into())?;
            }
        }
        Ok(())
    }

    /// Executes one instruction, and tells whether it may have changed the locals.
    pub(super) fn step(
        &mut self,
        instruction: Instruction,
        method: &Method,
        structure: &Structure,
        frame: &mut Frame,
        visit_handler: impl FnMut(&mut Self, FrameView, usize) -> Verified<H>,
    ) -> Verified<H, bool> {
        let this_is_uninitialized = frame.this_is_uninitialized;
        self.execute(instruction, method, frame)?;
        if !method.code.handlers.is_empty() && self.initializes(instruction) {
            // A constructor may throw halfway, so a handler can count on neither state of the object.
            let after = FrameView { this_is_uninitialized, ..frame.view() };
            self.for_each_handler(method.code, structure, after, visit_handler)?;
            return Ok(true);
        }
        Ok(matches!(instruction, Instruction::Store(..) | Instruction::New(_)))
    }
}
