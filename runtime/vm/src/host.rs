//! What the VM needs from the code that knows the JDK.

use std::borrow::Cow;

use crate::{
    Class, Handle, Kernel, Method, Name, NativeFn, ObjRef, Result, SharedThread, Thread, ThreadStatus, Type, Version,
};

/// A class file on the boot loader's path.
pub struct BootClass {
    pub bytes: Cow<'static, [u8]>,
    /// Where it came from, for `-verbose:class`.
    pub source: String,
    /// Whether it is the JDK's own, and so needs no checking.
    pub trusted: bool,
}

/// An `invokedynamic` or signature-polymorphic call site: the adapter takes the site's arguments, then the appendix.
#[derive(Clone, Copy)]
pub struct Linked {
    pub adapter: &'static Method,
    /// A handle in the calling class's root group.
    pub appendix: Option<Handle>,
}

/// A `linkToNative` whose first argument is the function's address.
#[derive(Clone, Copy)]
pub struct DirectDowncall {
    /// How many of those after it the function takes. A reference and the offset that follows it make one address.
    pub arguments: usize,
    /// Whether the thread stays running.
    pub is_critical: bool,
}

/// The class library, as the VM calls it. The VM caches what the `link` and `resolve` functions return.
pub trait Host: Send + Sync {
    /// The newest class file version that the JDK accepts.
    fn class_file_version(&self) -> u16;

    fn find_boot_class(&self, thread: &Thread, name: &Name) -> Option<BootClass>;

    /// Finds the implementation of a native method, or throws `UnsatisfiedLinkError`.
    fn link_native(&self, thread: &Thread, method: &'static Method) -> Result<NativeFn>;

    /// Whether a native method is linked to a JNI function. If so its `native_data` points to the function's address,
    /// which is zero while it has to be looked up again.
    fn is_linked_to_c(&self, method: &Method) -> bool;

    /// The argument word for what a JNI function has returned. Must not allocate.
    fn word_from_c(&self, thread: &Thread, ty: Type, bits: u64) -> u64;

    /// How to call C for a `NativeEntryPoint`, if registers and the usual result are all that it takes.
    fn direct_downcall(&self, entry_point: ObjRef) -> Option<DirectDowncall>;

    /// The Rust versions of methods of the boot class with this name.
    fn kernels(&self, class: &Name) -> &'static [Kernel];

    /// Runs the bootstrap method of the `InvokeDynamic` constant at `index`.
    fn link_call_site(&self, thread: &Thread, caller: Version, index: u16) -> Result<Linked>;

    /// Links a call of `MethodHandle.invoke`, `invokeExact` or an access mode of `VarHandle`, declared by `holder`.
    fn link_polymorphic(
        &self,
        thread: &Thread,
        caller: Version,
        holder: &'static Class,
        name: &Name,
        descriptor: &Name,
    ) -> Result<Linked>;

    /// Makes the value of a `MethodHandle`, `MethodType` or `Dynamic` constant. A primitive comes boxed.
    fn resolve_constant(&self, thread: &Thread, class: Version, index: u16) -> Result<Option<ObjRef>>;

    /// Gives a throwable the room for a short stack trace, before it is thrown.
    fn reserve_trace(&self, thread: &Thread, throwable: ObjRef) -> Result<()>;

    /// Records the thread's youngest frames in that room. Must not allocate.
    fn fill_reserved_trace(&self, thread: &Thread, throwable: ObjRef);

    /// The heap, or another of the VM's own limits, is about to cause an `OutOfMemoryError`. It may pause.
    fn note_out_of_memory(&self, thread: &Thread, message: &str);

    /// Records the status in the thread's `java.lang.Thread`. Must not allocate.
    fn set_thread_status(&self, caller: &Thread, thread: &SharedThread, status: ThreadStatus);
}
