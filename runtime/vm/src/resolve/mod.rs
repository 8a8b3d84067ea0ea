//! Resolving symbolic references (JVMS 5.4.3).
//!
//! Each function here has a `peek_` twin for the compiler. A twin runs the same checks with no thread, and gives up
//! where its sibling would load a class, allocate, run Java code or throw. Nothing here initializes a class.

mod access;
mod cache;
mod lookup;
mod members;
mod packages;

use std::fmt::Display;

pub use access::{can_access_class, check_class_access, nest_host};
pub(crate) use cache::PoolCache;
use cache::{Entry, Site};
use classfile::Constant as PoolEntry;
pub use classfile::bytecode::InvokeKind;
pub use lookup::{lookup_field, lookup_method};
pub use members::{Accessor, link_field, link_method};
pub use packages::{check_package_access, has_security_manager};

use crate::{Class, Field, Handle, Linked, Method, ObjRef, Result, Thread, Thrown, Type, Version, error, string, vm};

/// The instruction that uses a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldUse {
    GetStatic,
    PutStatic,
    GetField,
    PutField,
}

impl FieldUse {
    pub fn is_static(self) -> bool {
        matches!(self, FieldUse::GetStatic | FieldUse::PutStatic)
    }

    fn is_put(self) -> bool {
        matches!(self, FieldUse::PutStatic | FieldUse::PutField)
    }
}

/// How a call finds the method to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    /// It runs the resolved method.
    Direct,
    /// By this slot of the receiver's method table.
    Virtual(u32),
    /// By this slot among those of the resolved method's interface, which the receiver must implement.
    Interface(u32),
}

/// A linked call site.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub method: &'static Method,
    pub dispatch: Dispatch,
    /// An interface that the receiver must implement, where neither the verifier nor the dispatch sees to that.
    pub receiver_must_implement: Option<&'static Class>,
    /// An extra, last argument.
    pub appendix: Option<Handle>,
}

impl Call {
    fn direct(method: &'static Method) -> Call {
        Call { method, dispatch: Dispatch::Direct, receiver_must_implement: None, appendix: None }
    }

    /// A call that selects `method`, or what overrides it, by the receiver.
    pub fn by_receiver(method: &'static Method) -> Call {
        let dispatch = match method.table_index() {
            Some(slot) if method.class().is_interface() => Dispatch::Interface(slot),
            Some(slot) if !method.is_statically_bound() => Dispatch::Virtual(slot),
            _ => Dispatch::Direct,
        };
        Call { dispatch, ..Call::direct(method) }
    }

    /// The method that an instruction of this kind runs on `receiver`, after every check. It reaches a safepoint only
    /// to throw.
    pub fn select(&self, thread: &Thread, kind: InvokeKind, receiver: Option<ObjRef>) -> Result<&'static Method> {
        let class = Class::of(receiver.ok_or_else(|| thread.throw_null_pointer())?);
        let declaring = matches!(self.dispatch, Dispatch::Interface(_)).then(|| self.method.class());
        match self.receiver_must_implement.or(declaring).filter(|interface| !class.is_subtype_of(interface)) {
            Some(interface) if kind == InvokeKind::Special => {
                let problem = format_args!("must be the current class or a subtype of interface {interface}");
                Err(thread.throw(error::ILLEGAL_ACCESS, format_args!("Receiver class {class} {problem}")))
            }
            Some(interface) => Err(thread.throw_not_implemented(class, interface)),
            None if self.dispatch == Dispatch::Direct => Ok(self.method),
            None => class.select(thread, self.method),
        }
    }
}

impl From<Linked> for Call {
    fn from(linked: Linked) -> Call {
        Call { appendix: linked.appendix, ..Call::direct(linked.adapter) }
    }
}

/// What `ldc` pushes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constant {
    /// A primitive, as an argument word.
    Word(u64),
    /// A handle that lasts as long as the class does. It is null only for a dynamic constant.
    Reference(Handle),
}

/// The class that the `Class` entry at `index` names.
pub fn class(thread: &Thread, from: impl Into<Version>, index: u16) -> Result<&'static Class> {
    Resolver(Some(thread)).class(from.into(), index)
}

pub fn peek_class(from: impl Into<Version>, index: u16) -> Option<&'static Class> {
    Resolver(None).class(from.into(), index).ok()
}

/// The field that an instruction of `user` names.
pub fn field(thread: &Thread, user: &'static Method, index: u16, usage: FieldUse) -> Result<Field> {
    Resolver(Some(thread)).field(user, index, usage)
}

pub fn peek_field(user: &'static Method, index: u16, usage: FieldUse) -> Option<Field> {
    Resolver(None).field(user, index, usage).ok()
}

/// The target of an invoke instruction of `caller`.
pub fn call(thread: &Thread, caller: &'static Method, kind: InvokeKind, index: u16) -> Result<Call> {
    Resolver(Some(thread)).call(caller.version(), kind, index)
}

