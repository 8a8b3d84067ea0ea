//! What the compiler can ask about the present run, and asking it again in another.
//!
//! A class's fingerprint stands for its bytes and its supertypes, and so for its layout, its tables and its code. All
//! else that code is built on is a [`Fact`]: a question with its answer. An object has no name that outlasts a run. It
//! is numbered by the first fact that leads to it, so the facts also say how to find it again.

use classfile::bytecode::InvokeKind;

use super::{Assumption, watch_call_site};
use crate::resolve::{self, Call, Constant, FieldUse};
use crate::string::Text;
use crate::{Class, Method, ObjRef, Type, field};

macro_rules! questions {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// Operands are written `[a, b]`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Question {
            $($(#[$doc])* $name,)*
        }

        impl Question {
            pub const ALL: &[Question] = &[$(Question::$name),*];
        }
    };
}

questions! {
    /// `[class]`.
    IsLinked,
    /// `[class]`.
    IsInitialized,
    /// `[user, class]`: whether the user's loader gives that class for its name.
    Finds,
    /// `[user, class]`.
    MayAccess,
    /// `[class, index]`: the class that the entry has resolved to.
    ClassAt,
    /// `[class, index]`: the value of a loadable entry.
    ConstantAt,
    /// `[method, index, use]`: the class that declares the field.
    FieldAt,
    /// `[method, index, site]`: the method that the call has resolved to.
    CallAt,
    /// `[method, index, site]`.
    AppendixAt,
    /// `[class]`.
    Mirror,
    /// `[object]`.
    ClassOf,
    /// `[object, offset, type]`: the value of a field that no longer changes.
    Value,
    /// `[array]`.
    Length,
    /// `[array, index]`: the value of an element that no longer changes.
    Element,
    /// `[string]`: up to seven Latin-1 characters, lowest first, and their number in the highest byte.
    ShortText,
    /// `[member name]`: its method.
    MemberTarget,
    /// `[call site]`: its target. Asking makes the code depend on it.
    SiteTarget,
}

