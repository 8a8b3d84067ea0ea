//! `Module`: the library tells the VM what it has resolved.

use vm::{Audience, Class, Declaration, Module, ObjRef, ReferenceArray, Result, Thread, classes, error, string};

use crate::library::objects::internal_name;
use crate::table::{Table, natives};

pub(super) const NATIVES: Table = natives! {
    "java/lang/Module" {
        "defineModule0" => define,
        "addReads0" => add_reads,
        "addExports0" => |thread: &Thread, from: ObjRef, package: ObjRef, to: ObjRef| {
            add_exports(thread, from, package, Audience::Module(module_of(thread, to, "to_module")?))
        },
        "addExportsToAll0" => |thread: &Thread, from: ObjRef, package: ObjRef| {
            add_exports(thread, from, package, Audience::Everyone)
        },
        "addExportsToAllUnnamed0" => |thread: &Thread, from: ObjRef, package: ObjRef| {
            add_exports(thread, from, package, Audience::AllUnnamed)
        },
    }
    "jdk/internal/loader/BootLoader" {
        "setBootLoaderUnnamedModule0" => Module::define_boot_unnamed,
    }
};

fn module_of(thread: &Thread, object: ObjRef, role: &str) -> Result<&'static Module> {
    Module::of(thread, object).ok_or_else(|| thread.throw(error::ILLEGAL_ARGUMENT, format_args!("{role} is invalid")))
}

fn define(
    thread: &Thread,
    module: ObjRef,
    is_open: bool,
    version: Option<ObjRef>,
    location: Option<ObjRef>,
    packages: Option<ReferenceArray>,
) -> Result<()> {
    let name = |package: Option<ObjRef>| package.filter(|&it| classes::STRING.is(Class::of(it))).map(internal_name);
    let packages: Option<_> = packages.into_iter().flat_map(ReferenceArray::iter).map(name).collect();
    let packages = packages.ok_or_else(|| thread.throw(error::ILLEGAL_ARGUMENT, "Bad package name"))?;
    let declaration =
        Declaration { is_open, version: version.map(string::to_rust), location: location.map(string::to_rust) };
    Module::define(thread, module, declaration, packages).map(drop)
}

fn add_reads(thread: &Thread, from: ObjRef, to: Option<ObjRef>) -> Result<()> {
    let to = to.map(|to| module_of(thread, to, "to_module")).transpose()?;
    module_of(thread, from, "from_module")?.add_reads(to.map_or(Audience::AllUnnamed, Audience::Module));
    Ok(())
}

fn add_exports(thread: &Thread, from: ObjRef, package: ObjRef, audience: Audience) -> Result<()> {
    module_of(thread, from, "from_module")?.add_exports(thread, &internal_name(package), audience)
}
