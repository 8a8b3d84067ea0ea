//! Methods, and where a call of each one goes.

use std::fmt;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicU32, AtomicUsize, Ordering::*};

use classfile::{Code, ConstantPool, MethodBody, MethodInfo, descriptor};
use rustc_hash::FxBuildHasher;

use crate::interpreter::{self, Profile};
use crate::snapshot::Relocation;
use crate::{Class, Hints, Kernel, Name, NativeFn, ObjRef, Result, Stopped, Thread, Type, Version};
use crate::{access, compiled, fields, vm};

#[repr(C)]
pub struct Method {
    /// Where compiled code calls it: its own code, or the stub into the interpreter.
    pub entry: AtomicUsize,
    pub(crate) interpreted: interpreter::MethodState,
    pub(crate) version: Version,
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
    /// What an agent has done to it: `OBSOLETE` and `MARKED`. It changes only in a pause.
    diversions: AtomicU8,
    /// A [`NativeFn`], or null.
    native: AtomicPtr<()>,
    /// A `&'static Kernel`, or null.
    kernel: AtomicPtr<Kernel>,
    /// The host's own word: for a JNI method, what it is bound to.
    pub native_data: AtomicUsize,
    pub(crate) compiled: compiled::MethodState,
    /// Its place in its version's class file.
    place: u16,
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
    /// To C, as the `NativeEntryPoint` that is the last argument says. It runs as a native method does.
    Native,
}

impl Linker {
    pub fn named(name: &[u8]) -> Option<Linker> {
        Some(match name {
            b"invokeBasic" => Linker::InvokeBasic,
            b"linkToStatic" => Linker::Static,
            b"linkToSpecial" => Linker::Special,
            b"linkToVirtual" => Linker::Virtual,
            b"linkToInterface" => Linker::Interface,
            b"linkToNative" => Linker::Native,
            _ => return None,
        })
    }
}

impl Method {
    /// The `table_index` of a method that is never selected by the receiver.
    pub(crate) const NO_SLOT: u32 = u32::MAX;

    /// Calls run another version of it. Its frames run on.
    pub(crate) const OBSOLETE: u8 = 1;
    /// A debugger waits at some of its instructions, so nothing but the interpreter runs it.
    pub(crate) const MARKED: u8 = 2;

    pub(crate) fn new(version: Version, index: u16, kernels: &'static [Kernel]) -> Method {
        let info = &version.file().methods[version.place_of(index)];
        let method = Method::with_descriptor(version, index, version.pool().utf8(info.descriptor), None);
        let kernel = kernels.iter().find(|kernel| kernel.is_for(&method));
        Method { kernel: kernel.map_or(std::ptr::null(), std::ptr::from_ref).cast_mut().into(), ..method }
    }

    fn with_descriptor(version: Version, index: u16, descriptor: &'static Name, linker: Option<Linker>) -> Method {
        let place = version.place_of(index);
        let info = &version.file().methods[place];
        let argument_count =
            descriptor::parameters(descriptor).count() + usize::from(info.access & access::STATIC == 0);
        Method {
            entry: AtomicUsize::new(compiled::interpreter_entry()),
            interpreted: Default::default(),
            version,
            name: version.pool().utf8(info.name),
            descriptor,
            table_index: AtomicU32::new(Method::NO_SLOT),
            index,
            access: info.access,
            hints: if version.is_privileged() { info.hints } else { Hints::NONE },
            argument_count: argument_count as u8,
            result: Type::of(descriptor::result(descriptor)),
            linker,
            overridden: AtomicBool::new(false),
            diversions: AtomicU8::new(0),
            native: AtomicPtr::default(),
            kernel: AtomicPtr::default(),
            native_data: AtomicUsize::new(0),
            compiled: Default::default(),
            place: place as u16,
        }
    }

    /// The form of the signature-polymorphic method `self` that takes `descriptor`, if it is a linker.
    pub fn as_linker(&'static self, descriptor: &Name) -> Option<&'static Method> {
        let linker = Linker::named(self.name)?;
        let mut linkers = vm().linkers.lock();
        let method = linkers.entry((linker, erase(descriptor))).or_insert_with_key(|(_, erased)| {
            let erased = Name::new(erased.clone().leak());
            Box::leak(Box::new(Method::with_descriptor(self.version, self.index, erased, Some(linker))))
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
        self.version.class
    }

    /// The version of the class that has this method's code.
    #[inline]
    pub fn version(&self) -> Version {
        self.version
    }

    /// The constants that its code names.
    #[inline]
    pub fn pool(&self) -> &'static ConstantPool {
        self.version.pool()
    }

    /// The version of it that its class was defined with. Tables, call sites and reflection hold only those.
    pub fn original(&self) -> &'static Method {
        &self.class().methods()[usize::from(self.index)]
    }

    /// The version of it that calls run. Keep that alive before the next poll.
    #[inline]
    pub fn current(&'static self) -> &'static Method {
        if self.is_obsolete() { self.class().latest().code_of(self.index) } else { self }
    }

    /// Whether a redefinition has given the method other code.
    #[inline]
    pub fn is_obsolete(&self) -> bool {
        self.diversions.load(Relaxed) & Method::OBSOLETE != 0
    }

    #[inline]
    pub(crate) fn is_marked(&self) -> bool {
        self.diversions.load(Relaxed) & Method::MARKED != 0
    }

    /// Whether an agent has replaced or marked it, so that nothing may stand in for a call of it.
    #[inline(always)]
    pub fn is_diverted(&self) -> bool {
        self.diversions.load(Relaxed) != 0
    }

    /// Sets or clears `OBSOLETE` or `MARKED`. The caller invalidates the compiled code that has the method in it.
    pub(crate) fn divert(&self, _: &Stopped, reason: u8, is_on: bool) {
        let others = self.diversions.load(Relaxed) & !reason;
        self.diversions.store(if is_on { others | reason } else { others }, Relaxed);
        self.set_compiled(None);
    }

    /// The newest version of the class that has the same code for it, and so has its lines and its variables' names.
    pub fn described_by(&self) -> Version {
        if self.is_obsolete() { self.version } else { self.class().latest() }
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
        &self.version.file().methods[usize::from(self.place)]
    }

    #[inline]
    pub fn body(&self) -> &'static MethodBody {
        self.version.file().body_of(self.info())
    }

    /// The bytecode. It is safe to decode once the class is linked.
    #[inline]
    pub fn code(&self) -> Option<&'static Code> {
        self.body().code.as_ref()
    }

