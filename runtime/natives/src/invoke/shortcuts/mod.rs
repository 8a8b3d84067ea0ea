//! Linking the call sites that compilers write without running their bootstrap methods.
//!
//! The library's way loads a hundred classes and spins a dozen more before the first such site runs. Here each site is
//! linked to an *adapter*, a static method of a small hidden class. Any unusual site, and any that the library would
//! reject, takes the library's way.

mod assembler;
mod concatenation;
mod conversion;
mod lambda;
mod records;
mod switches;

use assembler::Assembler;
use classfile::{Constant, descriptor, reference_kind};
use vm::{
    Definition, Hidden, Linked, LoaderKind, Method, Name, Result, Thread, Verification, Version, fields, resolve, vm,
};

use super::linking::{accessible_type, bootstrap_method};

/// The name of an adapter. No class file may use it, and reflection does not show it.
const ADAPTER: &[u8] = b"<adapter>";

/// A bootstrap method, and what stands in for it.
struct Shortcut {
    class: &'static str,
    name: &'static str,
    /// Its descriptor after the lookup and the name.
    descriptor: &'static str,
    link: fn(Site) -> Result<Option<Linked>>,
}

const LOOKUP_AND_NAME: &[u8] = b"(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;";
const WITH_ANY_ARGUMENTS: &str = "Ljava/lang/invoke/MethodType;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;";

static SHORTCUTS: [Shortcut; 5] = [
    Shortcut {
        class: "java/lang/invoke/LambdaMetafactory",
        name: "metafactory",
        descriptor: "Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodHandle;\
            Ljava/lang/invoke/MethodType;)Ljava/lang/invoke/CallSite;",
        link: lambda::link,
    },
    Shortcut {
        class: "java/lang/invoke/LambdaMetafactory",
        name: "altMetafactory",
        descriptor: WITH_ANY_ARGUMENTS,
        link: lambda::link_alternative,
    },
    Shortcut {
        class: "java/lang/invoke/StringConcatFactory",
        name: "makeConcatWithConstants",
        descriptor: "Ljava/lang/invoke/MethodType;Ljava/lang/String;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;",
        link: concatenation::link,
    },
    Shortcut {
        class: "java/lang/runtime/ObjectMethods",
        name: "bootstrap",
        descriptor: "Ljava/lang/invoke/TypeDescriptor;Ljava/lang/Class;Ljava/lang/String;\
            [Ljava/lang/invoke/MethodHandle;)Ljava/lang/Object;",
        link: records::link,
    },
    Shortcut {
        class: "java/lang/runtime/SwitchBootstraps",
        name: "typeSwitch",
        descriptor: WITH_ANY_ARGUMENTS,
        link: switches::link,
    },
];

/// Each bootstrap method's class, and its name and descriptor.
pub fn all() -> impl Iterator<Item = (&'static str, String)> {
    SHORTCUTS.iter().map(|it| (it.class, format!("{}{}{}", it.name, Name::new(LOOKUP_AND_NAME), it.descriptor)))
}

/// An `invokedynamic` that is being linked.
#[derive(Clone, Copy)]
struct Site<'a> {
    thread: &'a Thread,
    caller: Version,
    name: &'static Name,
    descriptor: &'static Name,
    /// The entries of its static arguments.
    arguments: &'static [u16],
}

pub(super) fn link(thread: &Thread, caller: Version, index: u16) -> Result<Option<Linked>> {
    let (pool, specifier) = (caller.pool(), bootstrap_method(caller, index));
    let Constant::MethodHandle { kind: reference_kind::INVOKE_STATIC, reference } = pool.get(specifier.method) else {
        return Ok(None);
    };
    let bootstrap = pool.member(reference);
    let shortcut = SHORTCUTS.iter().find(|shortcut| {
        (bootstrap.name == shortcut.name && bootstrap.class_name == shortcut.class && !bootstrap.is_interface)
            && bootstrap.descriptor.strip_prefix(LOOKUP_AND_NAME) == Some(shortcut.descriptor.as_bytes())
    });
    // An adapter has no stack maps, and cannot name a hidden class.
    let is_possible =
        vm().options.use_stand_ins && vm().options.verification != Verification::All && !caller.is_hidden();
    let Some(shortcut) = shortcut.filter(|_| is_possible && !is_library_watched()) else { return Ok(None) };
    // A program's own loader sees each request for a class, and may refuse it.
    if caller.loader().kind == LoaderKind::Custom {
        resolve::class(thread, caller, bootstrap.class_index)?;
        for field in descriptor::parameters(bootstrap.descriptor).chain([descriptor::result(bootstrap.descriptor)]) {
            accessible_type(thread, &caller, field)?;
        }
    }
    let (name, descriptor) = pool.name_and_type(index);
    (shortcut.link)(Site { thread, caller, name, descriptor, arguments: &specifier.arguments })
}

/// Whether a property asks the library to show or change how it links.
fn is_library_watched() -> bool {
    const PREFIXES: [&str; 3] = ["jdk.internal.lambda.", "jdk.invoke.", "java.lang.invoke."];
    let is_about_linking = |name: &[u8]| PREFIXES.iter().any(|prefix| name.starts_with(prefix.as_bytes()));
    crate::state::settings().properties.iter().any(|(name, _)| is_about_linking(name.as_encoded_bytes()))
}

/// A hidden class in the nest of a site's class, as it is being written.
struct Nestmate<'a> {
    site: Site<'a>,
    name: Vec<u8>,
    code: Assembler,
}

impl<'a> Nestmate<'a> {
    fn new(site: Site<'a>, suffix: &str) -> Nestmate<'a> {
        let name = [site.caller.name(), suffix.as_bytes()].concat();
        Nestmate { site, code: Assembler::new(&name), name }
    }

    /// Defines and initializes the class, and returns its adapter, unless it is too large.
    fn define(self, interfaces: &[&[u8]]) -> Result<Option<&'static Method>> {
        let Site { thread, caller, .. } = self.site;
        // The sites of a redefined class go when their version does.
        let (nest_host, strong) = (Some(resolve::nest_host(thread, caller.class)?), caller.is_original());
        let hidden = Hidden { nest_host, strong, ..Hidden::default() };
        let (Some(bytes), source) = (self.code.finish(interfaces), caller.to_string()) else { return Ok(None) };
        let definition = Definition {
            name: Some(Name::new(&self.name)),
            source: Some(&source),
            protection_domain: fields::CLASS_PROTECTION_DOMAIN.get(caller.object()),
            trusted: true,
            hidden: Some(hidden),
            ..Definition::new(&bytes)
        };
        let keep = |class: &&vm::Class| class.keep_alive_from(caller.root_group());
        let class = thread.locals.scope(|| caller.loader().define(thread, definition).inspect(keep))?;
        class.initialize(thread)?;
        Ok(class.methods().iter().find(|method| method.name() == ADAPTER))
    }

    /// Links the site to the code written so far.
    fn link(mut self) -> Result<Option<Linked>> {
        self.code.method(vm::access::STATIC, ADAPTER, self.site.descriptor);
        Ok(self.define(&[])?.map(|adapter| Linked { adapter, appendix: None }))
    }
}