/// An operand or an answer. In a [`Fact`] an object is a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Term<Object = u32> {
    /// No operand, the answer "yes", or null.
    Nothing,
    Number(u64),
    Class(&'static Class),
    Method(&'static Method),
    Object(Object),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fact {
    pub question: Question,
    pub operands: [Term; 3],
    pub answer: Term,
}

const INVOKE_KINDS: [InvokeKind; 4] =
    [InvokeKind::Virtual, InvokeKind::Special, InvokeKind::Static, InvokeKind::Interface];
const FIELD_USES: [FieldUse; 4] = [FieldUse::GetStatic, FieldUse::PutStatic, FieldUse::GetField, FieldUse::PutField];

/// The kind of a call; or for an `invokedynamic`, of which each is a site of its own, its bci.
pub(super) fn site_number(kind: Option<InvokeKind>, bci: u32) -> u64 {
    INVOKE_KINDS.iter().position(|&it| Some(it) == kind).unwrap_or(INVOKE_KINDS.len() + bci as usize) as u64
}

pub(super) fn peek_site(caller: &'static Method, index: u64, site: u64) -> Option<Call> {
    match INVOKE_KINDS.get(site as usize) {
        Some(&kind) => resolve::peek_call(caller, kind, index as u16),
        None => resolve::peek_dynamic_call(caller, site as u32 - INVOKE_KINDS.len() as u32, index as u16),
    }
}

impl<A> Term<A> {
    pub(super) fn map<B>(self, object: impl FnOnce(A) -> Option<B>) -> Option<Term<B>> {
        Some(match self {
            Term::Nothing => Term::Nothing,
            Term::Number(number) => Term::Number(number),
            Term::Class(class) => Term::Class(class),
            Term::Method(method) => Term::Method(method),
            Term::Object(it) => Term::Object(object(it)?),
        })
    }
}

impl Term<ObjRef> {
    fn of(object: Option<ObjRef>) -> Self {
        object.map_or(Term::Nothing, Term::Object)
    }

    /// A value as an argument word.
    pub(super) fn word(self) -> u64 {
        match self {
            Term::Number(number) => number,
            Term::Object(object) => object.word(),
            _ => 0,
        }
    }
}

/// `None` means "no" or "not yet", on which no code relies. It neither polls nor allocates in the heap, and a program
/// cannot tell that it was asked.
///
/// # Safety
/// The object of [`Question::Value`] has such a field.
pub(super) unsafe fn answer(
    question: Question,
    operands: [Term<ObjRef>; 3],
    assumptions: &mut Vec<Assumption>,
) -> Option<Term<ObjRef>> {
    use Term::{Nothing, Number, Object};
    let yes_if = |holds: bool| holds.then_some(Nothing);
    // SAFETY: each use says why the object has such a value.
    let read = |object, offset: usize, ty: Type| unsafe {
        let word = field::load_word(object, offset, ty);
        if ty == Type::Reference { Term::of(ObjRef::from_word(word)) } else { Number(word) }
    };
    match (question, operands) {
        (Question::IsLinked, [Term::Class(class), ..]) => yes_if(class.has_reached(crate::ClassState::Linked)),
        (Question::IsInitialized, [Term::Class(class), ..]) => yes_if(class.is_initialized()),
        (Question::Finds, [Term::Class(user), Term::Class(class), _]) => {
            yes_if(user.find_declared_type(class.name()) == Some(class))
        }
        (Question::MayAccess, [Term::Class(user), Term::Class(class), _]) => {
            yes_if(resolve::can_access_class(user, class))
        }
        (Question::ClassAt, [Term::Class(user), Number(index), _]) => {
            resolve::peek_class(user, index as u16).map(Term::Class)
        }
        (Question::ConstantAt, [Term::Class(user), Number(index), _]) => {
            Some(match resolve::peek_constant(user.into(), index as u16)? {
                Constant::Word(word) => Number(word),
                Constant::Reference(handle) => Term::of(handle.get()),
            })
        }
        (Question::FieldAt, [Term::Method(user), Number(index), Number(usage)]) => {
            let usage = FIELD_USES.into_iter().find(|&it| it as u64 == usage)?;
            Some(Term::Class(resolve::peek_field(user, index as u16, usage)?.class))
        }
        (Question::CallAt, [Term::Method(caller), Number(index), Number(site)]) => {
            Some(Term::Method(peek_site(caller, index, site)?.method))
        }
        (Question::AppendixAt, [Term::Method(caller), Number(index), Number(site)]) => {
            Some(Term::of(peek_site(caller, index, site)?.appendix?.get()))
        }
        (Question::Mirror, [Term::Class(class), ..]) => class.mirror.get().map(Object),
        (Question::ClassOf, [Object(object), ..]) => Some(Term::Class(Class::of(object))),
        // The caller's promise.
        (Question::Value, [Object(object), Number(offset), Number(ty)]) => {
            Some(read(object, offset as usize, Type::ALL.into_iter().find(|&it| it as u64 == ty)?))
        }
        (Question::Length, [Object(array), ..]) => {
            Class::of(array).is_array().then(|| Number(array.array_length() as u64))
        }
        // The type is the array's own, and the index is tested.
        (Question::Element, [Object(array), Number(index), _]) => {
            let ty = Class::of(array).element_type().filter(|_| index < array.array_length() as u64)?;
            Some(read(array, heap::ARRAY_DATA_OFFSET + index as usize * ty.bytes(), ty))
        }
        (Question::ShortText, [Object(string), ..]) => match Text::of(string) {
            Text::Latin1(text) if text.len() < size_of::<u64>() => {
                Some(Number(text.iter().rfold(0, |all, &it| all << 8 | u64::from(it)) | (text.len() as u64) << 56))
            }
            _ => None,
        },
        (Question::MemberTarget, [Object(member), ..]) => Method::of_member_name(member).map(Term::Method),
        (Question::SiteTarget, [Object(site), ..]) => {
            let (version, target) = watch_call_site(site)?;
            assumptions.push(Assumption::CallSiteUnchanged(version));
            Some(Object(target))
        }
        _ => None,
    }
}

/// Asks each question again. Gives the objects by their numbers, or the first fact that does not hold now.
///
/// Objects that were different must be different again, as the compiler folds their comparisons.
///
/// # Safety
/// The facts are a [`Transcript`](super::Transcript)'s, with each class replaced by one of the same fingerprint.
pub(super) unsafe fn replay(facts: &[Fact], assumptions: &mut Vec<Assumption>) -> Result<Vec<ObjRef>, Fact> {
    let mut objects = Vec::<ObjRef>::new();
    let mut check = |fact: &Fact| {
        let [a, b, c] = fact.operands.map(|it| it.map(|number| objects.get(number as usize).copied()));
        // SAFETY: an earlier fact has checked the class of each object.
        let found = unsafe { answer(fact.question, [a?, b?, c?], assumptions) }?;
        let found = found.map(|object| {
            let known = objects.iter().position(|&it| it == object);
            objects.extend(known.is_none().then_some(object));
            Some(known.unwrap_or(objects.len() - 1) as u32)
        });
        (found == Some(fact.answer)).then_some(())
    };
    facts.iter().try_for_each(|fact| check(fact).ok_or(*fact))?;
    Ok(objects)
}