    pub fn line_number(&self, bci: u32) -> Option<u32> {
        let version = self.described_by();
        version.file().line_number(version.place_of(self.index), bci)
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

    /// Whether it is a linker that goes on to another method.
    #[inline]
    pub(crate) fn jumps(&self) -> bool {
        self.linker.is_some_and(|linker| linker != Linker::Native)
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
        self.class().super_class.is_none() && self.is_constructor()
    }

    pub fn is_initializer(&self) -> bool {
        self.name == "<clinit>"
    }

    /// Whether stack traces leave it out.
    pub fn is_hidden(&self) -> bool {
        self.hints.contains(Hints::HIDDEN) || self.class().is_hidden() || self.linker.is_some()
    }

    /// JVMS 2.9.3.
    pub fn is_signature_polymorphic(&self) -> bool {
        const FLAGS: u16 = access::NATIVE | access::VARARGS;
        self.access & FLAGS == FLAGS
            && self.descriptor.starts_with(b"([Ljava/lang/Object;)")
            && (crate::classes::METHOD_HANDLE.is(self.class()) || crate::classes::VAR_HANDLE.is(self.class()))
    }

    /// The method's slot, if calls select it by the receiver: in the method table of a class, or counted from
    /// [`InterfaceSlot::first`](crate::InterfaceSlot) for a method of an interface.
    #[inline]
    pub fn table_index(&self) -> Option<u32> {
        Some(self.table_index.load(Relaxed)).filter(|&index| index != Method::NO_SLOT)
    }

    /// Whether every receiver runs this very method, whatever classes are loaded later.
    pub fn is_statically_bound(&self) -> bool {
        self.table_index().is_none() || (self.access | self.class().access) & access::FINAL != 0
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
        self.interpreted.redirect(entry.is_some() && self.kernel().is_none());
        if !self.version.is_original() && !self.is_obsolete() {
            self.original().entry.store(self.entry.load(Relaxed), Release);
        }
    }

    /// What to try before the bytecode.
    #[inline]
    pub fn kernel(&self) -> Option<&'static Kernel> {
        self.own_kernel().filter(|_| !self.is_diverted())
    }

    /// The same, whatever an agent has done.
    #[inline]
    pub(crate) fn own_kernel(&self) -> Option<&'static Kernel> {
        // SAFETY: it is null or an entry of a static table.
        unsafe { self.kernel.load(Relaxed).as_ref() }
    }

    /// Makes the next call of a native method look for its implementation.
    pub(crate) fn unbind_native(&self) {
        self.native.store(std::ptr::null_mut(), Relaxed);
        self.native_data.store(0, Relaxed);
    }

    pub(crate) fn relocate(&self, relocation: &Relocation) {
        self.entry.store(compiled::interpreter_entry(), Relaxed);
        relocation.apply(&self.kernel);
        self.interpreted.relocate(relocation);
    }

    /// The implementation of a native method, if it has been called before.
    #[inline]
    pub(crate) fn linked_native(&self) -> Option<NativeFn> {
        // SAFETY: only `bind_native` writes the word.
        unsafe { std::mem::transmute::<*mut (), Option<NativeFn>>(self.native.load(Acquire)) }
    }

    /// Gives a native method that has not been called its implementation.
    pub fn bind_native(&self, native: NativeFn) {
        let _ = self.native.compare_exchange(std::ptr::null_mut(), native as *mut (), AcqRel, Acquire);
    }

    #[inline]
    pub fn link_native(&'static self, thread: &Thread) -> Result<NativeFn> {
        match self.linked_native() {
            Some(native) => Ok(native),
            None => vm().host.link_native(thread, self).inspect(|&native| self.bind_native(native)),
        }
    }

    /// As error messages name a method: `int java.lang.String.indexOf(int, int)`.
    pub fn external_name(&self) -> String {
        Method::external_name_of(self.class(), self.name, self.descriptor)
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
        write!(out, "{}::{}", self.class(), self.name)
    }
}

impl fmt::Debug for Method {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{self}{}", self.descriptor)
    }
}
