//! The classes that have no class file: array classes and primitive types.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU8;

use classfile::descriptor::{MAX_DIMENSIONS, dimensions};

use super::layout::StaticsLayout;
use super::supertypes::Supertypes;
use super::{Class, ClassKind, ClassState, dispatch, mirror, subtyping};
use crate::{ClassId, GroupId, Module, Result, Thread, Type, access, classes, error, vm};

impl Class {
    /// `int.class` and its kin, `void.class` included.
    #[inline]
    pub fn primitive(primitive: Type) -> &'static Class {
        vm().classes.primitives[primitive as usize].get().expect("a primitive type, once the VM has started")
    }

    #[inline]
    pub fn primitive_array(element: Type) -> &'static Class {
        Class::primitive(element).existing_array_class().expect("made with the primitive type")
    }

    pub(crate) fn create_primitives(thread: &Thread) -> Result<()> {
        for primitive in Type::ALL.into_iter().filter(|&it| it != Type::Reference) {
            let class = create(thread, &vm().classes.primitives[primitive as usize], |id| {
                let (kind, name) = (ClassKind::Primitive(primitive), primitive.java_name().into());
                let (display, display_index) = subtyping::display_below(None, id.0, true);
                Class { display, display_index, ..Class::bare(id, GroupId::PERMANENT, kind, name, Module::java_base()) }
            })?;
            if primitive != Type::Void {
                class.array_class(thread)?;
            }
        }
        Ok(())
    }

    /// The class of arrays of this class, if something has made it.
    #[inline]
    pub fn existing_array_class(&self) -> Option<&'static Class> {
        self.array_class.get().copied()
    }

    /// The class of arrays of this class. `void` has none, and nor has a class of 255 dimensions.
    #[inline]
    pub fn array_class(&'static self, thread: &Thread) -> Result<&'static Class> {
        self.existing_array_class().map_or_else(|| self.create_array_class(thread), Ok)
    }

    #[cold]
    fn create_array_class(&'static self, thread: &Thread) -> Result<&'static Class> {
        if self.value_type() == Type::Void || dimensions(&self.name) >= MAX_DIMENSIONS {
            return Err(thread.throw_without_message(error::ILLEGAL_ARGUMENT));
        }
        let object = classes::OBJECT.load(thread)?;
        let interfaces = [classes::CLONEABLE.load(thread)?, classes::SERIALIZABLE.load(thread)?];
        // Arrays are covariant, so the display goes through the arrays of the element's ancestors.
        let above = self.display.into_iter().rfind(|&id| id != 0 && id != self.id.0);
        let parent =
            above.and_then(|id| Class::with_id(ClassId(id))).map_or(Ok(object), |it| it.array_class(thread))?;
        create(thread, &self.array_class, |id| {
            let (kind, name) = (ClassKind::Array(self.value_type()), [b"[", &*self.descriptor()].concat());
            let (display, display_index) = subtyping::display_below(Some(parent), id.0, self.display_index.is_some());
            let supertypes = Supertypes::new(Some(object), interfaces.into());
            let (method_table, interface_table) = dispatch::inherited_tables(&supertypes, 0);
            Class {
                display,
                display_index,
                method_table,
                interface_table,
                element: Some(self),
                element_shift: self.value_type().bytes().ilog2() as u8,
                access: self.access & access::PUBLIC | access::ABSTRACT | access::FINAL,
                super_class: supertypes.super_class,
                interfaces: supertypes.interfaces,
                all_interfaces: supertypes.all_interfaces,
                ..Class::bare(id, self.group, kind, name, self.module)
            }
        })
    }
}

/// Fills `place` with a class that is ready for use, unless another thread does so first.
fn create(
    thread: &Thread,
    place: &OnceLock<&'static Class>,
    make: impl FnOnce(ClassId) -> Class,
) -> Result<&'static Class> {
    let mirror = mirror::allocate(thread, StaticsLayout::default())?.expect("java.lang.Class is loaded");
    let id = vm().classes.new_id(thread)?;
    let class = *place.get_or_init(|| {
        let class = vm().classes.insert(Class { state: AtomicU8::new(ClassState::Initialized as u8), ..make(id) });
        class.describe_to_heap();
        class.adopt_mirror(thread, mirror);
        vm().archive().inspect(|archive| archive.defined(class, &[]));
        class
    });
    if class.id != id {
        vm().classes.release_id(id);
    }
    Ok(class)
}
