//! The class library, as the VM calls it.

use std::fmt::Display;
use std::sync::atomic::AtomicPtr;

use vm::{
    BootClass, Class, Host, Linked, Method, Name, NativeFn, ObjRef, Result, SharedThread, Thread, ThreadStatus, Version,
};

use crate::jdk::{BootPath, Jdk, Settings};
use crate::library::{absent, differences};
use crate::state::{Extension, JdkHost};
use crate::table::{self, Table};
use crate::{foreign, invoke, jni, kernels, lang, reflect, threads};

/// Makes the process's one host, to create the VM with. `fatal_error` carries out JNI's `FatalError`.
pub fn create(
    jdk: Jdk,
    settings: Settings,
    extensions: Vec<Box<dyn Extension>>,
    fatal_error: fn(&dyn Display) -> !,
) -> &'static JdkHost {
    let host = JdkHost {
        boot_path: BootPath::new(&settings),
        next_thread_id: differences::first_thread_id(jdk.version).into(),
        jni_functions: AtomicPtr::new(jni::function_table().cast_mut()),
        census: Default::default(),
        groups: Default::default(),
        destroy: Default::default(),
        trampolines: Default::default(),
        jdk,
        settings,
        fatal_error,
        extensions,
    };
    host.install()
}

/// Every native that is written in Rust.
fn tables(host: &JdkHost) -> impl Iterator<Item = Table> {
    let added = host.extensions.iter().map(|extension| extension.natives());
    let others = [foreign::NATIVES, invoke::NATIVES, kernels::NATIVES, absent::NATIVES];
    [lang::TABLES, reflect::TABLES].into_iter().chain(added).flatten().copied().chain(others)
}

impl Host for JdkHost {
    fn class_file_version(&self) -> u16 {
        self.jdk.version.class_file_version()
    }

    fn find_boot_class(&self, _: &Thread, name: &Name) -> Option<BootClass> {
        self.boot_path.find(&self.jdk, name)
    }

    fn link_native(&self, thread: &Thread, method: &'static Method) -> Result<NativeFn> {
        if method.linker() == Some(vm::Linker::Native) {
            return Ok(foreign::downcall);
        }
        if method.is_signature_polymorphic() {
            return Ok(invoke::refuse_reflective_call);
        }
        let find =
            |method| table::find(tables(self).filter(|_| Method::class(method).loader().is_privileged()), method);
        let found = find(method).or_else(|| find(jni::binding::wrapper_of(method)?));
        found.map_or_else(|| jni::binding::link(thread, method), Ok)
    }

    fn is_linked_to_c(&self, method: &Method) -> bool {
        jni::binding::is_linked(method)
    }

    fn word_from_c(&self, thread: &Thread, ty: vm::Type, bits: u64) -> u64 {
        jni::binding::from_c(thread, ty, bits)
    }

    fn direct_downcall(&self, entry_point: ObjRef) -> Option<vm::DirectDowncall> {
        foreign::direct_downcall(entry_point)
    }

    fn kernels(&self, class: &Name) -> &'static [vm::Kernel] {
        kernels::of_class(class)
    }

    fn link_call_site(&self, thread: &Thread, caller: Version, index: u16) -> Result<Linked> {
        invoke::link_call_site(thread, caller, index)
    }

    fn link_polymorphic(
        &self,
        thread: &Thread,
        caller: Version,
        holder: &'static Class,
        name: &Name,
        descriptor: &Name,
    ) -> Result<Linked> {
        invoke::link_polymorphic(thread, caller, holder, name, descriptor)
    }

    fn resolve_constant(&self, thread: &Thread, class: Version, index: u16) -> Result<Option<ObjRef>> {
        invoke::resolve_constant(thread, class, index)
    }

    fn reserve_trace(&self, thread: &Thread, throwable: ObjRef) -> Result<()> {
        lang::throwable::reserve_trace(thread, throwable)
    }

    fn fill_reserved_trace(&self, thread: &Thread, throwable: ObjRef) {
        lang::throwable::fill_reserved_trace(thread, throwable);
    }

    fn note_out_of_memory(&self, thread: &Thread, message: &str) {
        self.extensions.iter().for_each(|extension| extension.note_out_of_memory(thread, message));
    }

    fn set_thread_status(&self, caller: &Thread, thread: &SharedThread, status: ThreadStatus) {
        self.extensions.iter().for_each(|extension| extension.note_status(thread, status));
        if let Some(object) = thread.object() {
            threads::STATUS.set(caller, object, status as i32);
        }
    }
}
