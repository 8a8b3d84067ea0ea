//! Defining and finding classes on behalf of loaders.

use std::collections::BTreeSet;

use vm::{Array, Class, Definition, Hidden, Loader, Name, ObjRef, ReferenceArray, Result, Thread};
use vm::{error, resolve, string, vm};

use super::assertions;
use crate::jni;
use crate::library::objects::{self, BUFFER_ADDRESS, check_name_length, internal_name};
use crate::state::host;
use crate::table::{Table, natives, nothing};

/// The flags of `Lookup.defineClass`.
const NESTMATE: i32 = 1;
const HIDDEN: i32 = 2;
const STRONG: i32 = 4;
const VM_ANNOTATIONS: i32 = 8;

pub(super) const NATIVES: Table = natives! {
    "java/lang/ClassLoader" {
        "registerNatives" => nothing,
        "defineClass0" => define_for_lookup,
        "defineClass1" => define_class1,
        "defineClass2" => define_from_buffer,
        "findBootstrapClass" => find_boot_class,
        "findLoadedClass0" => find_loaded_class,
        "retrieveDirectives" => assertions::directives,
    }
    "jdk/internal/loader/BootLoader" {
        "getSystemPackageNames" => boot_packages,
        "getSystemPackageLocation" => boot_package_location,
    }
};

/// A copy, as another thread could change the array while the class is being checked.
fn class_bytes(thread: &Thread, bytes: Array<u8>, offset: i32, length: i32) -> Result<Vec<u8>> {
    if length < 0 {
        return Err(thread.throw_without_message(error::ARRAY_INDEX));
    }
    jni::array_region(thread, bytes.object(), offset, length).map(|bytes| bytes.to_vec())
}

fn define(
    thread: &Thread,
    loader: Option<ObjRef>,
    name: Option<ObjRef>,
    bytes: &[u8],
    protection_domain: Option<ObjRef>,
    source: Option<ObjRef>,
) -> Result<&'static Class> {
    let (name, source) = (name.map(internal_name), source.map(string::to_rust));
    check_name_length(thread, name.as_deref().unwrap_or_default(), error::NO_CLASS_DEF)?;
    let (name, source) = (name.as_deref().map(Name::new), source.as_deref());
    Loader::of(thread, loader).define(thread, Definition { name, source, protection_domain, ..Definition::new(bytes) })
}

#[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
pub(crate) fn define_class1(
    thread: &Thread,
    loader: Option<ObjRef>,
    name: Option<ObjRef>,
    bytes: Array<u8>,
    offset: i32,
    length: i32,
    domain: Option<ObjRef>,
    source: Option<ObjRef>,
) -> Result<&'static Class> {
    define(thread, loader, name, &class_bytes(thread, bytes, offset, length)?, domain, source)
}

#[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
fn define_from_buffer(
    thread: &Thread,
    loader: Option<ObjRef>,
    name: Option<ObjRef>,
    buffer: ObjRef,
    offset: i32,
    length: i32,
    domain: Option<ObjRef>,
    source: Option<ObjRef>,
) -> Result<&'static Class> {
    let start = (BUFFER_ADDRESS.get(buffer) + offset as u64) as *const u8;
    // SAFETY: the library passes a direct buffer, and a range within it.
    let bytes = if length > 0 { unsafe { std::slice::from_raw_parts(start, length as usize) } } else { &[] };
    let bytes = bytes.to_vec();
    define(thread, loader, name, &bytes, domain, source)
}

#[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
fn define_for_lookup(
    thread: &Thread,
    _loader: Option<ObjRef>,
    lookup: &'static Class,
    name: Option<ObjRef>,
    bytes: Array<u8>,
    offset: i32,
    length: i32,
    protection_domain: Option<ObjRef>,
    initialize: bool,
    flags: i32,
    class_data: Option<ObjRef>,
) -> Result<ObjRef> {
    let (bytes, name) = (class_bytes(thread, bytes, offset, length)?, name.map(internal_name));
    let nest_host = (flags & NESTMATE != 0).then(|| resolve::nest_host(thread, lookup)).transpose()?;
    let (strong, privileged) = (flags & STRONG != 0, flags & VM_ANNOTATIONS != 0);
    let source = lookup.to_string();
    let definition = Definition {
        name: name.as_deref().map(Name::new),
        source: Some(&source),
        protection_domain,
        hidden: (flags & HIDDEN != 0).then_some(Hidden { nest_host, strong, privileged, class_data }),
        ..Definition::new(&bytes)
    };
    thread.locals.scope(|| {
        let class = lookup.loader().define(thread, definition)?;
        // `MethodHandleProxies` puts its hidden classes in packages of their own.
        if (flags & HIDDEN == 0 || nest_host.is_some()) && !class.is_in_package_of(lookup) {
            return Err(
                thread.throw(error::ILLEGAL_ARGUMENT, "Lookup class and defined class are in different packages")
            );
        }
        if initialize { class.initialize(thread) } else { class.link(thread) }.map(|()| class.object())
    })
}

fn find_boot_class(thread: &Thread, name: Option<ObjRef>) -> Result<Option<&'static Class>> {
    let name = name.filter(|&name| !string::to_mutf8(name).contains(&b'/')).map(internal_name);
    name.map_or(Ok(None), |name| vm().boot_loader.try_load(thread, Name::new(&name)))
}

fn find_loaded_class(thread: &Thread, loader: ObjRef, name: Option<ObjRef>) -> Option<&'static Class> {
    Loader::of(thread, Some(loader)).find(Name::new(&internal_name(name?)))
}

/// Where the boot loader found a class. Those made at run time, such as proxies, have no location.
fn boot_location(class: &'static Class) -> Option<String> {
    let on_path = || host().boot_path.find(&host().jdk, class.name()).map(|found| found.source);
    class.module().location().map(str::to_owned).or_else(on_path)
}

/// The packages in which the boot loader has defined a class.
fn boot_packages(thread: &Thread) -> Result<ReferenceArray> {
    let found = vm().boot_loader.defined_classes().into_iter().filter(|&class| boot_location(class).is_some());
    let packages: BTreeSet<_> = found.map(Class::package).filter(|package| !package.is_empty()).collect();
    objects::string_array(thread, packages)
}

fn boot_package_location(thread: &Thread, package: ObjRef) -> Result<Option<ObjRef>> {
    let package = string::to_mutf8(package);
    let classes = vm().boot_loader.defined_classes().into_iter();
    let location = classes.filter(|class| class.package() == package).find_map(boot_location);
    location.map(|location| string::new(thread, &location)).transpose()
}
