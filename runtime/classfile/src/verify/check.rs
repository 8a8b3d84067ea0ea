//! Verification by type checking (JVMS 4.10.1): one pass, with the stack map giving the frame at each branch target.
//!
//! Faults are looked for in `java`'s order, the tables first and then each instruction whole, so that a method with
//! several gets the same error. A branch target needs no check of its own: a frame stands only at an instruction.

use super::flow::try_each_target;
use super::frame::FrameView;
use super::stack_map::StackMap;
use super::structure::Structure;
use super::{Checked, Hierarchy, Method, Rejection, Verified, Verifier};
use crate::Code;
use crate::bytecode;

impl<'a, H: Hierarchy> Verifier<'a, H> {
    pub(super) fn check_method(&mut self, method: &Method<'a, '_>) -> Verified<H> {
        let code = method.code;
        let structure = self.find_structure(code)?;
        check_variable_ranges(code, &structure)?;
        let mut frame = self.entry_frame(method);
        let map = self.read_stack_map(code, &structure, &frame)?;
        let mut mapped = map.bcis().peekable();
        let match_handler = |verifier: &mut Self, frame: FrameView, handler| {
            verifier.match_target(frame, &map, handler, "Stack map does not match the one at exception handler")
        };

        let (mut falls_in, mut locals_changed) = (true, true);
        for (bci, instruction, next) in bytecode::instructions(&code.bytecode) {
            self.bci = bci;
            if let Some(declared) = mapped.next_if_eq(&bci).and_then(|bci| map.at(bci)) {
                if falls_in {
                    self.match_frame(frame.view(), declared, "Instruction type does not match stack map")?;
                }
                self.charge(declared.slots())?;
                frame.become_copy_of(declared);
                locals_changed = true;
            } else {
                ensure!(falls_in, "Expecting a stack map frame");
            }
            if locals_changed || structure.starts_block(bci) {
                self.for_each_handler(code, &structure, frame.view(), match_handler)?;
            }
            self.check_operands(instruction, code, next)?;
            locals_changed = self.step(instruction, method, &structure, &mut frame, match_handler)?;
            try_each_target(instruction, |target| {
                self.match_target(frame.view(), &map, target, "Inconsistent stackmap frames at branch target")
            })?;
            falls_in = instruction.falls_through();
        }
        ensure!(!falls_in, "Control flow falls through code end");
        Ok(())
    }

    fn match_target(&mut self, frame: FrameView, map: &StackMap, target: usize, problem: &str) -> Verified<H> {
        let declared = map.at(target);
        let declared = declared
            .ok_or_else(|| Rejection::new(format_args!("Expecting a stackmap frame at branch target {target}")))?;
        self.match_frame(frame, declared, format_args!("{problem} {target}"))
    }

    fn match_frame(&mut self, frame: FrameView, declared: FrameView, problem: impl std::fmt::Display) -> Verified<H> {
        self.charge(1 + declared.slots())?;
        if frame.stack.len() != declared.stack.len() {
            return Err(Rejection::because(problem, "The stack's size differs from the stack map's".to_owned()).into());
        }
        if frame.this_is_uninitialized && !declared.this_is_uninitialized {
            return Err(Rejection::because(problem, "The stack map has `this` initialized".to_owned()).into());
        }
        let locals = declared.locals.iter().enumerate().map(|(index, &to)| (frame.local(index), to));
        for (from, to) in locals.chain(frame.stack.iter().copied().zip(declared.stack.iter().copied())) {
            if !self.is_assignable(from, to)? {
                return Err(self.mismatch(from, to, &problem.to_string()));
            }
        }
        Ok(())
    }
}

fn check_variable_ranges(code: &Code, structure: &Structure) -> Checked {
    for variable in &code.local_variables {
        let (start, length) = (usize::from(variable.start), usize::from(variable.length));
        if !structure.starts_instruction(start) {
            return Err(Rejection::format_error(format_args!("Illegal local variable table start_pc {start}")));
        }
        if start + length != code.bytecode.len() && !structure.starts_instruction(start + length) {
            return Err(Rejection::format_error(format_args!("Illegal local variable table length {length}")));
        }
    }
    Ok(())
}
