//! The static constraints on code (JVMS 4.9.1): what each instruction must meet, whether or not it is reachable.

use smallvec::SmallVec;

use super::flow::try_each_target;
use super::types::Value;
use super::{Checked, Hierarchy, Rejection, Verified, Verifier};
use crate::bytecode::{self, Instruction, InvokeKind, Switch};
use crate::parse::version;
use crate::pool::Tag;
use crate::{Code, Kind, descriptor};

/// Decodes like `ldc_w`, but only this opcode may load a long or double.
const LDC2_W: u8 = 20;

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Operand,
    Instruction,
    Block,
}

/// Where a method's instructions and basic blocks start, and what its handlers catch.
pub(super) struct Structure {
    /// By bci, and then one for the end of the code.
    marks: Vec<Mark>,
    pub catch_types: Vec<Value>,
}

impl Structure {
    pub fn starts_instruction(&self, bci: usize) -> bool {
        bci < self.marks.len() - 1 && self.marks[bci] != Mark::Operand
    }

    pub fn starts_block(&self, bci: usize) -> bool {
        self.marks[bci] == Mark::Block
    }

    fn check_targets(&self, instruction: Instruction) -> Checked {
        try_each_target(instruction, |target| {
            ensure!(self.starts_instruction(target), "Illegal target of jump or branch");
            Ok(())
        })
    }
}

