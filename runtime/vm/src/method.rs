//! Methods, and where a call of each one goes.

use std::fmt;
use std::hash::BuildHasher;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::*};

use classfile::{Code, MethodBody, MethodInfo, descriptor};
use rustc_hash::FxBuildHasher;

use crate::interpreter::{self, Profile};
use crate::{Class, Hints, Kernel, Name, NativeFn, ObjRef, Result, Thread, Type, access, compiled, fields, vm};

#[repr(C)]
pub struct Method {
    /// Where compiled code calls it: its own code, or the stub into the interpreter.
    pub entry: AtomicUsize,
    pub(crate) interpreted: interpreter::MethodState,
    pub(crate) class: &'static Class,
    name: &'static Name,
    descriptor: &'static Name,
    /// The slot in a class's method table, or for an interface's method among that interface's slots.
    pub(crate) table_index: AtomicU32,
    index: u16,
    access: u16,
    hints: Hints,
    argument_count: u8,
    result: Type,
    linker: Option<Linker>,
    pub(crate) overridden: AtomicBool,
    native: OnceLock<NativeFn>,
    kernel: Option<&'static Kernel>,
    /// The host's own word: for a JNI method, what it is bound to.
    pub native_data: AtomicUsize,
    pub(crate) compiled: compiled::MethodState,
}

/// The methods of `MethodHandle` that jump to another method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Linker {
    /// To the entry of the receiver's lambda form.
    InvokeBasic,
    /// This and the others: to the `MemberName` that is the last argument, which is dropped.
    Static,
    Special,
    Virtual,
    Interface,
}

impl Linker {
    pub fn named(name: &[u8]) -> Option<Linker> {
        Some(match name {
            b"invokeBasic" => Linker::InvokeBasic,
            b"linkToStatic" => Linker::Static,
            b"linkToSpecial" => Linker::Special,
            b"linkToVirtual" => Linker::Virtual,
            b"linkToInterface" => Linker::Interface,
            _ => return None,
        })
    }
}

impl Method {
    /// The `table_index` of a method that is never selected by the receiver.
    pub(crate) const NO_SLOT: u32 = u32::MAX;

    pub(crate) fn new(class: &'static Class, index: u16, kernels: &'static [Kernel]) -> Method {
        let info = &class.method_infos()[usize::from(index)];
        let method = Method::with_descriptor(class, index, class.pool().utf8(info.descriptor), None);
        Method { kernel: kernels.iter().find(|kernel| kernel.is_for(&method)), ..method }
    }

    fn with_descriptor(class: &'static Class, index: u16, descriptor: &'static Name, linker: Option<Linker>) -> Method {
        let info = &class.method_infos()[usize::from(index)];
        let argument_count =
            descriptor::parameters(descriptor).count() + usize::from(info.access & access::STATIC == 0);
        Method {
            entry: AtomicUsize::new(compiled::interpreter_entry()),
            interpreted: Default::default(),
            class,
            name: class.pool().utf8(info.name),
            descriptor,
            table_index: AtomicU32::new(Method::NO_SLOT),
            index,
            access: info.access,
            hints: if class.is_privileged() { info.hints } else { Hints::NONE },
            argument_count: argument_count as u8,
            result: Type::of(descriptor::result(descriptor)),
            linker,
            overridden: AtomicBool::new(false),
            native: OnceLock::new(),
            kernel: None,
            native_data: AtomicUsize::new(0),
            compiled: Default::default(),
        }
    }

    /// The form of the signature-polymorphic method `self` that takes `descriptor`, if it is a linker.
    pub fn as_linker(&'static self, descriptor: &Name) -> Option<&'static Method> {
        let linker = Linker::named(self.name)?;
        let mut linkers = vm().linkers.lock();
        let method = linkers.entry((linker, erase(descriptor))).or_insert_with_key(|(_, erased)| {
            let erased = Name::new(erased.clone().leak());
            Box::leak(Box::new(Method::with_descriptor(self.class, self.index, erased, Some(linker))))
        });
        Some(method)
    }

    /// The method that a resolved `MemberName` names.
    #[inline]
    pub fn of_member_name(member: ObjRef) -> Option<&'static Method> {
        // SAFETY: only the VM writes this field, and the member's `clazz` keeps the method's class alive.
        unsafe { (fields::MEMBER_TARGET.get(member) as *const Method).as_ref() }
    }

    /// What names and descriptors are compared by first.
    pub(crate) fn key(name: &Name, descriptor: &Name) -> u32 {
        FxBuildHasher.hash_one((name, descriptor)) as u32
    }

