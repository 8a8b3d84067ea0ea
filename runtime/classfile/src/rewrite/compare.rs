//! Whether two versions of a method do the same, instruction for instruction, although their constant pools differ.

use crate::bytecode::{self, Instruction};
use crate::{ClassFile, Code, Constant};

/// Dynamic constants may nest without end. Those that go deeper than this are taken to differ.
const MAX_DEPTH: u32 = 6;

/// Both are verified code, each with its class file.
pub fn is_same_code((old_file, old): (&ClassFile, &Code), (new_file, new): (&ClassFile, &Code)) -> bool {
    let is_same = |old, new| is_same_constant((old_file, old), (new_file, new), MAX_DEPTH);
    let shape = |code: &Code| (code.bytecode.len(), code.max_locals, code.handlers.len());
    let mut handlers = old.handlers.iter().zip(&new.handlers);
    let mut instructions = bytecode::instructions(&old.bytecode).zip(bytecode::instructions(&new.bytecode));
    shape(old) == shape(new)
        && handlers.all(|(old, new)| {
            (old.start, old.end, old.handler) == (new.start, new.end, new.handler)
                && is_same(old.catch_type, new.catch_type)
        })
        && instructions.all(|((bci, before, end), (_, after, new_end))| {
            end == new_end
                && match (without_index(before), without_index(after)) {
                    (Some(before), Some(after)) => before.0 == after.0 && is_same(before.1, after.1),
                    _ => old.bytecode[bci..end] == new.bytecode[bci..end],
                }
        })
}

/// An instruction that names a constant with 0 in its place, and the index.
fn without_index(mut instruction: Instruction) -> Option<(Instruction, u16)> {
    use Instruction::*;
    let (Ldc(index)
    | GetStatic(index)
    | PutStatic(index)
    | GetField(index)
    | PutField(index)
    | Invoke(_, index)
    | InvokeDynamic(index)
    | New(index)
    | NewReferenceArray(index)
    | NewMultiArray(index, _)
    | CheckCast(index)
    | InstanceOf(index)) = &mut instruction
    else {
        return None;
    };
    let index = std::mem::take(index);
    Some((instruction, index))
}

fn is_same_constant((old_file, old): (&ClassFile, u16), (new_file, new): (&ClassFile, u16), depth: u32) -> bool {
    use Constant::*;
    let is_same = |old, new| is_same_constant((old_file, old), (new_file, new), depth);
    let (old_pool, new_pool) = (&old_file.pool, &new_file.pool);
    let has_same_name = || old_pool.name_and_type(old) == new_pool.name_and_type(new);
    match (old_pool.get(old), new_pool.get(new)) {
        _ if old_pool.tag(old) != new_pool.tag(new) => false,
        (Class { name: old }, Class { name: new })
        | (String { utf8: old }, String { utf8: new })
        | (MethodType { descriptor: old }, MethodType { descriptor: new }) => is_same(old, new),
        (Field { class: old, .. }, Field { class: new, .. })
        | (Method { class: old, .. }, Method { class: new, .. })
        | (InterfaceMethod { class: old, .. }, InterfaceMethod { class: new, .. }) => {
            is_same(old, new) && has_same_name()
        }
        (MethodHandle { kind, reference: old }, MethodHandle { kind: new_kind, reference: new }) => {
            kind == new_kind && is_same(old, new)
        }
        (Dynamic { bootstrap: old, .. }, Dynamic { bootstrap: new, .. })
        | (InvokeDynamic { bootstrap: old, .. }, InvokeDynamic { bootstrap: new, .. }) => {
            let old = &old_file.attributes.bootstrap_methods[usize::from(old)];
            let new = &new_file.attributes.bootstrap_methods[usize::from(new)];
            let is_same_argument = |(&old, &new)| is_same_constant((old_file, old), (new_file, new), depth - 1);
            (depth > 0 && has_same_name() && is_same(old.method, new.method))
                && old.arguments.len() == new.arguments.len()
                && old.arguments.iter().zip(&new.arguments).all(is_same_argument)
        }
        _ => old_pool.raw(old) == new_pool.raw(new),
    }
}
