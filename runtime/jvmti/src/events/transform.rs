//! Showing class files to agents, which may change them.
//!
//! The environments that cannot retransform come first. What they leave is where every retransformation starts from.

use std::ffi::CString;
use std::sync::Arc;

use vm::{Class, Define, Definition, KnownMethod, Loader, Name, ObjRef, Thread, vm};

use super::send::{aside, listeners, object, send};
use crate::c::address;
use crate::state::capabilities::RETRANSFORM;
use crate::state::{Event, Files, state};

/// A class that is being defined or redefined.
pub struct Subject<'a> {
    pub redefined: Option<&'static Class>,
    pub loader: &'static Loader,
    pub name: Option<&'a Name>,
    pub protection_domain: Option<ObjRef>,
}

impl Subject<'_> {
    /// What the environments that can retransform, or else the others, make of a class file, if they change it.
    pub fn transform(&self, thread: &Thread, bytes: &[u8], can_retransform: bool) -> Option<Arc<[u8]>> {
        let mut changed: Option<Arc<[u8]>> = None;
        let all = listeners(Event::CLASS_FILE, Some(thread)).into_iter();
        for listener in all.filter(|(env, _)| env.can(RETRANSFORM) == can_retransform) {
            let name = self.name.and_then(|name| CString::new(&**name).ok());
            let (bytes, mut new_length, mut new_bytes) =
                (changed.as_deref().unwrap_or(bytes), 0i32, std::ptr::null_mut::<u8>());
            send(thread, listener, || {
                [
                    object(thread, self.redefined.map(Class::object)),
                    object(thread, self.loader.object()),
                    name.as_ref().map_or(0, |name| address(name.as_ptr())),
                    object(thread, self.protection_domain),
                    bytes.len() as u64,
                    address(bytes),
                    address(&raw mut new_length),
                    address(&raw mut new_bytes),
                ]
            });
            if !new_bytes.is_null() {
                // SAFETY: the agent has filled so many bytes from `Allocate`, and given them up.
                unsafe {
                    changed = Some(std::slice::from_raw_parts(new_bytes, new_length.max(0) as usize).into());
                    libc::free(new_bytes.cast());
                }
            }
        }
        changed
    }
}

/// Has a class defined from what agents make of its file. Hidden classes are not shown to them.
pub(super) fn define(
    thread: &Thread,
    loader: &'static Loader,
    given: &Definition,
    define: Define,
) -> vm::Result<Option<&'static Class>> {
    if given.hidden.is_some() {
        return define(None);
    }
    let subject = Subject { redefined: None, loader, name: given.name, protection_domain: given.protection_domain };
    let first = subject.transform(thread, given.bytes, false);
    let second = subject.transform(thread, first.as_deref().unwrap_or(given.bytes), true);
    let changed = second.as_ref().or(first.as_ref());
    let Some(class) = define(changed.map(|bytes| &**bytes))? else { return Ok(None) };

    let copy = |bytes: Option<&Arc<[u8]>>| bytes.cloned().unwrap_or_else(|| given.bytes.into());
    // A trusted class keeps too little to be written out again, and would be taken for the one in the JDK's image.
    let untransformed = (second.is_some() || first.is_some() && class.is_trusted()).then(|| copy(first.as_ref()));
    let latest = (vm().is_debuggable() && (changed.is_some() || !class.is_trusted())).then(|| copy(changed));
    state().classes.lock().keep(class, Files { untransformed, latest });
    if changed.is_some() {
        let_read_agents(thread, class);
    }
    Ok(Some(class))
}

/// Makes the module of a class that an agent has changed read the unnamed modules, where agents' classes are.
pub fn let_read_agents(thread: &Thread, class: &Class) {
    static TRANSFORMED: KnownMethod =
        KnownMethod::new("jdk/internal/module/Modules", "transformedByAgent", "(Ljava/lang/Module;)V");
    let (module, key) = (class.module(), std::ptr::from_ref(class.module()).addr());
    if module.name().is_some()
        && state().opened_modules.lock().insert(key)
        && aside(thread, || TRANSFORMED.call(thread, &[vm::word(module.object())])).is_err()
    {
        state().opened_modules.lock().remove(&key);
    }
}
