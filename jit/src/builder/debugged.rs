//! The locals that a debugger may ask for. Compiled code keeps them even where the bytecode has no more use for them.

use std::ops::Range;

use classfile::analysis::ReferenceFrames;
use classfile::bytecode::{self, Instruction};
use classfile::{Code, Kind, Type};
use vm::Method;

pub struct Shown {
    pub local: u16,
    pub range: Range<usize>,
    kind: Kind,
}

/// The variables that the class file names, and the parameters that are never assigned. None without a debugger.
pub fn locals(method: &Method, code: &Code) -> Vec<Shown> {
    if !vm::vm().is_debuggable() {
        return Vec::new();
    }
    let is_assigned = |parameter: u16| {
        bytecode::instructions(&code.bytecode).any(|(_, instruction, _)| {
            matches!(instruction, Instruction::Store(kind, local) if usize::from(parameter.wrapping_sub(local)) < kind.slots())
        })
    };
    let mut next = 0;
    let parameters = method.argument_types().filter_map(|ty| {
        let local = next;
        next += ty.slots() as u16;
        (!is_assigned(local)).then_some(Shown { local, range: 0..code.bytecode.len(), kind: ty.kind()? })
    });
    let named = code.local_variables.iter().filter_map(|variable| {
        let (start, kind) = (usize::from(variable.start), Type::of(method.pool().utf8(variable.descriptor)).kind()?);
        Some(Shown { local: variable.slot, range: start..start + usize::from(variable.length), kind })
    });
    parameters.chain(named).collect()
}

/// What those locals hold at `bci`. Nothing has verified the class file's table, so its references are checked here.
pub fn kinds_at(method: &Method, code: &Code, bci: usize) -> Vec<(u16, Kind)> {
    let mut shown = locals(method, code);
    if !shown.is_empty() {
        let references = ReferenceFrames::compute(code, method.pool(), method.descriptor(), method.is_static());
        let is_reference = |local: u16| references.at(bci).local_is_reference(local.into());
        shown.retain(|it| it.range.contains(&bci) && is_reference(it.local) == (it.kind == Kind::Reference));
    }
    shown.into_iter().map(|it| (it.local, it.kind)).collect()
}
