//! The compiler's one way to learn what a class file does not say. While code is being kept, it writes each answer
//! down as a [`Fact`]; and whatever has no such record makes the code one that cannot be kept.
//!
//! `jit/clippy.toml` forbids the other ways. A function here gives `None` or `false` without writing anything, since
//! the code that is made for that answer is right in any run.

use std::cell::{Cell, RefCell};

use classfile::bytecode::InvokeKind;
use rustc_hash::FxHashSet;

use super::CallSiteVersion;
use super::facts::{self, Fact, Question, Term};
use crate::resolve::{self, Call, Constant, FieldUse};
use crate::{Class, ClassState, Field, Handle, Method, Name, ObjRef, Version, classes, vm};

type Live = Term<ObjRef>;

/// Only a running thread asks it anything, or drops it.
pub struct Transcript {
    /// Why the code cannot be kept. Nothing more is written then.
    obstacle: Cell<Option<&'static str>>,
    written: RefCell<Written>,
}

#[derive(Default)]
struct Written {
    facts: Vec<Fact>,
    seen: FxHashSet<Fact>,
    /// By number, each with whether it is part of a string in a class file.
    objects: Vec<(Handle, bool)>,
}

fn number(value: impl Into<u64>) -> Live {
    Term::Number(value.into())
}

/// A flag, a small count, a power of two or a mask: too little to be anybody's data.
fn is_plain(word: u64) -> bool {
    (word as i64).unsigned_abs() < 256 || word.is_power_of_two() || word.wrapping_add(1).is_power_of_two()
}

/// Whether the field tells of the library's own workings, whatever its value.
fn is_the_librarys(field: &Field) -> bool {
    let (name, is_trusted) = (field.class.name(), field.class.is_trusted());
    let is_of_handles =
        name.starts_with(b"java/lang/invoke/") && !name.starts_with(b"java/lang/invoke/BoundMethodHandle$");
    is_trusted && (field.is_static() || is_of_handles || field.name() == "ordinal" && name == "java/lang/Enum")
}

impl Transcript {
    pub fn new(is_kept: bool) -> Self {
        Transcript { obstacle: Cell::new((!is_kept).then_some("no code is kept")), written: RefCell::default() }
    }

    /// Says that the code is right only in this run. For any state of the thread, as the next two are.
    pub fn spoil(&self, reason: &'static str) {
        self.obstacle.set(self.obstacle.get().or(Some(reason)));
    }

    pub fn is_recording(&self) -> bool {
        self.obstacle.get().is_none()
    }