impl<H: Hierarchy> Verifier<'_, H> {
    /// Checks all the static constraints.
    pub(super) fn check_structure(&mut self, code: &Code) -> Verified<H, Structure> {
        let structure = self.find_structure(code)?;
        for (bci, instruction, next) in bytecode::instructions(&code.bytecode) {
            self.bci = bci;
            self.check_operands(instruction, code, next)?;
            structure.check_targets(instruction)?;
        }
        Ok(structure)
    }

    /// Checks that the code decodes and that the handlers fit it, but no operand.
    pub(super) fn find_structure(&mut self, code: &Code) -> Verified<H, Structure> {
        let length = code.bytecode.len();
        let mut structure = Structure { marks: vec![Mark::Operand; length + 1], catch_types: Vec::new() };
        let mut branches = SmallVec::<[_; 16]>::new();
        let mut count = 0;
        self.bci = 0;
        while self.bci < length {
            let (instruction, next) =
                bytecode::try_decode(&code.bytecode, self.bci).ok_or_else(|| Rejection::new("Bad instruction"))?;
            structure.marks[self.bci] = Mark::Instruction;
            instruction.for_each_target(|target| branches.push((target as usize, next)));
            (self.bci, count) = (next, count + 1);
        }
        for (target, next) in branches {
            if structure.starts_instruction(target) {
                structure.marks[target] = Mark::Block;
            }
            structure.marks[next] = Mark::Block;
        }
        self.check_handlers(code, &mut structure)?;
        // For the analyses, which keep up to a bit for each slot at each instruction.
        self.charge(count * (usize::from(code.max_locals) + usize::from(code.max_stack)) / 16)?;
        Ok(structure)
    }

    fn check_handlers(&mut self, code: &Code, structure: &mut Structure) -> Verified<H> {
        for entry in &code.handlers {
            for (role, bci) in [("start_pc", entry.start), ("end_pc", entry.end), ("handler_pc", entry.handler)] {
                let bci = usize::from(bci);
                // The format checks allow only `end_pc` to be the code's length.
                if bci < code.bytecode.len() && !structure.starts_instruction(bci) {
                    return Err(Rejection::format_error(format_args!("Illegal exception table {role} {bci}")).into());
                }
                structure.marks[bci] = Mark::Block;
            }
            self.bci = entry.handler.into();
            let caught = if entry.catch_type == 0 { Value::THROWABLE } else { self.names.class_at(entry.catch_type) };
            self.require_assignable(caught, Value::THROWABLE, "Catch type is not a subclass of Throwable")?;
            structure.catch_types.push(caught);
        }
        Ok(())
    }

    pub(super) fn check_constant(&self, index: u16, allowed: &[Tag]) -> Checked {
        ensure!(allowed.contains(&self.pool.tag(index)), "Illegal type at constant pool entry {index}");
        Ok(())
    }

    fn class_dimensions(&self, index: u16) -> Checked<usize> {
        self.check_constant(index, &[Tag::Class])?;
        Ok(descriptor::dimensions(self.pool.class_name(index)))
    }

    /// Checks all but the branch targets of the current instruction, which ends at `next`.
    pub(super) fn check_operands(&mut self, instruction: Instruction, code: &Code, next: usize) -> Checked {
        use Instruction::*;
        let bytes = &code.bytecode[self.bci..next];
        let check_local = |index: u16, kind: Kind| -> Checked {
            ensure!(usize::from(index) + kind.slots() <= code.max_locals.into(), "Illegal local variable number");
            Ok(())
        };
        match instruction {
            Load(kind, index) | Store(kind, index) => check_local(index, kind)?,
            Increment(index, _) | Ret(index) => check_local(index, Kind::Int)?,
            Ldc(index) => {
                let slots = if bytes[0] == LDC2_W { 2 } else { 1 };
                let is_too_new = self.pool.tag(index) == Tag::Class && self.class.major < version::JAVA_5;
                let fits = self.pool.loadable_kind(index).is_some_and(|kind| kind.slots() == slots);
                ensure!(fits && !is_too_new, "Illegal type at constant pool entry {index}");
            }
            Switch(switch) => self.check_switch(switch, bytes)?,
            GetStatic(index) | PutStatic(index) | GetField(index) | PutField(index) => {
                self.check_constant(index, &[Tag::Field])?;
            }
            Invoke(kind, index) => self.check_invoke(kind, index, bytes)?,
            InvokeDynamic(index) => {
                self.check_constant(index, &[Tag::InvokeDynamic])?;
                ensure!(bytes[3..] == [0, 0], "Third and fourth operand bytes of invokedynamic must be zero");
                ensure!(!self.pool.name_and_type(index).0.starts_with(b"<"), "Illegal call to internal method");
            }
            New(index) => {
                ensure!(self.class_dimensions(index)? == 0, "Illegal new instruction");
            }
            NewReferenceArray(index) => {
                ensure!(
                    self.class_dimensions(index)? < descriptor::MAX_DIMENSIONS,
                    "Illegal anewarray instruction, array has more than 255 dimensions"
                );
            }
            NewMultiArray(index, count) => {
                let fits = (1..=self.class_dimensions(index)?).contains(&count.into());
                ensure!(fits, "Illegal dimension in multianewarray instruction: {count}");
            }
            CheckCast(index) | InstanceOf(index) => self.check_constant(index, &[Tag::Class])?,
            _ => {}
        }
        Ok(())
    }

    fn check_switch(&self, switch: Switch, bytes: &[u8]) -> Checked {
        let padding = &bytes[1..4 - self.bci % 4];
        let is_padded = self.class.major >= version::JAVA_7 || padding.iter().all(|&byte| byte == 0);
        ensure!(is_padded, "Nonzero padding byte in lookupswitch or tableswitch");
        ensure!(switch.cases().is_sorted_by(|a, b| a.0 < b.0), "Bad lookupswitch instruction");
        Ok(())
    }

    fn check_invoke(&mut self, kind: InvokeKind, index: u16, bytes: &[u8]) -> Checked {
        let allowed: &[Tag] = match kind {
            InvokeKind::Interface => &[Tag::InterfaceMethod],
            InvokeKind::Special | InvokeKind::Static if self.class.major >= version::JAVA_8 => {
                &[Tag::Method, Tag::InterfaceMethod]
            }
            _ => &[Tag::Method],
        };
        self.check_constant(index, allowed)?;
        let (name, descriptor) = self.pool.name_and_type(index);
        let is_callable = !name.starts_with(b"<") || (kind == InvokeKind::Special && name == "<init>");
        ensure!(is_callable, "Illegal call to internal method");
        if kind == InvokeKind::Interface {
            self.charge(descriptor.len())?;
            let slots = 1 + descriptor::parameter_slots(descriptor);
            ensure!(usize::from(bytes[3]) == slots, "Inconsistent args count operand in invokeinterface");
            ensure!(bytes[4] == 0, "Fourth operand byte of invokeinterface must be zero");
        }
        Ok(())
    }
}