pub fn peek_call(caller: &'static Method, kind: InvokeKind, index: u16) -> Option<Call> {
    Resolver(None).call(caller.version(), kind, index).ok()
}

/// The target of the `invokedynamic` at `bci`. Each such instruction is a call site of its own.
pub fn dynamic_call(thread: &Thread, caller: &'static Method, bci: u32, index: u16) -> Result<Call> {
    Resolver(Some(thread)).dynamic_call(caller, bci, index)
}

pub fn peek_dynamic_call(caller: &'static Method, bci: u32, index: u16) -> Option<Call> {
    Resolver(None).dynamic_call(caller, bci, index).ok()
}

/// The value of a loadable entry.
pub fn constant(thread: &Thread, class: Version, index: u16) -> Result<Constant> {
    Resolver(Some(thread)).constant(class, index)
}

pub fn peek_constant(class: Version, index: u16) -> Option<Constant> {
    Resolver(None).constant(class, index).ok()
}

/// With no thread, `Thrown` only means that the resolver gave up. Either way, the calling thread is running.
#[derive(Clone, Copy)]
struct Resolver<'a>(Option<&'a Thread>);

impl<'a> Resolver<'a> {
    fn thread(self) -> Result<&'a Thread> {
        self.0.ok_or(Thrown)
    }

    #[cold]
    fn fail(self, class: &str, message: impl Display) -> Thrown {
        self.0.map_or(Thrown, |thread| thread.throw(class, message))
    }

    fn class(self, version: Version, index: u16) -> Result<&'static Class> {
        let from = version.class;
        if version.file().this_class == index {
            return Ok(from);
        }
        let entry = self.cached(version, Site::Pool(index), || {
            let name = version.pool().class_name(index);
            let class = match self.0 {
                Some(thread) => from.loader().load(thread, name)?,
                None => from.loader().find(name).ok_or(Thrown)?,
            };
            self.check_package(from, class)?;
            if !can_access_class(from, class) {
                check_class_access(self.thread()?, from, class)?;
            }
            Ok(Entry::Class(class))
        })?;
        let Entry::Class(class) = entry else { unreachable!("a class entry resolves to a class") };
        Ok(class)
    }

    fn dynamic_call(self, caller: &'static Method, bci: u32, index: u16) -> Result<Call> {
        let site = Site::Instruction { method: caller.index(), bci: bci as u16 };
        self.cached_call(caller.version(), site, || {
            vm().host.link_call_site(self.thread()?, caller.version(), index).map(Call::from)
        })
    }

    fn call(self, from: Version, kind: InvokeKind, index: u16) -> Result<Call> {
        self.cached_call(from, Site::Call(kind, index), || self.link_instruction(from, kind, index))
    }

    fn cached_call(self, from: Version, site: Site, link: impl FnOnce() -> Result<Call>) -> Result<Call> {
        let Entry::Call(call) = self.cached(from, site, || link().map(Entry::Call))? else {
            unreachable!("a call site resolves to a call")
        };
        Ok(call)
    }

    fn constant(self, class: Version, index: u16) -> Result<Constant> {
        Ok(match class.pool().get(index) {
            PoolEntry::Integer(value) => Constant::Word(value as u64),
            PoolEntry::Float(value) => Constant::Word(value.to_bits().into()),
            PoolEntry::Long(value) => Constant::Word(value as u64),
            PoolEntry::Double(value) => Constant::Word(value.to_bits()),
            PoolEntry::Class { .. } => Constant::Reference(self.class(class, index)?.mirror),
            _ => {
                let make = || make_constant(self.thread()?, class, index).map(Entry::Constant);
                let Entry::Constant(constant) = self.cached(class, Site::Pool(index), make)? else {
                    unreachable!("a loadable entry resolves to a constant")
                };
                constant
            }
        })
    }
}

fn make_constant(thread: &Thread, class: Version, index: u16) -> Result<Constant> {
    let pool = class.pool();
    let object = match pool.get(index) {
        PoolEntry::String { utf8 } => Some(string::intern_mutf8(thread, pool.utf8(utf8))?),
        entry => {
            // A dynamic constant may be its own argument.
            thread.check_stack()?;
            let object = vm().host.resolve_constant(thread, class, index)?;
            if matches!(entry, PoolEntry::Dynamic { .. }) && Type::of(pool.name_and_type(index).1) != Type::Reference {
                return Ok(Constant::Word(unbox(thread, object.expect("a primitive constant comes boxed"))));
            }
            object
        }
    };
    Ok(Constant::Reference(vm().heap.new_group_handle(class.root_group(), object)))
}

fn unbox(thread: &Thread, boxed: ObjRef) -> u64 {
    Class::of(boxed).field_named("value").expect("a box has a value").load(thread, boxed)
}
