//! Mirrors: the `java.lang.Class` of each class. After its own fields come its size, the number of static
//! references, and the class's static fields.

use heap::OBJECT_ALIGNMENT;

use super::Class;
use super::layout::StaticsLayout;
use crate::{GroupId, KnownField, ObjRef, Result, Thread, allocate, classes, fields, vm};

pub(super) static GROUP: KnownField<u32> = KnownField::new("java/lang/Class", "vmgroup");
/// Only the newer JDKs have this and the next, and leave them to the VM.
static MODIFIERS: KnownField<u16> = KnownField::new("java/lang/Class", "modifiers");
static PRIMITIVE: KnownField<bool> = KnownField::new("java/lang/Class", "primitive");

/// The offset of the first static field, given the instance size of `java.lang.Class`.
pub(super) fn statics_start(instance_size: u32) -> u32 {
    instance_size + 2 * size_of::<u32>() as u32
}

/// A mirror that no class has adopted yet; `None` until `java.lang.Class` is loaded.
pub(super) fn allocate(thread: &Thread, statics: StaticsLayout) -> Result<Option<ObjRef>> {
    let Some(class) = classes::CLASS.peek() else { return Ok(None) };
    let bytes = (statics_start(class.instance_size) + statics.bytes).next_multiple_of(OBJECT_ALIGNMENT as u32);
    let mirror = match allocate::bump(thread, heap::header::new(class.id), bytes as usize) {
        Some(mirror) => mirror,
        None => thread.pinning(|thread| allocate::sized_exact(thread, class, bytes as usize, None))?,
    };
    // SAFETY: the two words follow the instance's own fields.
    unsafe { mirror.field::<[u32; 2]>(class.instance_size as usize).write([bytes, statics.references]) };
    Ok(Some(mirror))
}

impl Class {
    /// The class that a `java.lang.Class` stands for.
    #[inline]
    pub fn of_mirror(mirror: ObjRef) -> &'static Class {
        // SAFETY: a mirror is adopted before Java code sees it, and it keeps its class alive.
        unsafe { &*(fields::CLASS_RECORD.get(mirror) as *const Class) }
    }

    /// The `java.lang.Class`.
    #[inline]
    pub fn object(&self) -> ObjRef {
        self.mirror.get().expect("every class has a mirror once the VM has started")
    }

    /// Keeps this class loaded for as long as `group` is.
    pub fn keep_alive_from(&self, group: GroupId) {
        if self.group != group && self.group != GroupId::PERMANENT {
            vm().heap.new_group_handle(group, self.mirror.get());
        }
    }

    /// A new object that keeps a group alive, which the caller keeps meanwhile. Java code must not see it.
    pub(crate) fn keeper_of_group(thread: &Thread, group: GroupId) -> Result<ObjRef> {
        let keeper = allocate(thread, Default::default())?.expect("java.lang.Class is loaded");
        GROUP.set(thread, keeper, group.0);
        Ok(keeper)
    }

    pub(super) fn adopt_mirror(&'static self, thread: &Thread, mirror: ObjRef) {
        fields::CLASS_RECORD.set(thread, mirror, std::ptr::from_ref(self) as u64);
        GROUP.set(thread, mirror, self.group.0);
        fields::CLASS_LOADER.set(thread, mirror, self.loader.object());
        fields::CLASS_MODULE.set(thread, mirror, self.module.object());
        fields::CLASS_COMPONENT_TYPE.set(thread, mirror, self.element.map(Class::object));
        if MODIFIERS.exists() {
            MODIFIERS.set(thread, mirror, self.modifiers());
        }
        if PRIMITIVE.exists() {
            PRIMITIVE.set(thread, mirror, self.is_primitive());
        }
        self.mirror.set(Some(mirror));
    }

    /// Gives mirrors to `java.lang.Class` and to the classes loaded before it.
    pub(crate) fn create_early_mirrors(thread: &Thread) -> Result<()> {
        for class in Class::all() {
            let start = statics_start(classes::CLASS.loaded().instance_size);
            let mut statics = StaticsLayout::default();
            for field in class.fields().filter(|field| field.is_static()) {
                statics.bytes = statics.bytes.max(field.offset() + field.value_type().bytes() as u32 - start);
                statics.references += u32::from(field.value_type() == crate::Type::Reference);
            }
            class.adopt_mirror(thread, allocate(thread, statics)?.expect("java.lang.Class is loaded"));
        }
        Ok(())
    }
}