    #[inline]
    pub fn class(&self) -> &'static Class {
        self.class
    }

    pub fn name(&self) -> &'static Name {
        self.name
    }

    pub fn descriptor(&self) -> &'static Name {
        self.descriptor
    }

    /// Its place among the class's methods.
    pub fn index(&self) -> u16 {
        self.index
    }

    pub fn info(&self) -> &'static MethodInfo {
        &self.class.method_infos()[usize::from(self.index)]
    }

    #[inline]
    pub fn body(&self) -> &'static MethodBody {
        self.class.file().expect("only a declared class has methods").body_of(self.info())
    }

    /// The bytecode. It is safe to decode once the class is linked.
    #[inline]
    pub fn code(&self) -> Option<&'static Code> {
        self.body().code.as_ref()
    }

    pub fn line_number(&self, bci: u32) -> Option<u32> {
        self.class.file()?.line_number(self.index.into(), bci)
    }

    #[inline]
    pub fn access(&self) -> u16 {
        self.access
    }

    /// The JDK's annotations for the VM. Other classes' are ignored.
    #[inline]
    pub fn hints(&self) -> Hints {
        self.hints
    }

    /// The number of argument words, the receiver's included.
    #[inline]
    pub fn argument_count(&self) -> usize {
        self.argument_count.into()
    }

    /// The type of each argument word, the receiver's included.
    pub fn argument_types(&self) -> impl Iterator<Item = Type> + Clone + use<> {
        let receiver = (!self.is_static()).then_some(Type::Reference);
        receiver.into_iter().chain(descriptor::parameters(self.descriptor).map(|it| Type::of(it)))
    }

    #[inline]
    pub fn result(&self) -> Type {
        self.result
    }

    #[inline]
    pub fn linker(&self) -> Option<Linker> {
        self.linker
    }

    #[inline]
    pub fn is_static(&self) -> bool {
        self.access & access::STATIC != 0
    }

    pub fn is_public(&self) -> bool {
        self.access & access::PUBLIC != 0
    }

    pub fn is_private(&self) -> bool {
        self.access & access::PRIVATE != 0
    }

    pub fn is_abstract(&self) -> bool {
        self.access & access::ABSTRACT != 0
    }

    pub fn is_native(&self) -> bool {
        self.access & access::NATIVE != 0
    }

    #[inline]
    pub fn is_synchronized(&self) -> bool {
        self.access & access::SYNCHRONIZED != 0 && !self.is_initializer()
    }

    pub fn is_constructor(&self) -> bool {
        self.name == "<init>"
    }

    /// Its bytecode is empty, but it registers the object for finalization.
    pub fn is_object_constructor(&self) -> bool {
        self.class.super_class.is_none() && self.is_constructor()
    }

    pub fn is_initializer(&self) -> bool {
        self.name == "<clinit>"
    }

    /// Whether stack traces leave it out.
    pub fn is_hidden(&self) -> bool {
        self.hints.contains(Hints::HIDDEN) || self.class.is_hidden() || self.linker.is_some()
    }

    /// JVMS 2.9.3.
    pub fn is_signature_polymorphic(&self) -> bool {
        const FLAGS: u16 = access::NATIVE | access::VARARGS;
        self.access & FLAGS == FLAGS
            && self.descriptor.starts_with(b"([Ljava/lang/Object;)")
            && (crate::classes::METHOD_HANDLE.is(self.class) || crate::classes::VAR_HANDLE.is(self.class))
    }

    /// The method's slot, if calls select it by the receiver: in the method table of a class, or counted from
    /// [`InterfaceSlot::first`](crate::InterfaceSlot) for a method of an interface.
    #[inline]
    pub fn table_index(&self) -> Option<u32> {
        Some(self.table_index.load(Relaxed)).filter(|&index| index != Method::NO_SLOT)
    }

    /// Whether every receiver runs this very method, whatever classes are loaded later.
    pub fn is_statically_bound(&self) -> bool {
        self.table_index().is_none() || (self.access | self.class.access) & access::FINAL != 0
    }

    /// Whether a linked class overrides this method of a class. It says nothing of an interface's methods.
    pub fn is_overridden(&self) -> bool {
        self.overridden.load(Acquire)
    }

    /// What the interpreter has counted, if it has run the method.
    pub fn profile(&self) -> Option<Profile<'_>> {
        self.interpreted.profile()
    }

    /// Sends future calls, from the interpreter too, to compiled code, or with `None` back to the interpreter.
    pub(crate) fn set_compiled(&self, entry: Option<usize>) {
        self.entry.store(entry.unwrap_or_else(compiled::interpreter_entry), Release);
        self.interpreted.redirect(entry.is_some() && self.kernel.is_none());
    }

    /// What to try before the bytecode.
    #[inline]
    pub fn kernel(&self) -> Option<&'static Kernel> {
        self.kernel
    }

    /// The implementation of a native method, if it has been called before.
    #[inline]
    pub(crate) fn linked_native(&self) -> Option<NativeFn> {
        self.native.get().copied()
    }

    /// Gives a native method that has not been called its implementation.
    pub fn bind_native(&self, native: NativeFn) {
        self.native.get_or_init(|| native);
    }

    #[inline]
    pub fn link_native(&'static self, thread: &Thread) -> Result<NativeFn> {
        match self.linked_native() {
            Some(native) => Ok(native),
            None => vm().host.link_native(thread, self).map(|native| *self.native.get_or_init(|| native)),
        }
    }

    /// As error messages name a method: `int java.lang.String.indexOf(int, int)`.
    pub fn external_name(&self) -> String {
        Method::external_name_of(self.class, self.name, self.descriptor)
    }

    pub fn external_name_of(class: &Class, name: &Name, method: &Name) -> String {
        let result = descriptor::external_name(descriptor::result(method));
        format!("{result} {class}.{name}({})", descriptor::external_parameters(method))
    }
}

/// Makes every reference an `Object` and every small integer an `int`.
fn erase(method: &Name) -> Vec<u8> {
    let basic = |field: &Name| match Type::of(field) {
        Type::Reference => &b"Ljava/lang/Object;"[..],
        Type::Long => b"J",
        Type::Float => b"F",
        Type::Double => b"D",
        Type::Void => b"V",
        _ => b"I",
    };
    let parameters = descriptor::parameters(method).map(basic);
    [&b"("[..]]
        .into_iter()
        .chain(parameters)
        .chain([b")", basic(descriptor::result(method))])
        .flatten()
        .copied()
        .collect()
}

impl PartialEq for Method {
    fn eq(&self, other: &Method) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Method {}

impl std::hash::Hash for Method {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

/// `java.lang.String::indexOf`.
impl fmt::Display for Method {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}::{}", self.class, self.name)
    }
}

impl fmt::Debug for Method {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{self}{}", self.descriptor)
    }
}