    /// All that was written, or why the code cannot be kept.
    pub fn take_facts(&self) -> Result<Vec<Fact>, &'static str> {
        self.obstacle.get().map_or_else(|| Ok(std::mem::take(&mut self.written.borrow_mut().facts)), Err)
    }

    /// The number by which the facts know an object. Unless it is a mirror, an answer must have led to it.
    pub fn number_of(&self, object: ObjRef) -> Option<u32> {
        if self.is_recording() && self.find(object).is_none() {
            match classes::CLASS.is_instance(object) {
                true => self.confirm(Question::Mirror, &[Term::Class(Class::of_mirror(object))]),
                false => self.spoil("it uses an object that no fact leads to"),
            }
        }
        self.find(object)
    }

    fn find(&self, object: ObjRef) -> Option<u32> {
        self.written.borrow().objects.iter().position(|it| it.0.get() == Some(object)).map(|place| place as u32)
    }

    fn is_literal(&self, object: ObjRef) -> bool {
        self.find(object).is_some_and(|number| self.written.borrow().objects[number as usize].1)
    }

    fn ask(&self, question: Question, operands: &[Live]) -> Option<Live> {
        let operands = [0, 1, 2].map(|place| operands.get(place).copied().unwrap_or(Term::Nothing));
        // SAFETY: only `value` asks for a field, after testing that the object has it.
        unsafe { facts::answer(question, operands, &mut Vec::new()) }
    }

    /// Writes down the answer to a question whose answer never changes.
    fn confirm(&self, question: Question, operands: &[Live]) {
        if self.is_recording() {
            match self.ask(question, operands) {
                Some(answer) => self.write(question, operands, answer, false),
                None => self.spoil("an answer changed"),
            }
        }
    }

    fn write(&self, question: Question, operands: &[Live], answer: Live, is_literal: bool) {
        let numbered =
            |place| operands.get(place).map_or(Some(Term::Nothing), |it: &Live| it.map(|it| self.number_of(it)));
        let (true, [Some(a), Some(b), Some(c)]) = (self.is_recording(), [0, 1, 2].map(numbered)) else { return };
        let new = if let Term::Object(object) = answer { self.find(object).is_none().then_some(object) } else { None };
        self.written.borrow_mut().objects.extend(new.map(|object| (vm().heap.new_global(Some(object)), is_literal)));
        let answer = answer.map(|object| self.find(object)).expect("the object has a number");
        let (fact, mut written) = (Fact { question, operands: [a, b, c], answer }, self.written.borrow_mut());
        if written.seen.insert(fact) {
            written.facts.push(fact);
        }
        drop(written);
        // The compiler may read an object's class, and the class that a mirror stands for.
        match new {
            Some(mirror) if classes::CLASS.is_instance(mirror) => {
                self.confirm(Question::Mirror, &[Term::Class(Class::of_mirror(mirror))]);
            }
            Some(object) if !is_literal => self.confirm(Question::ClassOf, &[Term::Object(object)]),
            _ => {}
        }
    }

    fn write_value(
        &self,
        question: Question,
        operands: &[Live],
        value: Live,
        is_literal: bool,
        is_public: bool,
    ) -> u64 {
        if matches!(value, Term::Number(_)) && !is_literal && !is_public {
            self.spoil("it has some of the program's data in it");
        }
        self.write(question, operands, value, is_literal);
        value.word()
    }

    fn holds(&self, holds: bool, question: Question, operands: &[Live]) -> bool {
        holds.then(|| self.confirm(question, operands)).is_some()
    }

    pub fn is_linked(&self, class: &'static Class) -> bool {
        self.holds(class.has_reached(ClassState::Linked), Question::IsLinked, &[Term::Class(class)])
    }

    pub fn is_initialized(&self, class: &'static Class) -> bool {
        self.holds(class.is_initialized(), Question::IsInitialized, &[Term::Class(class)])
    }

    pub fn may_access(&self, user: &'static Class, class: &'static Class) -> bool {
        self.holds(resolve::can_access_class(user, class), Question::MayAccess, &[user, class].map(Term::Class))
    }

    /// The class that `name` means in `user`, if it is loaded and `is_useful`.
    pub fn class_named(
        &self,
        user: &'static Class,
        name: &Name,
        is_useful: impl FnOnce(&&'static Class) -> bool,
    ) -> Option<&'static Class> {
        let class = user.find_declared_type(name).filter(is_useful);
        class.inspect(|&class| self.confirm(Question::Finds, &[user, class].map(Term::Class)))
    }

    pub fn class_at(&self, user: Version, index: u16) -> Option<&'static Class> {
        let class = resolve::peek_class(user, index);
        class.inspect(|_| self.confirm(Question::ClassAt, &[Term::Class(user.class), number(index)]))
    }

    /// The value of a loadable entry, as an argument word.
    pub fn constant_at(&self, user: Version, index: u16) -> Option<u64> {
        let value = match resolve::peek_constant(user, index)? {
            Constant::Word(word) => number(word),
            Constant::Reference(handle) => handle.get().map_or(Term::Nothing, Term::Object),
        };
        let is_literal = matches!(user.pool().get(index), classfile::Constant::String { .. });
        let operands = [Term::Class(user.class), number(index)];
        Some(self.write_value(Question::ConstantAt, &operands, value, is_literal, is_plain(value.word())))
    }

    pub fn field_at(&self, user: &'static Method, index: u16, usage: FieldUse) -> Option<Field> {
        let operands = [Term::Method(user), number(index), number(usage as u8)];
        resolve::peek_field(user, index, usage).inspect(|_| self.confirm(Question::FieldAt, &operands))
    }

    /// `kind` is `None` for the `invokedynamic` at `bci`.
    pub fn call_at(&self, caller: &'static Method, kind: Option<InvokeKind>, bci: u32, index: u16) -> Option<Call> {
        let site = facts::site_number(kind, bci);
        let (call, operands) =
            (facts::peek_site(caller, index.into(), site)?, [Term::Method(caller), number(index), number(site)]);
        self.confirm(Question::CallAt, &operands);
        if kind == Some(InvokeKind::Interface) {
            self.class_at(caller.version(), caller.pool().member(index).class_index);
        }
        if call.appendix.is_some() {
            self.confirm(Question::AppendixAt, &operands);
        }
        Some(call)
    }

    /// The argument word in a field that never changes; or with `unless_zero`, in one that changes only from zero.
    pub fn value(&self, object: ObjRef, field: &Field, unless_zero: bool) -> Option<u64> {
        assert!(field.is_in(object) && !field.is_referent());
        let operands = [Term::Object(object), number(field.offset()), number(field.value_type() as u8)];
        let value = self.ask(Question::Value, &operands).filter(|it| !unless_zero || it.word() != 0)?;
        let is_public = is_plain(value.word()) || is_the_librarys(field);
        Some(self.write_value(Question::Value, &operands, value, self.is_literal(object), is_public))
    }

    /// The object in a reference field, where any that it has held is as good as a later one.
    pub fn reference(&self, object: ObjRef, name: &str) -> Option<ObjRef> {
        let field = Class::of(object).ancestors().find_map(|class| class.field_named(name))?;
        let word = (field.value_type() == crate::Type::Reference).then(|| self.value(object, &field, true))??;
        // SAFETY: the word was just read from a reference field.
        unsafe { ObjRef::from_word(word) }
    }

    pub fn length(&self, array: ObjRef) -> usize {
        self.confirm(Question::Length, &[Term::Object(array)]);
        array.array_length()
    }

    /// As [`Transcript::value`], for an element.
    pub fn element(&self, array: ObjRef, index: usize, unless_zero: bool) -> Option<u64> {
        let operands = [Term::Object(array), number(index as u64)];
        let value = self.ask(Question::Element, &operands).filter(|it| !unless_zero || it.word() != 0)?;
        Some(self.write_value(Question::Element, &operands, value, self.is_literal(array), false))
    }

    /// The characters of a string that comes from a class file, if they are Latin-1 and at most `most`, up to seven.
    pub fn short_text(&self, string: ObjRef, most: usize) -> Option<Vec<u8>> {
        let operands = [Term::Object(string)];
        let [text @ .., length] = self.ask(Question::ShortText, &operands)?.word().to_le_bytes();
        let text = Some(&text[..length.into()]).filter(|text| text.len() <= most)?;
        self.confirm(Question::ShortText, &operands);
        Some(text.to_vec())
    }

    /// The method of a resolved `MemberName`.
    pub fn member_target(&self, member: ObjRef) -> Option<&'static Method> {
        Method::of_member_name(member).inspect(|_| self.confirm(Question::MemberTarget, &[Term::Object(member)]))
    }

    /// A mutable call site's target, which stands for as long as the version is current.
    pub fn site_target(&self, site: ObjRef) -> Option<(CallSiteVersion, ObjRef)> {
        let (version, target) = super::watch_call_site(site)?;
        self.write(Question::SiteTarget, &[Term::Object(site)], Term::Object(target), false);
        Some((version, target))
    }
}

impl Drop for Transcript {
    fn drop(&mut self) {
        self.written.get_mut().objects.iter().for_each(|it| vm().heap.free_global(it.0));
    }
}
