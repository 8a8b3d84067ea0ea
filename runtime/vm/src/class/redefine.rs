//! Redefining a class: checking that a class file changes nothing but code and attributes, and putting it to use.
//!
//! All that can fail or run Java code comes first, so a caller can check several classes and then change all in one
//! pause.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Release;

use classfile::{ClassFile, FormatErrorKind, ParseOptions, rewrite};

use super::define::METHOD_BYTES;
use super::{Class, Redefinition, Version, mirror};
use crate::{Handle, KnownField, Method, Name, Stopped, Thread, Thrown, access, compiled, vm};

/// The library drops what reflection has cached of a class when this changes.
static REDEFINED_COUNT: KnownField<i32> = KnownField::new("java/lang/Class", "classRedefinedCount");

/// Why a class file cannot replace a class's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Malformed,
    UnsupportedVersion,
    NamesDiffer,
    SupertypesDiffer,
    ModifiersDiffer,
    /// Its nest, its record components or its permitted subclasses.
    AttributesDiffer,
    FieldsDiffer,
    MethodAdded,
    MethodDeleted,
    MethodModifiersDiffer,
    /// It failed verification, or memory ran out. An exception is pending.
    Thrown,
}

impl From<Thrown> for Refusal {
    fn from(_: Thrown) -> Refusal {
        Refusal::Thrown
    }
}

/// A class file that may replace a class's. It lasts as long as the local handles of the thread that checked it.
pub struct NewVersion {
    class: &'static Class,
    file: ClassFile,
    /// By each method's index: its place in `file`, and whether it has its original code.
    methods: Vec<(u16, bool)>,
    keeper: Handle,
    footprint: usize,
}

impl Class {
    /// Links this class, which is declared and not hidden, and checks `bytes` as its next version.
    pub fn check_version(&'static self, thread: &Thread, bytes: &[u8], verify: bool) -> Result<NewVersion, Refusal> {
        let (options, max_major) = (&vm().options, vm().host.class_file_version());
        let preview = options.preview || self.is_trusted();
        let options = ParseOptions { trusted: false, max_major, preview, transforms: options.transforms };
        let mut file = ClassFile::parse(bytes, options).map_err(|error| match error.kind {
            FormatErrorKind::UnsupportedVersion => Refusal::UnsupportedVersion,
            FormatErrorKind::ClassFormat | FormatErrorKind::NoClassDef => Refusal::Malformed,
        })?;
        file.simplify_old_code();
        self.compare_declarations(&file)?;
        let places = self.place_methods(&file)?;
        self.link(thread)?;
        if verify && !self.is_accessor() {
            self.verify(thread, &file)?;
        }
        let methods = self.methods().iter().zip(places).map(|(method, place)| {
            thread.poll();
            (place, has_code_of(method, &file, place))
        });
        let (methods, footprint) = (methods.collect(), 2 * bytes.len() + file.methods.len() * METHOD_BYTES);
        vm().classes.make_room(thread, footprint as u32)?;
        let keeper = thread.locals.push(mirror::allocate(thread, Default::default())?);
        Ok(NewVersion { class: self, file, methods, keeper, footprint })
    }

