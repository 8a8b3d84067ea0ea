//! Giving loaded classes other code. A request changes all its classes in one pause, or none.

use std::sync::Arc;

use natives::jni::JObject;
use vm::{Class, KnownClass, NewVersion, Refusal, Thread, Verification, fields, stop_the_world, vm};

use super::entry::{Call, class_of};
use crate::c::{Error, List, Out, Result};
use crate::events::marks;
use crate::events::transform::{Subject, let_read_agents};
use crate::state::{Files, file_in_image, rebuilt_file, state};

/// As in `java`, the class that switches stacks is left alone.
fn can_change(class: &Class) -> bool {
    class.file().is_some() && !class.is_hidden() && class.name() != "jdk/internal/vm/Continuation"
}

pub fn is_modifiable(_: Call, class: &'static Class, out: Out<bool>) -> Result<()> {
    out.set(can_change(class))
}

fn modifiable(thread: &Thread, class: JObject) -> Result<&'static Class> {
    Some(class_of(class.get(thread).ok_or(Error::InvalidClass)?)?)
        .filter(|it| can_change(it))
        .ok_or(Error::UnmodifiableClass)
}

fn subject(class: &'static Class) -> Subject<'static> {
    let protection_domain = fields::CLASS_PROTECTION_DOMAIN.get(class.object());
    Subject { redefined: Some(class), loader: class.loader(), name: Some(class.name()), protection_domain }
}

/// A class, its checked next version, and what to keep of that.
type Change = (&'static Class, NewVersion, Files);

/// Runs the transformers that can retransform, and checks what they make.
fn prepare(thread: &Thread, class: &'static Class, start: Arc<[u8]>, must_keep: bool, verify: bool) -> Result<Change> {
    let bytes = subject(class).transform(thread, &start, true).unwrap_or_else(|| start.clone());
    let verify = verify && vm().options.verification != Verification::None;
    let version = class.check_version(thread, &bytes, verify).map_err(|refusal| error_for(thread, refusal))?;
    Ok((
        class,
        version,
        Files { untransformed: must_keep.then_some(start), latest: vm().is_debuggable().then_some(bytes) },
    ))
}

fn error_for(thread: &Thread, refusal: Refusal) -> Error {
    static CIRCULARITY: KnownClass = KnownClass::new(vm::error::CLASS_CIRCULARITY);
    match refusal {
        Refusal::Malformed => Error::InvalidClassFormat,
        Refusal::UnsupportedVersion => Error::UnsupportedVersion,
        Refusal::NamesDiffer => Error::NamesDontMatch,
        Refusal::SupertypesDiffer => Error::UnsupportedRedefinitionHierarchyChanged,
        Refusal::ModifiersDiffer => Error::UnsupportedRedefinitionClassModifiersChanged,
        Refusal::AttributesDiffer => Error::UnsupportedRedefinitionClassAttributeChanged,
        Refusal::FieldsDiffer => Error::UnsupportedRedefinitionSchemaChanged,
        Refusal::MethodAdded => Error::UnsupportedRedefinitionMethodAdded,
        Refusal::MethodDeleted => Error::UnsupportedRedefinitionMethodDeleted,
        Refusal::MethodModifiersDiffer => Error::UnsupportedRedefinitionMethodModifiersChanged,
        Refusal::Thrown if Error::from(vm::Thrown) == Error::OutOfMemory => Error::OutOfMemory,
        Refusal::Thrown if thread.catch(&CIRCULARITY).is_some() => Error::CircularClassDefinition,
        Refusal::Thrown => Error::FailsVerification,
    }
}

fn apply(thread: &Thread, changes: impl Iterator<Item = Result<Change>>) -> Result<()> {
    thread.locals.scope(|| {
        let changes = changes.collect::<Result<Vec<_>>>()?;
        changes.iter().for_each(|change| let_read_agents(thread, change.0));
        stop_the_world("RedefineClasses", |stopped| {
            for (class, version, files) in changes {
                // A class loses its breakpoints, and its new code may use watched fields.
                for env in state().environments() {
                    env.marks.lock().breakpoints.retain(|(method, _)| method.class() != class);
                }
                class.methods().iter().for_each(|method| vm::watch::set_marks(stopped, method.current(), &[]));
                version.install(stopped, thread);
                state().classes.lock().keep(class, files);
                marks::mark_class(stopped, class);
            }
        });
        Ok(())
    })
}

pub fn retransform(Call { thread, .. }: Call, count: i32, classes: List<JObject>) -> Result<()> {
    let classes =
        classes.read(count)?.into_iter().map(|class| modifiable(thread, class)).collect::<Result<Vec<_>>>()?;
    let change = |class| {
        let kept = state().classes.lock().files(class).untransformed;
        let (must_keep, whole) = (kept.is_some(), kept.or_else(|| file_in_image(class).map(Arc::from)));
        // A trusted class has kept no stack maps.
        let verify = whole.is_some() || !class.is_trusted();
        prepare(thread, class, whole.unwrap_or_else(|| rebuilt_file(class).into()), must_keep, verify)
    };
    apply(thread, classes.into_iter().map(change))
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ClassDefinition {
    class: JObject,
    length: i32,
    bytes: *const u8,
}

pub fn redefine(Call { thread, .. }: Call, count: i32, definitions: List<ClassDefinition>) -> Result<()> {
    let read = |it: ClassDefinition| Ok((modifiable(thread, it.class)?, List(it.bytes).read(it.length)?));
    let definitions = definitions.read(count)?.into_iter().map(read).collect::<Result<Vec<_>>>()?;
    let change = |(class, bytes): (&'static Class, Vec<u8>)| {
        let start = subject(class).transform(thread, &bytes, false).unwrap_or_else(|| bytes.into());
        prepare(thread, class, start, true, true)
    };
    apply(thread, definitions.into_iter().map(change))
}
