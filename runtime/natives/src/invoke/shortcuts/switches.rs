//! `SwitchBootstraps.typeSwitch` on classes: the number of the first label, from a given one on, that fits a value.

use classfile::{Constant, descriptor};
use vm::{Linked, Result, Type, resolve};

use super::assembler::*;
use super::{Nestmate, Site};
use crate::invoke::linking::accessible_type;

/// Few enough for the compiler to take the adapter.
const MAX_LABELS: usize = 500;

pub(super) fn link(site @ Site { thread, caller, arguments: labels, .. }: Site) -> Result<Option<Linked>> {
    let is_class = |&label: &u16| matches!(caller.pool().get(label), Constant::Class { .. });
    let parameters: Vec<_> = descriptor::parameters(site.descriptor).collect();
    let takes_object = parameters.len() == 2 && Type::of(parameters[0]) == Type::Reference;
    if !(takes_object
        && site.descriptor.ends_with(b"I)I")
        && parameters[1] == "I"
        && labels.len() <= MAX_LABELS
        && labels.iter().all(is_class))
    {
        return Ok(None);
    }
    accessible_type(thread, &caller, parameters[0])?;
    let mut class = Nestmate::new(site, "$$TypeSwitch");
    let code = &mut class.code;
    code.load(Type::Int, 1);
    code.push_int(labels.len() + 1);
    code.call(INVOKE_STATIC, b"java/util/Objects", b"checkIndex", b"(II)I");
    code.op(POP);
    code.load(Type::Reference, 0);
    let is_object = code.branch(IF_NOT_NULL);
    code.op(MINUS_ONE);
    code.op(INT_RETURN);
    code.land([is_object]);
    for (number, &label) in labels.iter().enumerate() {
        code.load(Type::Int, 1);
        code.push_int(number);
        let is_passed = code.branch(IF_GREATER);
        code.load(Type::Reference, 0);
        code.op_on_class(INSTANCE_OF, resolve::class(thread, caller, label)?.name());
        let is_other = code.branch(IF_ZERO);
        code.push_int(number);
        code.op(INT_RETURN);
        code.land([is_passed, is_other]);
    }
    code.push_int(labels.len());
    class.link()
}