    fn compare_declarations(&'static self, new: &ClassFile) -> Result<(), Refusal> {
        fn names<'a>(file: &'a ClassFile, classes: &[u16]) -> Vec<&'a Name> {
            classes.iter().filter(|&&index| index != 0).map(|&index| file.pool.class_name(index)).collect()
        }
        fn supertypes(file: &ClassFile) -> (Option<&Name>, Vec<&Name>) {
            (file.super_name(), names(file, &file.interfaces))
        }
        fn attributes(file: &ClassFile) -> impl PartialEq {
            let (class, text) = (&file.attributes, |index| file.pool.utf8(index));
            let set = |classes: &[u16]| names(file, classes).into_iter().collect::<std::collections::BTreeSet<_>>();
            let components = class.record_components.as_ref();
            let components =
                components.map(|all| Vec::from_iter(all.iter().map(|it| [it.name, it.descriptor].map(text))));
            (
                set(&[class.nest_host]),
                set(&class.nest_members),
                class.permitted_subclasses.as_deref().map(set),
                components,
            )
        }
        let old = Version::from(self).file();
        let fields = self.fields().filter(|it| !it.record.injected).map(|it| (it.name(), it.descriptor(), it.access()));
        let new_fields = new.fields.iter().map(|it| (new.pool.utf8(it.name), new.pool.utf8(it.descriptor), it.access));
        let checks = [
            (old.name() == new.name(), Refusal::NamesDiffer),
            (supertypes(old) == supertypes(new), Refusal::SupertypesDiffer),
            ((old.access ^ new.access) & !access::SUPER == 0, Refusal::ModifiersDiffer),
            (attributes(old) == attributes(new), Refusal::AttributesDiffer),
            (fields.eq(new_fields), Refusal::FieldsDiffer),
        ];
        checks.into_iter().find(|check| !check.0).map_or(Ok(()), |check| Err(check.1))
    }

    /// The place in `new` of each method.
    fn place_methods(&self, new: &ClassFile) -> Result<Vec<u16>, Refusal> {
        let mut places = vec![None; self.methods().len()];
        for (info, place) in new.methods.iter().zip(0..=u16::MAX) {
            let method = self.find_method(new.pool.utf8(info.name), new.pool.utf8(info.descriptor));
            let method = method.ok_or(Refusal::MethodAdded)?;
            if method.access() != info.access {
                return Err(Refusal::MethodModifiersDiffer);
            }
            places[usize::from(method.index())] = Some(place);
        }
        places.into_iter().collect::<Option<_>>().ok_or(Refusal::MethodDeleted)
    }

    /// Reflection caches inherited members too.
    fn count_redefinition(&'static self, thread: &Thread) {
        let (mut pending, mut seen) = (vec![self], rustc_hash::FxHashSet::default());
        while let Some(class) = pending.pop() {
            REDEFINED_COUNT.set(thread, class.object(), REDEFINED_COUNT.get(class.object()).wrapping_add(1));
            pending.extend(class.subclasses().into_iter().filter(|subclass| seen.insert(subclass.id)));
        }
    }
}

fn has_code_of(method: &Method, file: &ClassFile, place: u16) -> bool {
    let codes = method.code().zip(file.body_of(&file.methods[usize::from(place)]).code.as_ref());
    codes.is_none_or(|(old, new)| rewrite::is_same_code((method.version().file(), old), (file, new)))
}

impl NewVersion {
    /// Makes this the latest version. `thread` has checked it, and has stopped the world.
    pub fn install(self, stopped: &Stopped, thread: &Thread) {
        let NewVersion { class, mut file, methods, keeper, footprint } = self;
        let (heap, previous) = (vm().heap, class.latest());
        let mut reflected_pool = class.reflected_pool().clone();
        file.move_annotations(&mut reflected_pool);
        let group = heap.new_group();
        mirror::GROUP.set(thread, keeper.get().expect("java.lang.Class is loaded"), group.0);
        class.keep_alive_from(group);
        let redefinition = vm().classes.insert_redefinition(Redefinition {
            file,
            reflected_pool,
            resolved: Default::default(),
            places: methods.iter().map(|&(place, _)| place).collect(),
            group,
            keeper: heap.new_group_handle(group, keeper.get()),
            methods: OnceLock::new(),
            in_use: Default::default(),
            current: OnceLock::new(),
            footprint,
        });
        let version = Version { class, redefinition: Some(redefinition) };

        let before: Vec<_> = class.methods().iter().map(Method::current).collect();
        let kept = before.iter().zip(&methods).map(|(&method, &(place, is_original))| match is_original {
            true => Some(method.original()),
            false => Some(method).filter(|it| !it.version().is_original() && has_code_of(it, version.file(), place)),
        });
        let kept: Vec<_> = kept.collect();
        let changed = kept.iter().zip(0..=u16::MAX).filter(|(kept, _)| kept.is_none());
        let made = changed.map(|(_, index)| Method::new(version, index, &[]));
        let mut made = redefinition.methods.get_or_init(|| made.collect()).iter();
        let after =
            redefinition.current.get_or_init(|| kept.iter().filter_map(|it| it.or_else(|| made.next())).collect());

        let mut in_use: Vec<_> = after.iter().map(|method| method.version()).chain([version]).collect();
        in_use.sort_unstable_by_key(|version| version.root_group());
        in_use.dedup_by_key(|version| version.root_group());
        *redefinition.in_use.lock() =
            in_use.iter().map(|version| heap.new_group_handle(class.group, Some(version.keeper()))).collect();
        if let Some(previous) = previous.redefinition {
            previous.in_use.lock().drain(..).for_each(|handle| heap.free_group_handle(class.group, handle));
        }
        class.redefinition.store(std::ptr::from_ref(redefinition).cast_mut(), Release);

        let mut replaced = Vec::new();
        for (old, &new) in before.into_iter().zip(after).filter(|(old, new)| old != *new) {
            old.divert(stopped, Method::OBSOLETE, true);
            new.divert(stopped, Method::OBSOLETE, false);
            replaced.push(old);
        }
        compiled::invalidate_methods(stopped, &replaced);
        class.count_redefinition(thread);
    }
}
