//! The class library, as the VM calls it.

use vm::{BootClass, Class, Host, Linked, Method, Name, NativeFn, ObjRef, Result, Thread, ThreadStatus};

use crate::jdk::jdk;
use crate::table::{self, Table};
use crate::{absent, boot_path, invoke, jni, kernels, lang, management, reflect, signals, threads, unsafe_access};

/// Every native that is written in Rust.
fn tables() -> impl Iterator<Item = Table> {
    let others = [unsafe_access::NATIVES, invoke::NATIVES, signals::NATIVES, kernels::NATIVES, absent::NATIVES];
    [lang::TABLES, reflect::TABLES, management::TABLES].into_iter().flatten().copied().chain(others)
}

pub(crate) struct JdkHost;

impl Host for JdkHost {
    fn class_file_version(&self) -> u16 {
        jdk().version.class_file_version()
    }

    fn find_boot_class(&self, _: &Thread, name: &Name) -> Option<BootClass> {
        boot_path::find(name)
    }

    fn link_native(&self, thread: &Thread, method: &'static Method) -> Result<NativeFn> {
        if method.is_signature_polymorphic() {
            return Ok(invoke::refuse_reflective_call);
        }
        let tables = tables().filter(|_| method.class().loader().is_privileged());
        table::find(tables, method.class().name(), method.name(), method.descriptor())
            .map_or_else(|| jni::binding::link(thread, method), Ok)
    }

    fn kernels(&self, class: &Name) -> &'static [vm::Kernel] {
        kernels::of_class(class)
    }

    fn link_call_site(&self, thread: &Thread, caller: &'static Class, index: u16) -> Result<Linked> {
        invoke::link_call_site(thread, caller, index)
    }

    fn link_polymorphic(
        &self,
        thread: &Thread,
        caller: &'static Class,
        holder: &'static Class,
        name: &Name,
        descriptor: &Name,
    ) -> Result<Linked> {
        invoke::link_polymorphic(thread, caller, holder, name, descriptor)
    }

    fn resolve_constant(&self, thread: &Thread, class: &'static Class, index: u16) -> Result<Option<ObjRef>> {
        invoke::resolve_constant(thread, class, index)
    }

    fn reserve_trace(&self, thread: &Thread, throwable: ObjRef) -> Result<()> {
        lang::throwable::reserve_trace(thread, throwable)
    }

    fn fill_reserved_trace(&self, thread: &Thread, throwable: ObjRef) {
        lang::throwable::fill_reserved_trace(thread, throwable);
    }

    fn set_thread_status(&self, thread: &Thread, status: ThreadStatus) {
        management::thread_times::note_status(thread, status);
        if let Some(object) = thread.object.get() {
            threads::STATUS.set(thread, object, status as i32);
        }
    }
}
